import { relative } from "node:path/posix";
import { isLoopback } from "../../sandbox/host-patterns.ts";
import type { PackageManagerAccess } from "../../sandbox/package-managers.ts";
import { count, listed } from "../../workflow/words.ts";
import type { Change, Entry } from "../git.ts";
import type { Store } from "../store.ts";
import { isConfiguration, isDocument, isTest, isTypeSettings, MANIFEST, OWN } from "./conventions.ts";
import { type Guard, mendWith } from "./guard.ts";
import { GUARDS } from "./guards.ts";
import { type Listing, type Named, namedBy } from "./named.ts";
import { type Matcher, matcher, selector, split } from "./patterns.ts";
import { localRunners, type Tooling, toolingOf } from "./tooling.ts";

export interface ProtectionRules {
  /** Tests that earlier units brought, which this one may not rewrite. */
  landedTests?: Set<string>;
  /** The commit whose files are protected. */
  baseline: string;
  /** The run's start. A new project's baseline moves on once its checks pass, which freezes its tests and configuration. */
  start: string;
  /** Where commands run and patterns start, relative to the tree. */
  dir: string;
  protect: string[];
  scope?: string[];
  /** Commands all of whose files are protected: checks, and what runs outside the sandbox. */
  checks: string[];
  /** Units' own checks. What one names inside its own unit's scope is the artefact. */
  unitChecks: { command: string; scope?: string[] }[];
  /** Commands whose scripts are protected, and whose arguments are not: `setup`, `build` and services. */
  others: string[];
  /** Files that the run was configured from. */
  own: string[];
  /** Globs of the agents' settings and hooks. */
  agentFiles: string[];
  /** Nothing in a submodule could be delivered. */
  submodules: string[];
  /** Where the user's package managers install from. Finding out takes a moment, so it is asked only when needed. */
  registries(): Promise<Pick<PackageManagerAccess, "hosts" | "ports">>;
}

/** An entry to set in the index in place of the agent's. */
export interface PutBack {
  path: string;
  raw: string;
  entry?: Entry;
}

/** Decides what an agent may not change, from the files at the start and the run's settings. */
export class Protection {
  /** No manifest and no tests: the agent has to create its own configuration. */
  readonly newProject: boolean;
  readonly hasTests: boolean;
  readonly lifted: Matcher;
  readonly #rules: ProtectionRules;
  readonly #store: Store;
  readonly #listing: Listing;
  readonly #named: Named;
  readonly #asked: Matcher;
  readonly #agents: Matcher;
  readonly #inScope?: Matcher;
  readonly #commands = new Map<string, Promise<Named>>();
  /** Sources that hold tests of their own. */
  readonly #inlineTests: string[];
  #described?: Promise<string[]>;
  #tooling?: Promise<Tooling>;

  private constructor(store: Store, rules: ProtectionRules, listing: Listing, named: Named, inlineTests: string[]) {
    this.#store = store;
    this.#rules = rules;
    this.#listing = listing;
    this.#named = named;
    const { plain, negated } = split(rules.protect);
    this.#asked = matcher(plain, rules.dir);
    this.lifted = matcher(negated, rules.dir);
    this.#agents = matcher(rules.agentFiles.flatMap((glob) => [glob, `**/${glob}`]));
    this.#inScope = rules.scope && selector(rules.scope, rules.dir);
    this.#inlineTests = inlineTests;
    this.hasTests = inlineTests.length > 0 || [...listing.files].some(isTest);
    this.newProject =
      rules.baseline === rules.start && !this.hasTests && ![...listing.files].some((path) => MANIFEST.test(path));
  }

