/**
 * The packs of a project's history, which its runs share as hard links. Each holds only what one commit reaches, and goes
 * only to a store whose start has that commit as an ancestor, so no run gets an object of another branch. A store owns its
 * links: removing this folder, another run or the user's repository takes nothing from it.
 */
import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { digest } from "./digest.ts";
import { remove } from "./files.ts";
import type { ObjectSource } from "./object-source.ts";

export interface SharedPack {
  /** The pack's file name, without an ending. */
  name: string;
  /** It holds what `tip` reaches, less what the commits in `needs` reach. */
  tip: string;
  needs: string[];
  /** Tells a whole history from a partial one, and from each shallow one. */
  extent: string;
  bytes: number;
}

/** The first pack ends this far back, so that it still serves after a rebase, or on a branch nearby. */
const RECENT_COMMITS = 200;
/** A smaller pack is not worth sharing. The share keeps the number of packs low as the history grows. */
const SMALLEST = { bytes: 128 * 1024, share: 0.02 };
/** git looks for the index, so that comes last. */
const ENDINGS = [".pack", ".idx"];

export class SharedHistory {
  readonly folder: string;

  /** `project` is the folder that pawl keeps for a repository. */
  constructor(project: string) {
    this.folder = join(project, "history");
  }

  /**
   * Gives a store's `packs` folder all that `head` reaches. With `share`, what had to be copied is kept for later runs.
   */
  async fill(packs: string, source: ObjectSource, head: string, { share }: { share: boolean }): Promise<void> {
    const extent = digest([source.isPartial, source.shallow.toSorted()]);
    const linked = await this.#linkAncestors(packs, source, head, extent);
    const known = linked.map(({ tip }) => tip);
    let total = linked.reduce((sum, { bytes }) => sum + bytes, 0);
    const older = share && linked.length === 0 ? await source.ancestorOf(head, RECENT_COMMITS) : undefined;
    for (const tip of older ? [older, head] : [head]) {
      const name = await source.pack(tip, known);
      if (!name) continue;
      const bytes = statSync(join(packs, `${name}.pack`)).size;
      const pack = { name, tip, needs: [...known], extent, bytes };
      // A small first pack is shared too, because the next one is of no use without it.
      if (share && (tip === older || bytes >= Math.max(SMALLEST.bytes, total * SMALLEST.share))) this.#add(packs, pack);
      known.push(tip);
      total += bytes;
    }
  }

  /** Each pack's folder. `pack` is absent where a crash left only a part of one. */
  list(): { folder: string; pack?: SharedPack }[] {
    return (existsSync(this.folder) ? readdirSync(this.folder) : []).map((name) => {
      const folder = join(this.folder, name);
      try {
        return { folder, pack: JSON.parse(readFileSync(join(folder, "pack.json"), "utf8")) as SharedPack };
      } catch {
        return { folder };
      }
    });
  }

  async #linkAncestors(packs: string, source: ObjectSource, head: string, extent: string): Promise<SharedPack[]> {
    const candidates = this.list().flatMap(({ folder, pack }) => (pack?.extent === extent ? { folder, pack } : []));
    const linked: SharedPack[] = [];
    const has = (commit: string): boolean => linked.some(({ tip }) => tip === commit);
    for (const { folder, pack } of candidates.sort((a, b) => a.pack.needs.length - b.pack.needs.length)) {
      if (has(pack.tip) || !pack.needs.every(has) || !(await source.isAncestor(pack.tip, head))) continue;
      try {
        for (const ending of ENDINGS) linkOrCopy(join(folder, pack.name + ending), join(packs, pack.name + ending));
        utimesSync(folder, new Date(), new Date());
        linked.push(pack);
      } catch {
        // `pawl gc` has just taken it, so its objects are copied from the source.
        for (const ending of ENDINGS.toReversed()) remove(join(packs, pack.name + ending));
      }
    }
    return linked;
  }

  /** Sharing only saves time and disk, so a run goes on without it. Another run may have added the same pack first. */
  #add(packs: string, pack: SharedPack): void {
    let draft: string | undefined;
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      draft = mkdtempSync(join(this.folder, "draft-"));
      for (const ending of ENDINGS) linkSync(join(packs, pack.name + ending), join(draft, pack.name + ending));
      writeFileSync(join(draft, "pack.json"), JSON.stringify(pack), { flush: true });
      renameSync(draft, join(this.folder, digest([pack.tip, pack.needs.toSorted(), pack.extent])));
    } catch {
      if (draft) remove(draft);
    }
  }
}

/** A file system limits how many links a file may have. */
function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  }
}
