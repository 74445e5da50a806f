import { basename } from "node:path/posix";
import { readNpm } from "./npm.ts";
import { readPnpm } from "./pnpm.ts";
import { readUv } from "./uv.ts";
import { readYarn } from "./yarn.ts";

/** One package in a lockfile. */
export interface Locked {
  /** The name that it is installed under. */
  name: string;
  /** Where its code comes from, in the lockfile's own words. */
  source: string;
  /** Set if that is a registry: the package's name there, and its addresses, or "" for the user's default. */
  release?: { of: string; registry: string };
  needs: string[];
  programs: string[];
}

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
