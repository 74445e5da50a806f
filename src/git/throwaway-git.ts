import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { copyIndex, remove } from "./files.ts";
import { NO_CONVERSIONS, type Store } from "./store.ts";

export interface Throwaway {
  commit: string;
  index: string;
  /** Where the process sees the store's objects. */
  objects: string;
  excludes: string[];
}

const [BRANCH, INDEX] = ["refs/heads/work", "index"];

/** Gives a tree a `.git` for its process to use. It borrows the store's objects, and pawl takes nothing from it. */
export function plantGit(tree: string, store: Store, { commit, index, objects, excludes }: Throwaway): void {
  const [dir, shallow] = [join(tree, ".git"), join(store.path, "shallow")];
  const format =
    commit.length === 64
      ? "repositoryformatversion = 1\n[extensions]\nobjectFormat = sha256"
      : "repositoryformatversion = 0";
  const files = new Map([
    ["HEAD", `ref: ${BRANCH}\n`],
    // Owners differ inside a sandbox, which would make git read every file again.
    ["config", `[user]\nname = pawl\nemail = pawl@localhost\n[gc]\nauto = 0\n[core]\ncheckStat = minimal\n${format}\n`],
    [BRANCH, `${commit}\n`],
    ["objects/info/alternates", `${objects}\n`],
    ["info/attributes", NO_CONVERSIONS],
    ["info/exclude", `${excludes.join("\n")}\n`],
  ]);
  if (existsSync(shallow)) files.set("shallow", readFileSync(shallow, "utf8"));
  if (store.tags) files.set("packed-refs", store.tags);

  if (isIntact(dir, files)) writeFileSync(join(dir, BRANCH), `${commit}\n`, { flag: "r+" });
  else {
    remove(dir);
    for (const [name, content] of files) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), content);
    }
  }
  copyIndex(index, join(dir, INDEX));
}

/** Whether the `.git` is still as pawl wrote it, apart from the branch's commit. Checking is cheaper than rewriting. */
function isIntact(dir: string, files: Map<string, string>): boolean {
  const names = [...files.keys(), INDEX];
  const holds = (name: string): boolean => {
    const path = join(dir, name);
    const stats = lstatSync(path);
    if (!names.includes(name)) {
      const prefix = name && `${name}/`;
      const inner = new Set(
        names.flatMap((one) => (one.startsWith(prefix) && one.slice(prefix.length).split("/", 1)) || []),
      );
      const isFolder = stats.isDirectory() && (stats.mode & 0o700) === 0o700;
      return isFolder && readdirSync(path).length === inner.size && [...inner].every((one) => holds(prefix + one));
    }
    // The branch and the index are written in place, so neither may be a second name of some other file.
    if (!stats.isFile() || stats.nlink !== 1 || (stats.mode & 0o600) !== 0o600) return false;
    const content = files.get(name);
    if (content === undefined) return true;
    return stats.size === Buffer.byteLength(content) && (name === BRANCH || readFileSync(path, "utf8") === content);
  };
  try {
    return holds("");
  } catch {
    return false;
  }
}
