import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import type { Attendance } from "../agents/contract.ts";
import { digest } from "../git/digest.ts";
import { writeWhole } from "../git/files.ts";
import { Repository } from "../git/repository.ts";
import { Store } from "../git/store.ts";
import { decodeText } from "../git/text.ts";
import { Transfer } from "../git/transfer.ts";
import type { Event, Started, Stop } from "../journal/events.ts";
import { real, within } from "../sandbox/paths.ts";
import type { Problem, Sandbox } from "../sandbox/sandbox.ts";
import { Secrets } from "../sandbox/secrets.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import { everyCheck } from "../sdk/protocol.ts";
import { Refusal } from "../sdk/refusal.ts";
import type { Settings } from "../sdk/settings.ts";
import type { Arguments } from "../workflows/arguments.ts";
import { userPath } from "./confinement.ts";
import { exposedInProject, pinHidden } from "./hidden.ts";
import { Gate, Turns } from "./locks.ts";
import { refusalRecorder } from "./refusals.ts";
import { pinSkill, type Skill, skillFolders } from "./skills.ts";
import { Workspace } from "./workspace.ts";
import type { StepLog } from "./workspace-options.ts";

export interface Places {
  /** `$PAWL_HOME`. */
  home: string;
  run: string;
  /** What the project's runs share. */
  project: string;
  /** On a machine that does not have the project: a copy of the start, which stands in for it. */
  standIn?: string;
}

type Carrier = Pick<Transfer, "send" | "commitFor" | "moveBranch">;

/** A remote worker cannot reach the user's repository. The user's machine delivers commits as it reads the journal. */
const LEFT_TO_THE_USER: Carrier = {
  send: async (commit) => commit,
  commitFor: async (commit) => commit,
  moveBranch: async () => undefined,
};

const LARGEST_TEXT = 1024 * 1024;

/** All that a run's effects share on this machine: its store, trees, sandbox and files. */
export class RunContext {
  readonly started: Started;
  readonly places: Places;
  readonly env: NodeJS.ProcessEnv;
  readonly sandbox: Sandbox;
  readonly store: Store;
  readonly repository: Repository;
  readonly delivery: Carrier;
  readonly workspace: Workspace;
  /** Folders that sessions may read: the record, and the skills as they were pinned. */
  readonly record: string;
  readonly skills: string;
  /** Renders the report that the run would have with this ending. A higher layer sets it. */
  report?: (ending: Stop) => Promise<string>;
  /** Set while a person takes over. Its `session` is the one that they got. */
  takeover?: Attendance & { session?: { key: string; role: string; lap?: number; unit?: string } };
  /** The commands whose files have been protected since the start. */
  readonly declaredCommands: Set<string | undefined>;
  /** Every process waits here, so that an `exclusive` check can run alone. */
  readonly gate = new Gate();
  readonly turns = new Turns();
  /** One callback for each running session. All are called when any session spends, so that each checks its limits. */
  readonly budgetChecks = new Set<() => void>();
  /** Steps that lost a race. Their trees are free although they have no result. */
  readonly abandoned = new Set<string>();
  readonly #warned = new Set<string>();
  readonly #known = new Set<string>();

  constructor(started: Started, settings: Settings, places: Places, env: NodeJS.ProcessEnv, sandbox: Sandbox) {
    const { origin } = started;
    this.started = started;
    this.places = places;
    this.env = env;
    this.sandbox = sandbox;
    this.store = new Store(join(places.run, "store.git"), origin.identity, env);
    this.repository = new Repository(origin.root, origin.commonDir, env);
    this.delivery = places.standIn ? LEFT_TO_THE_USER : new Transfer(this.store, this.repository, origin.converts);
    const checks = everyCheck(started.declared);
    this.declaredCommands = new Set(checks.map(({ run }) => run));
    const hidden = checks.flatMap((check) => (check.hidden ? [userPath(origin, check.hidden, env)] : []));
    const [dir, cache, hide] = [places.run, join(this.common, "downloads"), [places.home, ...hidden]];
    const { standIn } = places;
    const [store, isParallel] = [this.store, hasParallelUnits(started)];
    this.workspace = new Workspace({ dir, cache, hide, origin, standIn, settings, env, store, sandbox, isParallel });
    this.record = join(places.run, "record");
    this.skills = join(places.run, "pinned", "skills");
    for (const folder of [this.path(""), this.record, this.skills]) mkdirSync(folder, { recursive: true });
  }

