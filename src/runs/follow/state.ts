/** What following a pull request has to remember. It is one file, which is replaced whole, in the first run's folder. */
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Ledger } from "../../journal/events.ts";
import type { Limits } from "../../sdk/limits.ts";

export type Used = Pick<Ledger, "laps" | "spent" | "accounts">;

/** What a revision is to answer. */
export interface Cause {
  comments: string[];
  /** Where those comments are. `null` is the general conversation. */
  threads: (string | null)[];
  /** The names of CI jobs. */
  jobs: string[];
  isConflict?: true;
}

/** A revision that is neither pushed nor given up yet. */
export interface Revision {
  run: string;
  cause: Cause;
  /** The tip of the remote's branch when it began. */
  head: string;
  /** The commit that it merges into `head`, and whether that left conflicts for an agent. */
  merges?: { commit: string; hasConflicts: boolean };
  /** The commit to push, once that has been made. */
  commit?: string;
  /** The latest request that the pull request was told about. */
  announced?: string;
}

export interface Reply {
  /** It is posted with the reply, so that a reply that arrived is recognised after a crash. */
  id: string;
  thread: string | null;
  text: string;
}

/** What is known of CI on one commit. */
export interface CiState {
  commit: string;
  /** When pawl first saw a failure there, or last ran a job again. */
  since: number;
  /** The id under which each job failed before it was run again. */
  reruns: { id: string; name: string }[];
  /** The jobs that a revision has tried to fix. */
  tried: string[];
}

export interface FollowState {
  number: number;
  /** The run whose result was pushed last. The next revision takes its settings and notes. */
  latest: string;
  /** Totals that `pawl follow` was given, in place of the first run's. */
  limits: Limits;
  /** What each revision that has ended used. It is kept here, since `pawl gc` may remove the run. */
  used: Record<string, Used>;
  /** The comments that were answered, or that may not steer. */
  handled: string[];
  /** Replies that are still to be posted. */
  replies: Reply[];
  revision?: Revision;
  ci?: CiState;
  /** The jobs that pawl has pushed a fix for since CI last passed, each once for every such push. */
  fixed?: string[];
  /** The tip whose conflict with the base pawl could not resolve. */
  unresolved?: string;
}

export function readState(runDir: string): FollowState | undefined {
  const path = join(runDir, "follow.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

export function writeState(runDir: string, state: FollowState): void {
  const path = join(runDir, "follow.json");
  writeFileSync(`${path}.new`, JSON.stringify(state), { flush: true });
  renameSync(`${path}.new`, path);
}

/** The state in memory. Each change to it is written at once. */
export class FollowRecord {
  readonly #folder: string;
  state: FollowState;

  constructor(folder: string, state: FollowState) {
    this.#folder = folder;
    this.state = state;
  }

  save(changes: Partial<FollowState>): void {
    this.state = { ...this.state, ...changes };
    writeState(this.#folder, this.state);
  }
}
