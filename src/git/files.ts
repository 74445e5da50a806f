/** File operations for folders that an agent or a check has written to, where any name may be a planted link. */
import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

export function lookAt(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Where a file lies, given its name as git has it, which need not be UTF-8. */
export function rawPath(root: string, raw: string): Buffer {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(raw, "latin1")]);
}

/** The path under `root`, if no folder on the way to it is a link. */
export function inside(root: string, relative: string): string | undefined {
  let path = root;
  for (const name of relative.split("/").slice(0, -1)) {
    path = join(path, name);
    if (!lookAt(path)?.isDirectory()) return undefined;
  }
  return join(root, relative);
}

/** The first `most` bytes of a regular file. */
export function readInside(root: string, relative: string, most: number): Buffer | undefined {
  const path = inside(root, relative);
  const stats = path === undefined ? undefined : lookAt(path);
  if (path === undefined || !stats?.isFile()) return undefined;
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const buffer = Buffer.alloc(Math.min(most, stats.size));
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

/** As much of a file as can name an interpreter. */
export function readStart(root: string, relative: string): string {
  return `${readInside(root, relative, 200) ?? ""}`;
}

export function removeInside(root: string, relative: string): void {
  const path = inside(root, relative);
  if (path !== undefined) remove(path);
}

/** Clears the way to `relative`, whatever stands there, and returns its path. */
export function clearInside(root: string, relative: string): string {
  let path = root;
  for (const name of relative.split("/").slice(0, -1)) {
    path = join(path, name);
    if (lookAt(path)?.isDirectory()) continue;
    remove(path);
    mkdirSync(path);
  }
  remove(join(root, relative));
  return join(root, relative);
}

/** Lays the files of a trusted folder over `at`, leaving the other files there. */
export function layOver(source: string, root: string, at: string): void {
  for (const name of readdirSync(source)) {
    const [from, to] = [join(source, name), join(at, name)];
    if (statSync(from).isDirectory()) layOver(from, root, to);
    else copyFileSync(from, clearInside(root, to));
  }
}

/** Like `rm -rf`, also through read-only folders, such as Go's module cache. */
export function remove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    unlock(path);
    rmSync(path, { recursive: true, force: true });
  }
}

function unlock(path: string): void {
  if (!lookAt(path)?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const name of readdirSync(path)) unlock(join(path, name));
}

/** Gives the owner back the right to read each file and to change each folder. Returns whether any had been taken. */
export function regainAccess(path: Buffer): boolean {
  const stats = lookAt(path);
  if (!stats?.isDirectory() && !stats?.isFile()) return false;
  const needed = stats.isDirectory() ? 0o700 : 0o400;
  const locked = (stats.mode & needed) !== needed;
  if (locked) chmodSync(path, stats.mode | needed);
  const names = stats.isDirectory() ? readdirSync(path, "buffer") : [];
  const below = names.map((name) => regainAccess(Buffer.concat([path, Buffer.from("/"), name])));
  return locked || below.includes(true);
}

export function makeEmpty(path: string): string {
  const stats = lookAt(path);
  // Most folders stay empty from lap to lap, and to look costs far less than to make one again.
  if (stats?.isDirectory() && (stats.mode & 0o700) === 0o700 && readdirSync(path).length === 0) return path;
  remove(path);
  mkdirSync(path, { recursive: true });
  return path;
}

/** A crash leaves the old content or the new, never a part. */
export function writeWhole(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  // Two runs may write one file of their project at once.
  const draft = `${path}.${process.pid}.lock`;
  writeFileSync(draft, content);
  renameSync(draft, path);
}

const SECTOR = 512;

/** Like `writeWhole`, for JSON that changes often. One sector is written whole anyway, and a rename would flush it. */
export function writeOver(path: string, json: string): void {
  const padded = Buffer.alloc(Math.max(SECTOR, Buffer.byteLength(json)), " ");
  padded.write(json);
  if (padded.length === SECTOR && lookAt(path)?.size === SECTOR) writeFileSync(path, padded, { flag: "r+" });
  else writeWhole(path, padded);
}

const chunk = Buffer.allocUnsafe(256 * 1024);

/**
 * git trusts an index's entries only if they are older than the index, so a copy must keep its age.
 * `to` is written over and not emptied first, which would make ext4 send megabytes to the disk on every lap.
 */
export function copyIndex(from: string, to: string): void {
  const stats = lookAt(from);
  if (!stats) return;
  const source = openSync(from, "r");
  try {
    const target = openSync(to, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW);
    try {
      let copied = 0;
      for (let length = readSync(source, chunk); length > 0; length = readSync(source, chunk)) {
        writeFileSync(target, chunk.subarray(0, length));
        copied += length;
      }
      ftruncateSync(target, copied);
    } finally {
      closeSync(target);
    }
  } finally {
    closeSync(source);
  }
  utimesSync(to, stats.atime, Math.floor(stats.mtimeMs / 1000));
}