  /** Where constraints and downloads are kept. A rebuild has its own, since the first result may show in the project's. */
  get common(): string {
    return this.started.rebuilds ? this.places.run : this.places.project;
  }

  /** A name for a new file beside the journal. Events refer to files by these names. */
  newFile(kind: string): string {
    return `${randomBytes(6).toString("hex")}.${kind}`;
  }

  path(file: string): string {
    return join(this.places.run, "files", file);
  }

  stepLog(step: { key: string; signal: AbortSignal; emit(event: Event): void }): StepLog {
    const begin = (stage: string, command: string): string => {
      const output = this.newFile("log");
      step.emit({ type: "began", key: step.key, stage, command, output });
      return this.path(output);
    };
    return {
      key: step.key,
      signal: step.signal,
      begin,
      refused: refusalRecorder(step.key, (event) => step.emit(event)),
    };
  }

  get secrets(): Secrets {
    return new Secrets().add(...this.workspace.secrets);
  }

  /** The text with every known secret hidden. */
  hide(text: string | undefined): string | undefined {
    return text && this.secrets.hide(text);
  }

  warnOnce(step: { remark(event: Event): void }, text: string): void {
    if (!this.#warned.has(text)) step.remark({ type: "warning", text });
    this.#warned.add(text);
  }

  /** Refuses a snapshot that a workflow made up. */
  async requireOwnSnapshots(...snapshots: (Snapshot | undefined)[]): Promise<void> {
    for (const snapshot of snapshots) {
      if (!snapshot || this.#known.has(snapshot.commit + snapshot.tree)) continue;
      if (!(await this.store.holds(snapshot))) throw new Refusal(`${snapshot.commit} is not a snapshot of this run`);
      this.made(snapshot);
    }
  }

  made({ commit, tree }: Snapshot): void {
    if (this.#known.size >= 1000) this.#known.clear();
    this.#known.add(commit + tree);
  }

  /** A brief or a rubric as it stood when the run first needed it. */
  pinText(given: string): string | Problem {
    const copy = join(this.places.run, "pinned", digest(`text ${given}`));
    if (!existsSync(copy)) {
      const path = userPath(this.started.origin, given, this.env);
      const source = this.#sourceOf(path);
      if (source === undefined) return notBroughtAlong(path);
      const stats = statSync(source, { throwIfNoEntry: false });
      if (!stats?.isFile())
        return { problem: `there is no file ${path}`, fix: "Paths are relative to the configuration." };
      if (stats.size > LARGEST_TEXT) return { problem: `${path} is larger than 1 MB`, fix: "Shorten it." };
      writeWhole(copy, decodeText(readFileSync(source)));
    }
    return readFileSync(copy, "utf8");
  }

  pinSkill(name: string): Skill | Problem {
    const folders = skillFolders(this.started.origin, this.env).flatMap((folder) => this.#sourceOf(folder) ?? []);
    return pinSkill(name, folders, this.skills);
  }

  /** The run's own copy of a hidden folder. */
  async pinHidden(given: string): Promise<string | Problem> {
    const copy = join(this.places.run, "pinned", digest(`hidden ${given}`));
    if (existsSync(copy)) return copy;
    const folder = userPath(this.started.origin, given, this.env);
    if (this.places.standIn) return notBroughtAlong(folder);
    const pin = async (): Promise<Problem | undefined> =>
      (await exposedInProject(this.repository, folder)) ?? pinHidden(this.store, folder, copy);
    return (await this.turns.take(copy, pin)) ?? copy;
  }

  /** Where to read one of the user's files. A remote worker uses its copy of the start, never its own files. */
  #sourceOf(path: string): string | undefined {
    const { standIn } = this.places;
    if (!standIn) return path;
    const source = real(join(standIn, relative(this.started.origin.root, path)));
    return source !== undefined && within(source, standIn) ? source : undefined;
  }
}

/** A workflow file does not say how much it runs at once, so only the built-in ones are known to. */
function hasParallelUnits({ args }: Started): boolean {
  const { parallel, units, split, inOrder } = (args ?? {}) as Partial<Arguments>;
  return parallel === undefined ? Boolean(units || split) && !inOrder : parallel > 1;
}

function notBroughtAlong(path: string): Problem {
  return {
    problem: `${path} is not on the workers`,
    fix: "Name it in a role or a check at the top level of the workflow file.",
  };
}
