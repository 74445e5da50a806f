import { INDEX, type Pages, sizeOf } from "./store.ts";

/** The notes never exceed this, even when every curator fails. They are copied for each session, so size slows every lap. */
const CEILING = { page: 64_000, bytes: 256_000, pages: 100 };
const KEPT_OF_EACH_END = 4000;

/** Brings the notes under their ceiling. What has to go is given to `moveToAttic`, which returns where it can be read. */
export function underCeiling(pages: Pages, moveToAttic: (path: string, page: Buffer) => string): Pages {
  const kept = new Map(pages);
  for (const [path, page] of pages) {
    if (page.length <= CEILING.page) continue;
    const pointer = Buffer.from(`\n\n[This page grew too long. All of it is in ${moveToAttic(path, page)}]\n\n`);
    kept.set(path, Buffer.concat([page.subarray(0, KEPT_OF_EACH_END), pointer, page.subarray(-KEPT_OF_EACH_END)]));
  }
  let size = sizeOf(kept);
  for (const [path, page] of kept) {
    if (size <= CEILING.bytes && kept.size <= CEILING.pages) break;
    if (path === INDEX) continue;
    moveToAttic(path, page);
    kept.delete(path);
    size -= page.length;
  }
  return kept;
}
