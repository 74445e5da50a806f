import { basename } from "node:path/posix";
import type { Locked } from "./locked.ts";
import { readNpm } from "./npm.ts";
import { readPnpm } from "./pnpm.ts";
import { readUv } from "./uv.ts";
import { readYarn } from "./yarn.ts";

/** `undefined` if the text is not valid. */
export type Reader = (text: string) => Locked[] | undefined;

/** Cargo and Go refuse a lockfile that disagrees with the manifest about a source, so theirs need no reader. */
const READERS = new Map<string, Reader>([
  ["package-lock.json", readNpm],
  ["npm-shrinkwrap.json", readNpm],
  ["pnpm-lock.yaml", readPnpm],
  ["yarn.lock", readYarn],
  ["uv.lock", readUv],
]);

export function readerFor(path: string): Reader | undefined {
  return READERS.get(basename(path));
}
