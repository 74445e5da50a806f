import { dirname, join } from "node:path/posix";
import {
  isCompilerSettings,
  isInstalled,
  isRunnerSource,
  isSettings,
  isTest,
  MANIFESTS,
  OWN,
} from "../../ecosystems/conventions.ts";
import { type Guard, revertGuardedParts } from "../../ecosystems/guards/guard.ts";
import { FIXED_PARTS, SETTINGS_PARTS, TEST_PARTS } from "../../ecosystems/guards/parts.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import type { PackageManagerAccess } from "../../ecosystems/package-managers.ts";
import type { Change, TreeEntry } from "../../git/git.ts";
import { type Matcher, matcher, selector, split } from "../../git/patterns.ts";
import { isLoopback } from "../../sandbox/host-patterns.ts";
import type { Snapshots } from "../snapshots.ts";
import { type CommandFiles, filesOfCommand } from "./command-files.ts";
import { type Commands, type Survey, surveyOf } from "./survey.ts";

export interface ProtectionRules {
  /** The commit whose files are protected. */
  baseline: string;
  /** The run's start. A new project's baseline moves on once its checks pass, which freezes its tests and settings. */
  start: string;
  /** Where commands run and patterns start, relative to the tree. */
  dir: string;
  protect: string[];
  scope?: string[];
  commands: Commands;
  /** Files that running the checks has shown to be parts of them. */
  checkParts?: string[];
  /** Files that the run was configured from. */
  own: string[];
  /** Files that are copied into every tree, and are in no snapshot. */
  included?: Listing;
  /** Globs of the agents' settings and hooks. */
  agentFiles: string[];
  /** Nothing in a submodule could be delivered. */
  submodules: string[];
  /** What a sparse checkout leaves out. A file at, under or above one of these would replace files that no agent saw. */
  leftOut?: string[];
  /**
   * Set for a run whose pinned workflow cannot put a change back by itself, so that guarded files are fixed too.
   * It holds the tests that count beside those of the start.
   */
  fixGuarded?: { landedTests: string[] };
  /** Where the user's package managers install from. Finding out takes a moment, so it is asked only when needed. */
  registries(): Promise<Pick<PackageManagerAccess, "hosts" | "ports">>;
}

/** An entry to set in place of the agent's. With none, the path is removed. */
export interface PutBack {
  path: string;
  raw: string;
  entry?: TreeEntry;
}

/**
 * Sorts files into three kinds, by the files at the start and the run's settings. A change to a fixed file is put
 * back, a change to a guarded one is judged, and all else is ordinary work.
 */
export class Protection {
  readonly rules: ProtectionRules;
  readonly survey: Survey;
  readonly lifted: Matcher;
  readonly #snapshots: Snapshots;
  readonly #asked: Matcher;
  readonly #agents: Matcher;
  readonly #inScope?: Matcher;
  readonly #commands = new Map<string, Promise<CommandFiles>>();

  private constructor(snapshots: Snapshots, rules: ProtectionRules, survey: Survey) {
    this.#snapshots = snapshots;
    this.rules = rules;
    this.survey = survey;
    const { plain, negated } = split(rules.protect);
    this.#asked = matcher(plain, rules.dir);
    this.lifted = matcher(negated, rules.dir);
    this.#agents = matcher(rules.agentFiles.flatMap((glob) => [glob, `**/${glob}`]));
    this.#inScope = rules.scope && selector(rules.scope, rules.dir);
  }

  static async of(snapshots: Snapshots, rules: ProtectionRules): Promise<Protection> {
    return new Protection(snapshots, rules, await surveyOf(snapshots, rules));
  }

