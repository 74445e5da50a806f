/** Snapshots and checkouts that are made without git must be those that git would make. */
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { clearInside, lookAt, removeInside } from "../../src/workspace/files.ts";
import { Git } from "../../src/workspace/git.ts";
import { Repository } from "../../src/workspace/repository.ts";
import { Store } from "../../src/workspace/store.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { project } from "../support/project.ts";

const WHO = { name: "Zoë <x>", email: "z@example.test" };

async function workshop(format: string) {
  const repo = project(null);
  rmSync(join(repo.dir, ".git"), { recursive: true });
  repo.git("init", "--quiet", `--object-format=${format}`);
  const commit = repo.commit({ "a.b": "1", "a/b": "2", "a-b/c/d": "3", "z/é": "4" });
  const store = new Store(join(repo.outside, "store.git"), WHO, repo.env);
  await store.create(new Repository(repo.dir, join(repo.dir, ".git"), repo.env), commit.length);
  await store.fetch(repo.dir, commit, repo.env);
  await store.git.bytes(["repack", "-adq"]);
  const [work, check] = ["work", "check"].map((name) => new Tree(join(repo.outside, name), store, []));
  for (const tree of [work, check]) await tree.moveTo(commit);
  /** What git itself makes of a tree's files, with an index of its own. */
  const byGit = async ({ path }: Tree) => {
    const git = store.git.with({ GIT_WORK_TREE: path, GIT_INDEX_FILE: join(repo.outside, "index") }, path);
    rmSync(join(repo.outside, "index"), { force: true });
    await git.bytes(["add", "--all"]);
    return git.text(["write-tree"]);
  };
  return { store, work, check, byGit, start: await store.snapshot(commit) };
}

const path = fc.array(fc.constantFrom("a", "a.b", "a-b", "a0", "b", "c", "z"), { minLength: 1, maxLength: 3 });
const kind = fc.constantFrom("write", "write", "write", "write", "chmod", "remove", "remove", "touch", "link");
const lap = fc.record({ edits: fc.array(fc.tuple(kind, path, fc.nat(9)), { maxLength: 4 }), kept: fc.nat(3) });

function edit(root: string, [how, names, digit]: [string, string[], number]) {
  const name = names.join("/");
  const isFile = lookAt(join(root, name))?.isFile();
  if (how === "write") writeFileSync(isFile ? join(root, name) : clearInside(root, name), `${digit}`);
  if (how === "link") symlinkSync("nowhere", clearInside(root, name));
  if (how === "remove") removeInside(root, name);
  if (how === "chmod" && isFile) chmodSync(join(root, name), digit % 2 ? 0o755 : 0o644);
  if (how === "touch" && isFile) writeFileSync(join(root, name), readFileSync(join(root, name)));
}

test.each([
  ["sha1", 60],
  ["sha256", 15],
])("with %s, any laps give git's own trees, changes, checkouts and indexes", async (format, numRuns) => {
  const { store, work, check, byGit, start } = await workshop(format);
  let best = start;
  for (const { edits, kept } of fc.sample(lap, { seed: 7, numRuns })) {
    await work.moveTo(best.commit);
    work.update({ dirty: true });
    for (const one of edits) edit(work.path, one);
    const { tree, changes } = await work.capture(best);
    expect([tree, changes]).toEqual([await byGit(work), await store.git.changes(best.tree, tree)]);
    const made = await store.step(best, tree, changes, "A lap");
    work.settle(made.commit, { dirty: false });
    await check.moveTo(made.commit);
    expect(await byGit(check)).toBe(tree);
    for (const { git } of [work, check])
      expect([await git.text(["diff-files"]), await git.text(["diff-index", "--cached", tree])]).toEqual(["", ""]);
    const [index, length] = [readFileSync(join(check.dir, "index")), tree.length / 2];
    expect(index.subarray(-length)).toEqual(createHash(format).update(index.subarray(0, -length)).digest());
    if (kept) best = made;
  }
  expect(await store.git.attempt(["fsck", "--strict", "--no-dangling"])).toMatchObject({ code: 0 });
  expect(await store.git.text(["log", "-1", "--format=%an %s", best.commit])).toBe("Zoë x A lap");
});

test("a small change starts git only to find it, and a name that git refuses is left to git", async () => {
  const { store, work, check, start } = await workshop("sha1");
  writeFileSync(join(work.path, "a/b"), "changed");
  const started = vi.spyOn(Git.prototype, "attempt");
  const { tree, changes } = await work.capture(start);
  const made = await store.step(start, tree, changes, "A lap");
  await check.moveTo(made.commit);
  expect(new Set(started.mock.calls.map(([[command]]) => command))).toEqual(
    new Set(["diff-files", "ls-files", "cat-file"]),
  );
  expect(readFileSync(join(check.path, "a/b"), "utf8")).toBe("changed");
  started.mockRestore();

  work.settle(made.commit, { dirty: false });
  mkdirSync(join(work.path, "a/.GIT"));
  writeFileSync(join(work.path, "a/.GIT/config"), "");
  expect((await work.capture(made)).changes).toEqual([]);
});
