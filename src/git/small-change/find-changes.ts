import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { decode, encode } from "../git.ts";
import { type Stamp, stampsIn } from "./index-file.ts";
import type { Checkout, Found } from "./small-change.ts";
import { NotSimple } from "./trees.ts";

/** Some 500 files. A larger tree is left to git, which looks with several threads. */
const LARGEST_INDEX = 48_000;

/**
 * The files of a small tree that may differ from its index. Undefined if there is any name that is neither in the
 * index nor `excluded`: only git knows whether it is ignored.
 */
export function findChanges(
  { store, path, index }: Checkout,
  idLength: number,
  excluded: (path: string, isFolder: boolean) => boolean,
): Found | undefined {
  try {
    const { size, mtimeNs: indexed } = statSync(index, { bigint: true });
    if (!store.isPlain || size > LARGEST_INDEX) return undefined;
    const unseen = stampsIn(readFileSync(index), idLength);
    const folders = new Set([...unseen.keys()].map(dirname));
    for (const folder of folders) folders.add(dirname(folder));
    const root = encode(path);
    const onDisk = (raw: string): Buffer => Buffer.from(`${root}/${raw}`, "latin1");

    // A file as young as the index could have been changed again within one tick of the clock.
    const isUntouched = (raw: string, stamp: Stamp): boolean => {
      const { ctimeNs, mtimeNs, size } = lstatSync(onDisk(raw), { bigint: true });
      return ctimeNs < indexed && ctimeNs === stamp.ctimeNs && mtimeNs === stamp.mtimeNs && size === stamp.size;
    };
    const visit = (prefix: string): string[] =>
      readdirSync(onDisk(prefix), { encoding: "latin1", withFileTypes: true }).flatMap((entry) => {
        const raw = prefix + entry.name;
        const stamp = entry.isFile() || entry.isSymbolicLink() ? unseen.get(raw) : undefined;
        if (stamp) {
          unseen.delete(raw);
          return isUntouched(raw, stamp) ? [] : [raw];
        }
        if (entry.isDirectory() && folders.has(raw)) return visit(`${raw}/`);
        if (raw === ".git" || excluded(decode(raw), entry.isDirectory())) return [];
        throw new NotSimple();
      });
    return { present: visit(""), gone: [...unseen.keys()] };
  } catch {
    return undefined;
  }
}