  /** The same, with these patterns lifted too. */
  lifting(patterns: string[] = [], fixGuarded = this.rules.fixGuarded): Protection {
    if (patterns.length === 0 && fixGuarded === this.rules.fixGuarded) return this;
    const protect = [...this.rules.protect, ...patterns.map((pattern) => `!${pattern}`)];
    return new Protection(this.#snapshots, { ...this.rules, protect, fixGuarded }, this.survey);
  }

  existed(path: string): boolean {
    return this.survey.listing.files.has(path);
  }

  isIncluded(path: string): boolean {
    return !this.existed(path) && this.survey.onDisk.files.has(path);
  }

  outOfScope(path: string): boolean {
    return this.#inScope !== undefined && !this.#inScope(path);
  }

  /** Whether `scope` names it as the thing to work on. */
  isArtefact(path: string): boolean {
    return this.#inScope?.(path) ?? false;
  }

  /** Whether the whole file is fixed. */
  isFixed(path: string): boolean {
    const { submodules, leftOut, fixGuarded } = this.rules;
    if (leftOut?.some((other) => `${path}/`.startsWith(`${other}/`) || other.startsWith(`${path}/`))) return true;
    if (submodules.some((folder) => path === folder || path.startsWith(`${folder}/`))) return true;
    if (this.lifted(path)) return false;
    if (this.survey.includedInChecks.includes(path)) return true;
    if (this.#fixedByConvention(path) || (this.survey.fixed.has(path) && !this.#inScope?.(path))) return true;
    return fixGuarded !== undefined && (this.#isGuarded(path) || fixGuarded.landedTests.includes(path));
  }

  /** What the whole file is guarded as, unless it is lifted. A test is guarded only by a base that has it. */
  guardedAs(path: string): "test" | "settings" | undefined {
    if (this.rules.own.includes(path)) return undefined;
    const isUsed = this.survey.guarded.has(path) || this.rules.checkParts?.includes(path);
    if ((isUsed && !this.#inScope?.(path) && !isTest(path)) || this.#isSettings(path)) return "settings";
    return isTest(path) ? "test" : undefined;
  }

  /** Whether the whole file is fixed, or is guarded from the start. */
  covers(path: string): boolean {
    return this.isFixed(path) || (!this.lifted(path) && this.#isGuarded(path));
  }

  /** The files that a command names, split by whether they are the check or the artefact. */
  async filesOf(command: string): Promise<{ check: string[]; editable: string[]; onlyByName: string[] }> {
    const named =
      this.#commands.get(command) ?? filesOfCommand(command, this.rules.dir, this.survey.listing, { arguments: true });
    this.#commands.set(command, named);
    const { files } = await named;
    const byConvention = (path: string): boolean =>
      this.#fixedByConvention(path) || isTest(path) || this.#isSettings(path);
    const editable = files.filter((path) => this.lifted(path) || (this.#inScope?.(path) && !byConvention(path)));
    const check = files.filter((path) => !editable.includes(path));
    return { check, editable, onlyByName: check.filter((path) => !byConvention(path)) };
  }

  /** What to stage in place of a session's changes to what is fixed. */
  async putBack(changes: Change[]): Promise<PutBack[]> {
    const parts = [...FIXED_PARTS, ...(this.rules.fixGuarded ? [...SETTINGS_PARTS, ...TEST_PARTS] : [])];
    const all: PutBack[] = [];
    for (const change of changes) {
      const { path, raw, before } = change;
      const guards = this.lifted(path) ? [] : this.guardsOf(path, parts);
      const original = guards.length > 0 ? { text: await this.survey.listing.read(path) } : undefined;
      const reverted = this.isFixed(path) ? { entry: before } : await this.revert(change, guards, original);
      if (reverted) all.push({ path, raw, entry: reverted.entry });
    }
    // A file or link where a fixed file's folder was would push that file out again.
    const blocking = changes.filter(
      ({ path, after }) => after && all.some((back) => back.entry && back.path.startsWith(`${path}/`)),
    );
    return [...blocking.map(({ path, raw }) => ({ path, raw })), ...all];
  }

  /** Whether a change that was put back may have been part of the work: a new file, a setting or an install script. */
  mayBeWork({ path, before }: Change): boolean {
    const isHousekeeping = OWN.test(path) || this.rules.own.includes(path) || this.#agents(path) || isInstalled(path);
    return !isHousekeeping && (!before || isRunnerSource(path) || !this.isFixed(path));
  }

  guardsOf(path: string, guards: Guard[]): Guard[] {
    return this.survey.newProject ? [] : guards.filter((guard) => guard.applies(path));
  }

  /** A changed file with the guards' parts as they were before, or as `original` has them. Nothing, if they are so. */
  async revert(
    { path, before, after }: Change,
    guards: Guard[],
    original?: { text?: string },
  ): Promise<{ entry?: TreeEntry } | undefined> {
    if (guards.length === 0) return undefined;
    // A guard would read the link's name, and the tool what it points to.
    if (after?.mode === "120000") return { entry: before };
    const text = async (entry?: TreeEntry): Promise<string | undefined> =>
      entry && `${await this.#snapshots.readBlob(entry.blob)}`;
    const [previous, edited, tooling, kinds, { hosts, ports }] = await Promise.all([
      text(before),
      text(after),
      this.survey.tooling(),
      this.survey.scripts(),
      this.rules.registries(),
    ]);
    const isRegistry = (address: string): boolean => {
      const { host = "", hostname = "", port } = URL.parse(address) ?? {};
      return hosts.includes(host) || (isLoopback(hostname) && ports.includes(Number(port)));
    };
    const scripts = this.rules.fixGuarded ? { ...kinds, isReached: () => true } : kinds;
    const existed = (file: string): boolean => this.existed(file);
    const beside = MANIFESTS.map((name) => join(dirname(path), name)).filter(existed);
    const manifests = await Promise.all(beside.map(async (file) => (await this.survey.listing.read(file)) ?? ""));
    const context = { path, previous, tooling, scripts, manifests, isRegistry, existed };
    const reverted = revertGuardedParts(guards, original ? original.text : previous, edited, context);
    if (reverted === edited) return undefined;
    if (reverted === undefined || reverted === previous || (!before && !reverted.trim())) return { entry: before };
    return { entry: { mode: after?.mode ?? "100644", blob: await this.#snapshots.writeBlob(reverted) } };
  }

  #isGuarded(path: string): boolean {
    const kind = this.guardedAs(path);
    return kind === "settings" || (kind === "test" && this.existed(path));
  }

  #fixedByConvention(path: string): boolean {
    if (this.#asked(path) || OWN.test(path) || this.rules.own.includes(path) || this.#agents(path)) return true;
    if (this.survey.newProject && !this.existed(path)) return false;
    const { shadows, settings } = this.survey;
    const isShadow = shadows.some((shadow) => (shadow.endsWith("/") ? path.startsWith(shadow) : path === shadow));
    return isShadow || settings.fixed.has(path) || isRunnerSource(path);
  }

  #isSettings(path: string): boolean {
    const { newProject, settings } = this.survey;
    // Even with no tests yet, a task file that is there decides the check, and so would any that overrides it.
    if (newProject && !this.existed(path))
      return settings.guarded.has(path) && [...settings.guarded].some((other) => this.existed(other));
    if (isCompilerSettings(path) && this.#inNewFolder(path)) return false;
    return settings.guarded.has(path) || isSettings(path);
  }

  /** A new package needs its own compiler settings, and they reach no file that was there at the start. */
  #inNewFolder(path: string): boolean {
    const folder = path.slice(0, path.lastIndexOf("/") + 1);
    return ![...this.survey.listing.files].some((file) => file.startsWith(folder));
  }
}
