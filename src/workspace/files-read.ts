/**
 * Finds which of a tree's files a command reads, by their access times. A `setup` that reads the sources, as a `prepare`
 * script or `pip install .` does, has left a build of them, which is no build of any other commit.
 */
import { lutimesSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSetupInput } from "../ecosystems/setup.ts";
import { lookAt, rawPath } from "../git/files.ts";
import type { Change } from "../git/git.ts";
import type { Tree } from "../git/tree.ts";

/** Raw names. A folder that was listed ends in a slash. `everything` is for a disk that keeps no access times. */
export type FilesRead = string[] | "everything";

/** Nearly every installer lists folders. That counts only if it also read a source file, which these are not. */
const NOT_BUILT = /^(\.|README|LICEN[CS]E)/i;

/** Call it before the command, and call what it returns afterwards. */
export async function watchReads(tree: Tree): Promise<() => FilesRead> {
  const files = await tree.git.fields(["ls-files", "-z"]);
  const folders = [...new Set(files.flatMap(foldersOf))];
  const sample = Buffer.from(join(tree.dir, "access-time"));
  writeFileSync(sample, "sample");
  for (const path of [sample, ...[...files, ...folders].map((raw) => rawPath(tree.path, raw))]) forgetAccess(path);
  readFileSync(sample);
  if (!wasRead(sample)) return () => "everything";
  return () => {
    const readAmong = (raws: string[]): string[] => raws.filter((raw) => wasRead(rawPath(tree.path, raw)));
    const read = readAmong(files);
    const builds = read.some((raw) => !isSetupInput(basename(raw)) && !NOT_BUILT.test(basename(raw)));
    return builds ? [...read, ...readAmong(folders)] : read;
  };
}

/** Whether the command would now find something else. */
export function differsFor(read: FilesRead, changes: Change[]): boolean {
  if (read === "everything") return changes.length > 0;
  const names = new Set(read);
  return changes.some(
    ({ raw, before, after }) =>
      names.has(raw) || (!(before && after) && foldersOf(raw).some((folder) => names.has(folder))),
  );
}

function foldersOf(raw: string): string[] {
  const folder = dirname(raw);
  return folder === "." ? ["./"] : [`${folder}/`, ...foldersOf(folder)];
}

/** Most systems record only the first read after a change, so the last one is put far back. */
function forgetAccess(path: Buffer): void {
  const stats = lookAt(path);
  if (stats) lutimesSync(path, 0, stats.mtimeMs / 1000);
}

function wasRead(path: Buffer): boolean {
  return (lookAt(path)?.atimeMs ?? 1) > 0;
}
