/** The journal as the store has it: a file for each execution, and one for each start or resume. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../../../git/files.ts";
import type { EntryWithOutput } from "../protocol.ts";
import { filesUnder } from "./packed-files.ts";
import type { SharedStore } from "./shared-store.ts";

export interface Segment {
  entries: EntryWithOutput[];
  /** The last message of the inbox that they deal with. */
  read: number;
}

function listed(dir: string): { path: string; last: number }[] {
  return filesUnder(dir, "journal")
    .flatMap((path) => (path.endsWith(".json") ? { path, last: Number(path.match(/(\d+)\.json$/)?.[1]) } : []))
    .sort((a, b) => a.last - b.last);
}

/** How many events the store is known to have. */
export function storedLength(dir: string): number {
  return listed(dir).at(-1)?.last ?? 0;
}

/** The fetched segments that hold events after the one numbered `after`. */
export function* segmentsAfter(dir: string, after: number): Generator<Segment> {
  for (const { path, last } of listed(dir)) if (last > after) yield JSON.parse(readFileSync(join(dir, path), "utf8"));
}

export async function pushSegment(sharedStore: SharedStore, dir: string, segment: Segment): Promise<void> {
  const last = segment.entries.at(-1);
  if (!last) return;
  const item = { path: `journal/${last.seq}.json`, content: Buffer.from(JSON.stringify(segment)) };
  await sharedStore.push({ shared: [item] });
  writeWhole(join(dir, item.path), item.content);
}
