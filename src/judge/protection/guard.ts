import type { ScriptKinds } from "./scripts.ts";
import type { Tooling } from "./tooling.ts";

/** Picks out part of a file whose rest is ordinary, such as the scripts of a package.json. */
export interface Guard {
  applies(path: string): boolean;
  /** What it protects in this file as it stood at the start, in words; `undefined` if nothing worth a mention. */
  describe?(path: string, text: string): string | undefined;
  /**
   * The `edited` file with that part as the `original` has it. `original` is undefined for a new file, and `edited`
   * for a deleted one. It returns `context.previous` where the part cannot be told from the rest.
   */
  mend(original: string | undefined, edited: string | undefined, context: GuardContext): string | undefined;
}

export interface GuardContext {
  path: string;
  /** The file as this session found it. */
  previous?: string;
  tooling: Tooling;
  scripts: ScriptKinds;
  /** Whether the start had this file. */
  existed(path: string): boolean;
  /** Whether an address is on a host that the user's package managers install from. */
  isRegistry(url: string): boolean;
}

export function mendWith(
  guards: Guard[],
  original: string | undefined,
  edited: string | undefined,
  context: GuardContext,
): string | undefined {
  try {
    return guards.reduce((version, guard) => guard.mend(original, version, context), edited);
  } catch (error) {
    // A file can be nested too deeply to read, and that is no reason to end the run.
    if (error instanceof RangeError) return context.previous;
    throw error;
  }
}