  static async of(store: Store, rules: ProtectionRules): Promise<Protection> {
    const files = new Set(await store.files(rules.baseline));
    const texts = new Map<string, Promise<Buffer | undefined>>();
    const read = async (path: string): Promise<string | undefined> => {
      if (files.has(path) && !texts.has(path)) texts.set(path, store.read(rules.baseline, path));
      return (await texts.get(path))?.toString();
    };
    const atStart = rules.baseline === rules.start ? files : new Set(await store.files(rules.start));
    const artefacts = new Set([...files].filter((path) => !atStart.has(path) && isDocument(path)));
    const listing = { files, artefacts, read };
    const all = await Promise.all([
      ...rules.checks.map((command) => namedBy(command, rules.dir, listing, { arguments: true })),
      ...rules.unitChecks.map(async ({ command, scope = [] }) => {
        const [named, isArtefact] = [
          await namedBy(command, rules.dir, listing, { arguments: true }),
          matcher(scope, rules.dir),
        ];
        return { ...named, files: named.files.filter((path) => !isArtefact(path)) };
      }),
      ...rules.others.map((command) => namedBy(command, rules.dir, listing, { arguments: false })),
    ]);
    const merged = (part: keyof Named): string[] => [...new Set(all.flatMap((named) => named[part]))];
    const local = await localRunners(listing, rules.dir, merged("runners"));
    // What the project's install scripts execute runs during `setup`, with the checks' own runner in reach.
    const hooks = await namedBy("npm install prepare", rules.dir, listing, { arguments: false });
    const named = {
      files: [...new Set([...merged("files"), ...hooks.files])],
      shadows: [...merged("shadows"), ...local.map(({ path }) => path)],
      runners: [...merged("runners"), ...local.map(({ name }) => name)],
    };
    return new Protection(store, rules, listing, named, await sourcesWithTests(store, rules.baseline, files));
  }

