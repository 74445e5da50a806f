import type { Identity } from "./repository.ts";

/** Where a run came from. It is recorded at the start, and a resume may record new included files. */
export interface Origin {
  root: string;
  commonDir: string;
  /** Where package managers read the project's settings, if the files at `root` are not to be trusted. */
  trusted?: string;
  /** Where commands run, relative to `root`: the folder of the configuration. */
  dir: string;
  identity: Identity;
  /** The branch that the user was on. */
  branch?: string;
  /** What `pawl merge` takes as the start, in the user's repository and in the store. */
  base: { delivered: string; commit: string };
  /** The run whose unmerged result the user had checked out. Its code is then an agent's, and not their own. */
  unmergedRun?: string;
  converts: boolean;
  submodules: string[];
  /** What is in the user's commits and in no snapshot: what a sparse checkout leaves out, and files with unstaged secrets. */
  leftOut?: string[];
  /** Files that are copied into every tree, and are in no commit. */
  included: string[];
  /** Those of them that git does not ignore, and that are left out only for their secrets. Some may be tracked. */
  secretFiles?: string[];
  /** How many resumes have found those files changed. */
  includedVersion?: number;
  /** The files that the run was configured from, relative to `root`. */
  own: string[];
  /** The configuration file, if there was one. */
  file?: string;
}

/** Whether a commit of the store is the user's own code, which may be trusted with their tokens and the whole network. */
export function isUsersOwn({ base, unmergedRun }: Origin, commit: string | undefined): boolean {
  return commit === base.commit && unmergedRun === undefined;
}

/** The tracked files that a run has only as copies, for the secrets in them. */
export function withheldIn({ leftOut = [], secretFiles = [] }: Origin): string[] {
  return secretFiles.filter((path) => leftOut.includes(path));
}
