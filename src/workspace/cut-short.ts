/** A disk may be full for too short a moment to be seen. A write that it stopped ends at the edge of a block. */
import { lookAt, rawPath } from "../git/files.ts";
import type { Change } from "../git/git.ts";
import { isNearlyFull } from "../sandbox/full-disk.ts";
import { spaceAt } from "../sandbox/usage.ts";

/** In bytes. Larger blocks are multiples of it. */
const BLOCK = 4096;

/** A changed file under `root` that a full disk may have cut short. People do add empty files. */
export function fileCutShort(root: string, changes: Change[]): string | undefined {
  if (changes.length === 0 || !isNearlyFull(spaceAt(root))) return undefined;
  return changes.find(({ raw, before, after }) => {
    const stats = after && after.blob !== before?.blob ? lookAt(rawPath(root, raw)) : undefined;
    return stats?.isFile() && stats.size % BLOCK === 0 && (stats.size > 0 || before);
  })?.path;
}
