/** git's index, version 2: a header, the files in order of their names, optional caches, and a hash of all that. */
import { type BigIntStats, lstatSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Entry } from "../git.ts";
import { hashOf } from "./objects.ts";
import { type Edit, NotSimple } from "./trees.ts";

const HEADER = 12;
/** Ten numbers from `lstat` begin each entry. Its id, its flags and its name follow. */
const STATS = 40;
/** The flags hold the name's length, unless it is longer, and above that marks which pawl's own index never has. */
const LONGEST_NAME = 0xffe;

/** Enters these files, sorted by path, as they now lie under `root`. The caches are left out, and git makes them again. */
export function editIndex(path: string, root: string, edits: Edit[], idLength: number): void {
  const index = readFileSync(path);
  if (index.toString("latin1", 0, 4) !== "DIRC" || index.readUInt32BE(4) !== 2) throw new NotSimple();
  const nameAt = STATS + idLength / 2 + 2;
  const waiting = edits.map((edit) => ({ ...edit, name: Buffer.from(edit.path) }));
  const parts: Buffer[] = [];
  let [count, at, copied] = [index.readUInt32BE(8), HEADER, HEADER];

  const enter = ({ path: file, after }: Edit, replacing: number): void => {
    parts.push(index.subarray(copied, at));
    if (after) parts.push(entryOf(file, after, lstatSync(join(root, file), { bigint: true })));
    count += Number(after !== undefined) - Number(replacing > 0);
    copied = at + replacing;
  };
  for (let left = count; left > 0; left--) {
    const length = index.readUInt16BE(at + nameAt - 2);
    if (length > LONGEST_NAME) throw new NotSimple();
    const size = padded(nameAt + length);
    for (let next = waiting[0]; next; next = waiting[0]) {
      const order = next.name.compare(index, at + nameAt, at + nameAt + length);
      if (order > 0) break;
      enter(next, order === 0 ? size : 0);
      waiting.shift();
      if (order === 0) break;
    }
    at += size;
  }
  for (const edit of waiting) enter(edit, 0);
  parts.push(index.subarray(copied, at));
  // A cache's name begins with a capital. Anything else there is part of the content.
  for (; at < index.length - idLength / 2; at += 8 + index.readUInt32BE(at + 4))
    if (!/[A-Z]/.test(index.toString("latin1", at, at + 1))) throw new NotSimple();

  const header = Buffer.from(index.subarray(0, HEADER));
  header.writeUInt32BE(count, 8);
  writeFileSync(`${path}.lock`, Buffer.concat([header, ...parts, hashOf(idLength, header, ...parts)]));
  renameSync(`${path}.lock`, path);
}

function entryOf(path: string, { mode, blob }: Entry, stats: BigIntStats): Buffer {
  const { ctimeNs, mtimeNs, dev, ino, uid, gid, size } = stats;
  const times = [ctimeNs, mtimeNs].flatMap((time) => [time / 1_000_000_000n, time % 1_000_000_000n]);
  const numbers = [...times, dev, ino, BigInt(Number.parseInt(mode, 8)), uid, gid, size];
  const entry = Buffer.alloc(padded(STATS + blob.length / 2 + 2 + path.length));
  for (const [index, number] of numbers.entries()) entry.writeUInt32BE(Number(BigInt.asUintN(32, number)), 4 * index);
  entry.write(path, entry.writeUInt16BE(path.length, STATS + entry.write(blob, STATS, "hex")), "latin1");
  return entry;
}

/** At least one NUL ends a name. */
function padded(size: number): number {
  return (size + 8) & ~7;
}
