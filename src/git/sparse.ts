/** A sparse checkout tracks files that it leaves off the disk. A run leaves them out too, and delivers them unchanged. */
import { foldersOf } from "../sdk/lists.ts";
import { lookAt, rawPath } from "./files.ts";
import { decode, type Git } from "./git.ts";

/** Raw names of the tracked files and submodules that the checkout leaves out. */
export async function leftOutFiles(git: Git, root: string): Promise<string[]> {
  const skipped = (await git.fields(["ls-files", "-t", "-z"])).filter((line) => line.startsWith("S "));
  return skipped.map((line) => line.slice(2)).filter((raw) => !lookAt(rawPath(root, raw)));
}

/** The fewest files and folders that cover all that is left out, and nothing that is there. */
export function outermost(leftOut: string[], present: string[]): string[] {
  const occupied = new Set(leftOut.length > 0 ? present.flatMap(foldersOf) : []);
  const covering = leftOut.map((raw) => foldersOf(raw).find((folder) => !occupied.has(folder)) ?? raw);
  return [...new Set(covering)].map(decode);
}
