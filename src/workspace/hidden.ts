import { cpSync, existsSync, readdirSync, realpathSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../git/files.ts";
import type { Repository } from "../git/repository.ts";
import type { Store } from "../git/store.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { quoted } from "../sdk/words.ts";
import { inProject } from "./confinement.ts";

/** Smaller files, such as an empty __init__.py, turn up in any history by chance. */
const SMALLEST_SECRET = 24;

/** A hidden folder inside the project has to be one that git has never seen and will not. */
export async function exposedInProject(repository: Repository, folder: string): Promise<Problem | undefined> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    return {
      problem: `the hidden folder ${folder} does not exist`,
      fix: "Give the path of a folder, relative to the configuration.",
    };
  }
  if (inProject({ root: realpathSync(folder) }, repository.root) !== undefined) {
    return {
      problem: `the hidden folder ${folder} holds the project`,
      fix: "Give a folder that holds only the hidden files.",
    };
  }
  const inner = inProject(repository, folder);
  if (inner === undefined) return undefined;
  const { git } = repository;
  const commit = await git.maybe(["log", "--all", "-1", "--format=%h", "--", inner || "."]);
  if (commit) return inHistory(`${inner} (commit ${commit})`);
  const visible = await git.fields([
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    "--",
    inner || ".",
  ]);
  if (visible.length === 0) return undefined;
  return {
    problem: `the hidden folder ${inner} would be part of the start`,
    fix: `Move it out of the project, or add ${quoted(inner)} to .gitignore.`,
  };
}

/** Copies a hidden folder as it stands, unless the store, which agents read, holds one of its files under any name. */
export async function pinHidden(store: Store, folder: string, copy: string): Promise<Problem | undefined> {
  if (existsSync(copy)) return undefined;
  const draft = `${copy}.draft`;
  remove(draft);
  cpSync(folder, draft, { recursive: true, dereference: true, filter: (path) => !path.endsWith("/.git") });
  const files = (readdirSync(draft, { recursive: true }) as string[]).filter((name) => {
    const stats = statSync(join(draft, name));
    return stats.isFile() && stats.size >= SMALLEST_SECRET && !name.includes("\n");
  });
  const input = files.map((name) => `${join(draft, name)}\n`).join("");
  const blobs = await store.git.bytes(["hash-object", "--no-filters", "--stdin-paths"], { input });
  const found = (await store.git.text(["cat-file", "--batch-check"], { input: blobs })).split("\n");
  const known = files.find((_, index) => !found[index]?.endsWith(" missing"));
  if (known) return inHistory(join(folder, known));
  renameSync(draft, copy);
  return undefined;
}

function inHistory(what: string): Problem {
  return {
    problem: `git history holds ${what}, so an agent could read it`,
    fix: "Use hidden files that have never been committed.",
  };
}