  /** The same, with what a unit lifts and the tests that have landed before it. */
  forUnit({ lift = [], landedTests = [] }: { lift?: string[]; landedTests?: string[] }): Protection {
    if (lift.length + landedTests.length === 0) return this;
    const protect = [...this.#rules.protect, ...lift.map((pattern) => `!${pattern}`)];
    const rules = { ...this.#rules, protect, landedTests: new Set(landedTests) };
    return new Protection(this.#store, rules, this.#listing, this.#named, this.#inlineTests);
  }

  get baseline(): string {
    return this.#rules.baseline;
  }

  existed(path: string): boolean {
    return this.#listing.files.has(path);
  }

  outOfScope(path: string): boolean {
    return this.#inScope !== undefined && !this.#inScope(path);
  }

  /** Whether the whole file is protected. */
  covers(path: string): boolean {
    if (this.#rules.submodules.some((folder) => path === folder || path.startsWith(`${folder}/`))) return true;
    if (this.lifted(path)) return false;
    return this.#byConvention(path) || (this.#named.files.includes(path) && !this.#inScope?.(path));
  }

  /** The files that a command names, split by whether they are the check or the artefact. */
  async filesOf(command: string): Promise<{ guarded: string[]; editable: string[]; onlyByName: string[] }> {
    const named = this.#commands.get(command) ?? namedBy(command, this.#rules.dir, this.#listing, { arguments: true });
    this.#commands.set(command, named);
    const { files } = await named;
    const editable = files.filter((path) => this.lifted(path) || (this.#inScope?.(path) && !this.#byConvention(path)));
    const guarded = files.filter((path) => !editable.includes(path));
    return { guarded, editable, onlyByName: guarded.filter((path) => !this.#byConvention(path)) };
  }

  /** What to stage in place of the changes that are not allowed. */
  async putBack(changes: Change[]): Promise<PutBack[]> {
    const all: PutBack[] = [];
    for (const change of changes) {
      const { path, raw, before } = change;
      const mended = this.covers(path) ? { entry: before } : await this.#mend(change);
      if (mended) all.push({ path, raw, entry: mended.entry });
    }
    // A file or link where a protected file's folder was would push that file out again.
    const blocking = changes.filter(
      ({ path, after }) => after && all.some((back) => back.entry && back.path.startsWith(`${path}/`)),
    );
    return [...blocking.map(({ path, raw }) => ({ path, raw })), ...all];
  }

  /** What is protected, in words, for the start of a run and for briefs. */
  describe(): Promise<string[]> {
    this.#described ??= this.#describe();
    return this.#described;
  }

  async #describe(): Promise<string[]> {
    const { dir, protect, own } = this.#rules;
    const files = [...this.#listing.files];
    const covered = files.filter((path) => this.covers(path));
    const tests = covered.filter(isTest);
    const others = covered.filter(
      (path) =>
        !isTest(path) && (isConfiguration(path) || [...this.#named.files, ...this.#named.shadows].includes(path)),
    );
    const parts: string[] = [];
    const inPart = [...files.filter((path) => MANIFEST.test(path)), ...this.#inlineTests];
    for (const path of inPart.filter((file) => !this.covers(file)).slice(0, 50)) {
      const text = (await this.#listing.read(path)) ?? "";
      parts.push(...this.#guardsOf(path).flatMap((guard) => guard.describe?.(relative(dir, path), text) ?? []));
    }
    const names = (paths: string[]): string[] => paths.map((path) => relative(dir, path));
    const some = (items: string[], most: number): string[] =>
      items.length > 0 ? [listed([...new Set(items)], most)] : [];
    return [
      ...(tests.length > 2 ? [count(tests.length, "test file")] : names(tests)),
      ...some(
        [
          ...names(others),
          ...split(protect).plain,
          ...names(own.filter((path) => this.covers(path) && this.existed(path))),
        ],
        6,
      ),
      ...some(parts, 3),
    ];
  }

  #byConvention(path: string): boolean {
    if (this.#asked(path) || OWN.test(path) || this.#rules.own.includes(path) || this.#agents(path)) return true;
    if ((this.existed(path) && isTest(path)) || this.#rules.landedTests?.has(path)) return true;
    if (this.newProject && !this.existed(path)) return false;
    if (isTypeSettings(path) && this.#inNewFolder(path)) return false;
    const shadows = this.#named.shadows.some((shadow) =>
      shadow.endsWith("/") ? path.startsWith(shadow) : path === shadow,
    );
    return shadows || isConfiguration(path);
  }

  /** A new package needs its own compiler settings, and they reach no file that was there at the start. */
  #inNewFolder(path: string): boolean {
    const folder = path.slice(0, path.lastIndexOf("/") + 1);
    return ![...this.#listing.files].some((file) => file.startsWith(folder));
  }

  #guardsOf(path: string): Guard[] {
    return this.newProject || this.lifted(path) ? [] : GUARDS.filter((guard) => guard.applies(path));
  }

  async #mend({ path, before, after }: Change): Promise<{ entry?: Entry } | undefined> {
    const guards = this.#guardsOf(path);
    if (guards.length === 0) return undefined;
    // A guard would read the link's name, and the tool what it points to.
    if (after?.mode === "120000") return { entry: before };
    const { git } = this.#store;
    const text = async (entry?: Entry): Promise<string | undefined> =>
      entry && `${await git.bytes(["cat-file", "blob", entry.blob])}`;
    const [original, previous, edited] = await Promise.all([this.#listing.read(path), text(before), text(after)]);
    this.#tooling ??= toolingOf(this.#listing, this.#rules.dir, this.#named.runners);
    const [tooling, { hosts, ports }] = await Promise.all([this.#tooling, this.#rules.registries()]);
    const isRegistry = (address: string): boolean => {
      const { host = "", hostname = "", port } = URL.parse(address) ?? {};
      return hosts.includes(host) || (isLoopback(hostname) && ports.includes(Number(port)));
    };
    const context = { path, previous, tooling, isRegistry, existed: (file: string) => this.existed(file) };
    const mended = mendWith(guards, original, edited, context);
    if (mended === edited) return undefined;
    if (mended === undefined || mended === previous || (!before && !mended.trim())) return { entry: before };
    return {
      entry: {
        mode: after?.mode ?? "100644",
        blob: await git.text(["hash-object", "-w", "--stdin"], { input: mended }),
      },
    };
  }
}

async function sourcesWithTests(store: Store, commit: string, files: Set<string>): Promise<string[]> {
  if (![...files].some((path) => path.endsWith(".rs"))) return [];
  const search = ["grep", "-lzE", String.raw`#\[([a-z_]+::)*test[](]`, commit, "--", "*.rs"];
  const found = (await store.git.maybe(search, { env: { GIT_LITERAL_PATHSPECS: "0" } })) ?? "";
  return found.split("\0").flatMap((name) => name.slice(commit.length + 1) || []);
}
