import type { Bundle } from "../engine/bundle.ts";
import type { Repository } from "../git/repository.ts";
import type { Started } from "../journal/events.ts";
import type { Snapshot } from "../sdk/nouns.ts";

/** All that a run is started from. */
export interface RunSpec
  extends Pick<
    Started,
    "seed" | "declared" | "settings" | "engine" | "rebuilds" | "usualProof" | "judgesChanges" | "issue"
  > {
  repository: Repository;
  /** Where commands run, relative to the repository's root. */
  dir: string;
  /** The configuration file, and every other file that the run was configured from. */
  file?: string;
  inputs: string[];
  bundle: Pick<Bundle, "code" | "map">;
  args?: unknown;
  /** A sentence for each thing in the task file that looks like a task and will not be done. */
  leftOut?: string[];
  /** Set if the file that was found was written for another goal: a sentence on what it brings to this one. */
  ofAnotherGoal?: string;
  /** A checkout of another commit. The run starts on that, and trusts its settings and not those on disk. */
  base?: Repository;
  /** Starts on this run's best, and not on the files on disk. */
  from?: string;
  fromLap?: number;
  /** Work of that run which is not on its branch, and which this one takes over. */
  unfinished?: Snapshot;
  /**
   * With `from`: it starts on this commit of the user's repository, which holds other people's work too, and its change
   * is measured from `base`. `hasConflicts` says that the commit is a merge with conflicts left in it.
   */
  startAt?: { commit: string; base: string; hasConflicts: boolean };
}
