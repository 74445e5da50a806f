/** Picks out part of a file whose rest is ordinary, such as the scripts of a package.json. */
export interface Guard {
  applies(path: string): boolean;
  /** What it protects in this file as it stood at the start, in words; `undefined` if nothing worth a mention. */
  describe?(path: string, text: string): string | undefined;
  /**
   * The `edited` file with that part as the `original` has it. `original` is undefined for a new file, and `edited`
   * for a deleted one. It returns `context.previous` where the part cannot be told from the rest.
   */
  revert(original: string | undefined, edited: string | undefined, context: GuardContext): string | undefined;
}

export interface GuardContext {
  path: string;
  /** The file as this session found it. */
  previous?: string;
  tooling: Tooling;
  scripts: ScriptKinds;
  /** Whether the start had this file. */
  existed(path: string): boolean;
  /** The texts of the manifests that the start had in this file's folder. */
  manifests: string[];
  /** Whether an address is on a host that the user's package managers install from. */
  isRegistry(url: string): boolean;
}

export function revertGuardedParts(
  guards: Guard[],
  original: string | undefined,
  edited: string | undefined,
  context: GuardContext,
): string | undefined {
  try {
    return guards.reduce((version, guard) => guard.revert(original, version, context), edited);
  } catch (error) {
    // A file can be nested too deeply to read, and that is no reason to end the run.
    if (error instanceof RangeError) return context.previous;
    throw error;
  }
}

/** The code that the checks are run with, as opposed to the code that they judge. */
export interface Tooling {
  /** Whether a package is a runner, or is loaded by one. */
  includes(name: string): boolean;
  /** Whether a program of this name would be run in place of a check's. */
  runs(program: string): boolean;
}

export interface ScriptKinds {
  /** It may run during `setup`, or outside the sandbox. */
  isFixed(name: string): boolean;
  /** It may run during a check. */
  isReached(name: string): boolean;
}
