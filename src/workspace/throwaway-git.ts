import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { copyIndex, remove } from "./files.ts";
import { NO_CONVERSIONS, type Store } from "./store.ts";

export interface Throwaway {
  commit: string;
  index: string;
  /** Where the process sees the store's objects. */
  objects: string;
  excludes: string[];
  /** False where the last one is known to be untouched, so that only its commit and its index need replacing. */
  afresh: boolean;
}

/** Gives a tree a `.git` for its process to use. It borrows the store's objects, and pawl never reads it. */
export function plantGit(tree: string, store: Store, { commit, index, objects, excludes, afresh }: Throwaway): void {
  const dir = join(tree, ".git");
  const format =
    commit.length === 64
      ? "repositoryformatversion = 1\n[extensions]\nobjectFormat = sha256"
      : "repositoryformatversion = 0";
  const files = {
    HEAD: "ref: refs/heads/work\n",
    // Owners differ inside a sandbox, which would make git read every file again.
    config: `[user]\nname = pawl\nemail = pawl@localhost\n[gc]\nauto = 0\n[core]\ncheckStat = minimal\n${format}\n`,
    "refs/heads/work": `${commit}\n`,
    "objects/info/alternates": `${objects}\n`,
    "info/attributes": NO_CONVERSIONS,
    "info/exclude": `${excludes.join("\n")}\n`,
  };
  const stale = ["refs/heads/work", "index"];
  for (const path of afresh ? [dir] : stale.map((name) => join(dir, name))) remove(path);
  for (const [name, content] of Object.entries(files).filter(([name]) => afresh || stale.includes(name))) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  copyIndex(index, join(dir, "index"));
  if (afresh && existsSync(join(store.path, "shallow")))
    copyFileSync(join(store.path, "shallow"), join(dir, "shallow"));
}
