import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readInside } from "../git/files.ts";
import type { Insert } from "../sandbox/sandbox.ts";

export type Reader = (name: string) => string | undefined;

const LARGEST_INPUT = 256 * 1024 * 1024;

export function readerOf(root: string, dir: string): Reader {
  return (name) => readInside(root, join(dir, name), LARGEST_INPUT)?.toString();
}

/** It is empty if the file cannot be read. */
export function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** Settings files of the user's `folder`, to be shown read-only under `at` in the sandbox's home. */
export function settingsIn(folder: string, at: string, ...names: string[]): Insert[] {
  return names.map((name) => ({ path: join(folder, name), at: `${at}/${name}`, writable: false }));
}

/** The paths of a folder's entries, in order. There are none if it cannot be read. */
export function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}
