/**
 * Makes room for a policy's inserts in the tree and the home, and puts everything back afterwards.
 * An agent may have left a link anywhere on the way, so none is followed: it is set aside.
 */
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, normalize } from "node:path";
import { real } from "./paths.ts";
import type { Insert, Policy } from "./sandbox.ts";

/** What has to be at a path. */
type Need = "folder" | "file" | { linkTo: string };

/** Several processes may share a tree, and a place is put back only when the last has ended. */
const held = new Map<string, { holders: number; putBack: () => void }>();

export function locate({ at }: Insert): { root: "tree" | "home"; relative: string } {
  const root = at.startsWith("~/") ? "home" : "tree";
  const relative = normalize(root === "home" ? at.slice(2) : at).replace(/\/$/, "");
  if (isAbsolute(relative) || /^\.\.?(\/|$)/.test(relative)) throw new Error(`"${at}" is not inside the ${root}`);
  return { root, relative };
}

/** Returns the function that undoes it. */
export function placeInserts(policy: Policy, as: "mount points" | "links"): () => void {
  const paths: string[] = [];
  const release = (): void => {
    for (const path of paths.splice(0).reverse()) letGo(path);
  };
  try {
    for (const insert of policy.inserts) {
      const { root, relative } = locate(insert);
      const top = realpathSync(policy[root]);
      const kind = statSync(insert.path).isDirectory() ? "folder" : "file";
      const names = relative.split("/");
      for (let depth = 1; depth <= names.length; depth++) {
        const path = join(top, ...names.slice(0, depth));
        const last: Need = as === "links" || insert.isLink ? { linkTo: insert.path } : kind;
        hold(path, depth === names.length ? last : "folder", top);
        paths.push(path);
      }
    }
  } catch (error) {
    release();
    throw error;
  }
  return release;
}

function hold(path: string, need: Need, top: string): void {
  const place = held.get(path) ?? { holders: 0, putBack: occupy(path, need, top) };
  place.holders++;
  held.set(path, place);
}

function letGo(path: string): void {
  const place = held.get(path);
  if (!place || --place.holders > 0) return;
  held.delete(path);
  try {
    place.putBack();
  } catch {
    // The process filled the folder or took the name: what it wrote stays.
  }
}

function occupy(path: string, need: Need, top: string): () => void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found && suits(found, need)) return () => {};
  const leftByCrash = found?.isSymbolicLink() && typeof need === "object" && readlinkSync(path) === need.linkTo;
  const aside = found && !leftByCrash ? join(mkdtempSync(`${top}.aside-`), "entry") : undefined;
  if (aside) renameSync(path, aside);
  if (need === "folder") mkdirSync(path);
  else if (need === "file") writeFileSync(path, "", { flag: "wx" });
  else if (!leftByCrash) symlinkSync(need.linkTo, path);
  return () => {
    try {
      // The process may have swapped a folder above for a link, which would lead these writes out of the tree.
      if (real(dirname(path)) !== dirname(path)) return;
      if (need === "folder") rmdirSync(path);
      else rmSync(path, { force: true });
      if (aside) renameSync(aside, path);
    } finally {
      if (aside) rmSync(dirname(aside), { recursive: true, force: true });
    }
  };
}

function suits(found: Stats, need: Need): boolean {
  return (need === "folder" && found.isDirectory()) || (need === "file" && found.isFile());
}
