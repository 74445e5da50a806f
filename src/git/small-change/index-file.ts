/** git's index, version 2: a header, the files in order of their names, optional caches, and a hash of all that. */
import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  linkSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import type { TreeEntry } from "../git.ts";
import { hashOf } from "./objects.ts";
import { type Edit, NotSimple } from "./trees.ts";

const HEADER = 12;
/** Ten numbers from `lstat` begin each entry. Its id, its flags and its name follow. */
const STATS = 40;
/** The flags hold the name's length, unless it is longer, and above that marks which pawl's own index never has. */
const LONGEST_NAME = 0xffe;
const SECOND = 1_000_000_000n;
const NOTHING = Buffer.alloc(0);

/** These bytes take the place of `replacing` bytes at `at`. */
interface Splice {
  at: number;
  replacing: number;
  bytes: Buffer;
}

/** What a file's `lstat` was when it was entered. */
export type Stamp = Pick<BigIntStats, "ctimeNs" | "mtimeNs" | "size">;

/** By raw name. */
export function stampsIn(index: Buffer, idLength: number): Map<string, Stamp> {
  const stamps = new Map<string, Stamp>();
  const number = (at: number): bigint => BigInt(index.readUInt32BE(at));
  const time = (at: number): bigint => number(at) * SECOND + number(at + 4);
  walk(index, idLength, (at, _size, name, end) => {
    stamps.set(index.toString("latin1", name, end), {
      ctimeNs: time(at),
      mtimeNs: time(at + 8),
      size: number(at + 36),
    });
  });
  return stamps;
}

/** Says where each entry lies, and where its name begins and ends. Returns where the caches begin. */
function walk(
  index: Buffer,
  idLength: number,
  visit: (at: number, size: number, name: number, end: number) => void,
): number {
  if (index.toString("latin1", 0, 4) !== "DIRC" || index.readUInt32BE(4) !== 2) throw new NotSimple();
  const nameAt = STATS + idLength / 2 + 2;
  let at = HEADER;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const length = index.readUInt16BE(at + nameAt - 2);
    if (length > LONGEST_NAME) throw new NotSimple();
    const size = padded(nameAt + length);
    visit(at, size, at + nameAt, at + nameAt + length);
    at += size;
  }
  // A cache's name begins with a capital. Anything else there is part of the content.
  for (let cache = at; cache < index.length - idLength / 2; cache += 8 + index.readUInt32BE(cache + 4))
    if (!/[A-Z]/.test(index.toString("latin1", cache, cache + 1))) throw new NotSimple();
  return at;
}

/** A large index is megabytes. A new buffer for each reading would pile up faster than V8 collects them. */
let room = Buffer.alloc(0);

/** Enters these files, sorted by path, as they now lie under `root`. The caches are left out, and git makes them again. */
export function editIndex(path: string, root: string, edits: Edit[], idLength: number): void {
  const file = openSync(path, "r+");
  try {
    const { size } = fstatSync(file);
    if (room.length < size) room = Buffer.alloc(size + (size >> 2));
    const index = room.subarray(0, readSync(file, room, 0, size, 0));
    if (index.length < size) throw new NotSimple();
    const body = index.subarray(0, size - idLength / 2);
    const splices = splicesFor(index, root, edits, idLength);
    const parts = spliced(body, splices);
    const hash = hashOf(idLength, ...parts);
    // A kill between these writes does no harm, since git checks the hash only in fsck.
    if (splices.every(({ bytes, replacing }) => bytes.length === replacing)) {
      for (const { at, bytes } of [...splices, { at: body.length, bytes: hash }])
        writeSync(file, bytes, 0, bytes.length, at);
    } else replace(path, [...parts, hash]);
  } finally {
    closeSync(file);
  }
}

/**
 * Like `writeWhole`, but the old file is kept as the next draft. Where a new file replaces an old one, ext4 first sends
 * all of it to the disk, and the journal's next fsync would wait for that.
 */
function replace(path: string, parts: Buffer[]): void {
  const [draft, old] = [`${path}.draft`, `${path}.old`];
  const file = openSync(draft, constants.O_WRONLY | constants.O_CREAT);
  try {
    for (const part of parts) writeFileSync(file, part);
    ftruncateSync(
      file,
      parts.reduce((size, { length }) => size + length, 0),
    );
  } finally {
    closeSync(file);
  }
  rmSync(old, { force: true });
  linkSync(path, old);
  renameSync(draft, path);
  renameSync(old, draft);
}

function spliced(body: Buffer, splices: Splice[]): Buffer[] {
  let copied = 0;
  const parts = splices.flatMap(({ at, replacing, bytes }) => {
    const before = body.subarray(copied, at);
    copied = at + replacing;
    return [before, bytes];
  });
  return [...parts, body.subarray(copied)];
}

function splicesFor(index: Buffer, root: string, edits: Edit[], idLength: number): Splice[] {
  const waiting = edits.map((edit) => ({ ...edit, name: Buffer.from(edit.path) }));
  const splices: Splice[] = [];
  let count = index.readUInt32BE(8);

  const enter = ({ path, after }: Edit, at: number, replacing: number): void => {
    const bytes = after ? entryOf(path, after, lstatSync(join(root, path), { bigint: true })) : NOTHING;
    splices.push({ at, replacing, bytes });
    count += Number(after !== undefined) - Number(replacing > 0);
  };
  const caches = walk(index, idLength, (at, size, name, end) => {
    for (let next = waiting[0]; next; next = waiting[0]) {
      const order = next.name.compare(index, name, end);
      if (order > 0) break;
      enter(next, at, order === 0 ? size : 0);
      waiting.shift();
      if (order === 0) break;
    }
  });
  for (const edit of waiting) enter(edit, caches, 0);

  const counted = Buffer.alloc(4);
  counted.writeUInt32BE(count);
  const uncached = { at: caches, replacing: index.length - idLength / 2 - caches, bytes: NOTHING };
  return [{ at: 8, replacing: 4, bytes: counted }, ...splices, uncached];
}

function entryOf(path: string, { mode, blob }: TreeEntry, stats: BigIntStats): Buffer {
  const { ctimeNs, mtimeNs, dev, ino, uid, gid, size } = stats;
  const times = [ctimeNs, mtimeNs].flatMap((time) => [time / SECOND, time % SECOND]);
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
