/** Snapshots and checkouts that are made without git must be those that git would make. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { clearInside, lookAt, removeInside } from "../../src/git/files.ts";
import { Git } from "../../src/git/git.ts";
import { Repository } from "../../src/git/repository.ts";
import { findChanges } from "../../src/git/small-change/find-changes.ts";
import { Store } from "../../src/git/store.ts";
import { Transfer } from "../../src/git/transfer.ts";
import { Tree } from "../../src/git/tree.ts";
import type { Snapshot } from "../../src/sdk/nouns.ts";
import { project } from "../support/project.ts";

const WHO = { name: "Zoë <x>", email: "z@example.test" };

async function workshop(format: string) {
  const repo = project(null);
  rmSync(join(repo.dir, ".git"), { recursive: true });
  repo.git("init", "--quiet", `--object-format=${format}`);
  const commit = repo.commit({ "a.b": "1", "a/b": "2", "a-b/c/d": "3", "z/é": "4" });
  const store = new Store(join(repo.outside, "store.git"), WHO, repo.env);
  const repository = new Repository(repo.dir, join(repo.dir, ".git"), repo.env);
  await store.create(repository, commit.length);
  await store.fetch(join(repo.dir, ".git"), commit);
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
  const delivery = new Transfer(store, repository, false);
  repo.git("branch", "run", commit);
  /** Takes the work tree's files as a snapshot. */
  const lapFrom = async (from: Snapshot) => {
    const captured = await work.capture(from);
    const made = await store.step(from, captured, "A lap");
    work.settle(made.commit, { dirty: false });
    return { ...captured, made };
  };
  return { repo, store, delivery, work, check, byGit, lapFrom, start: await store.snapshot(commit) };
}

/** A lap has been made, which leaves the index newer than the other files, and the next lap's edit is in the tree. */
async function midRun() {
  const shop = await workshop("sha1");
  await setTimeout(20);
  writeFileSync(join(shop.work.path, "a/b"), "first");
  const before = (await shop.lapFrom(shop.start)).made;
  writeFileSync(join(shop.work.path, "a/b"), "second");
  return { ...shop, before };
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
])("with %s, any laps give git's own trees, changes, checkouts, indexes and branch", async (format, numRuns) => {
  const { repo, store, delivery, work, check, byGit, lapFrom, start } = await workshop(format);
  let best = start;
  const tips = [start.commit];
  for (const { edits, kept } of fc.sample(lap, { seed: 7, numRuns })) {
    await work.moveTo(best.commit);
    work.update({ dirty: true });
    for (const one of edits) edit(work.path, one);
    const { tree, changes, made } = await lapFrom(best);
    expect([tree, changes]).toEqual([await byGit(work), await store.git.changes(best.tree, tree)]);
    await check.moveTo(made.commit);
    expect(await byGit(check)).toBe(tree);
    for (const { git } of [work, check])
      expect([await git.text(["diff-files"]), await git.text(["diff-index", "--cached", tree])]).toEqual(["", ""]);
    const [index, length] = [readFileSync(join(check.dir, "index")), tree.length / 2];
    expect(index.subarray(-length)).toEqual(createHash(format).update(index.subarray(0, -length)).digest());
    if (!kept) continue;
    expect(await delivery.moveBranch("run", made.commit, best.commit)).toBeUndefined();
    tips.unshift(made.commit);
    best = made;
  }
  expect(repo.git("reflog", "--format=%H", "run").split("\n")).toEqual(tips);
  expect([repo.git("fsck", "--strict", "--no-dangling"), repo.git("rev-parse", "run")]).toEqual(["", best.commit]);
  expect(await store.git.attempt(["fsck", "--strict", "--no-dangling"])).toMatchObject({ code: 0 });
  expect(await store.git.text(["log", "-1", "--format=%an %s", best.commit])).toBe("Zoë x A lap");
});

test("an edit in a small tree starts no git, a new name only to find it, and a name that git refuses is left to git", async () => {
  const { work, check, lapFrom, start } = await workshop("sha1");
  let best = start;
  const started = vi.spyOn(Git.prototype, "attempt");
  onTestFinished(() => started.mockRestore());
  const gitsFor = async (name: string, content: string) => {
    started.mockClear();
    writeFileSync(clearInside(work.path, name), content);
    const { made } = await lapFrom(best);
    await check.moveTo(made.commit);
    best = made;
    return started.mock.calls.map(([[command]]) => command);
  };
  // The first laps read what is packed, and leave the index older than every file.
  await setTimeout(20);
  for (const content of ["first", "second"]) await gitsFor("a/b", content);
  mkdirSync(join(work.path, "a/node_modules"));
  expect(await gitsFor("a/b", "third")).toEqual([]);
  expect(await gitsFor("a/new", "fourth")).toEqual(["diff-files", "ls-files"]);
  expect(["a/b", "a/new"].map((name) => readFileSync(join(check.path, name), "utf8"))).toEqual(["third", "fourth"]);

  writeFileSync(clearInside(work.path, "a/.GIT/config"), "");
  expect((await work.capture(best)).changes).toEqual([]);
});

test("git searches for new files again only after a folder or an ignore file has changed", async () => {
  const { work, byGit, lapFrom, start } = await workshop("sha1");
  const started = vi.spyOn(Git.prototype, "attempt");
  onTestFinished(() => started.mockRestore());
  let best = start;
  const isSearchedAfter = async (script: string) => {
    await setTimeout(12);
    execFileSync("sh", ["-ec", `echo lap >> a/b; ${script}`], { cwd: work.path });
    await setTimeout(12);
    started.mockClear();
    best = (await lapFrom(best)).made;
    const isSearched = started.mock.calls.some(([[command]]) => command === "ls-files");
    expect(best.tree, script).toBe(await byGit(work));
    return isSearched;
  };
  const untilQuiet = async () => {
    for (const _ of [1, 2]) await isSearchedAfter("");
    expect(await isSearchedAfter("")).toBe(false);
  };
  await isSearchedAfter(
    "mkdir -p empty/inner logs; printf '*.log\\n*.tmp\\n' > .gitignore; touch x.log y.tmp logs/1.log",
  );
  for (const script of [
    "touch empty/inner/new",
    "touch logs/kept",
    "echo '*.log' > .gitignore",
    "touch -r a-b/c when.log; touch a-b/c/new; touch -r when.log a-b/c",
    "echo '!1.log' > logs/.gitignore",
    "rm -r z; mkdir -p z/y",
    "touch z/y/x",
    "mkdir -p v1/x v2/x/sub; touch v1/x v2/x",
    "rm -r v1; mv v2 v1",
    "touch v1/x/sub/new",
    "touch 'a/[b]*' :top v1/é; ln -s ../z a/link",
    "mv a/link a/renamed; mkdir a/link; touch a/link/inside",
    "git init -q v1/nested; touch v1/nested/file",
    "mkdir -p cache/deep; echo cache/ > v1/.gitignore; mv cache v1",
    "touch v1/cache/deep/ignored v1/seen",
  ]) {
    await untilQuiet();
    expect(await isSearchedAfter(script), script).toBe(true);
  }
});

test("git searches for ignored files only after one may have been written", async () => {
  const { work, lapFrom, start } = await workshop("sha1");
  const started = vi.spyOn(Git.prototype, "attempt");
  onTestFinished(() => started.mockRestore());
  let best = start;
  const ignoredAfter = async (script: string) => {
    await setTimeout(12);
    execFileSync("sh", ["-ec", `echo lap >> a/b; ${script}`], { cwd: work.path });
    await setTimeout(12);
    await work.capture(best).then(() => started.mockClear());
    const ignored = (await work.newlyIgnored()).map(({ path }) => path);
    const isSearched = started.mock.calls.length > 0;
    best = (await lapFrom(best)).made;
    return isSearched ? ignored : "no search";
  };
  await ignoredAfter("printf '*.log\\nout/\\n' > .gitignore");
  for (const [script, ignored] of [
    ["touch a/1.log", ["a/1.log"]],
    ["echo more >> a/1.log", ["a/1.log"]],
    ["touch a/new", "no search"],
    ["mkdir -p z/out/deep; touch z/out/deep/file", ["z/out/"]],
    ["echo more >> z/out/deep/file", ["z/out/"]],
    ["mv a/new a/moved.log", ["a/moved.log"]],
    ["mkdir a/pack; touch a/pack/inner", "no search"],
    ["mv a/pack a/out", ["a/out/"]],
    ["mkdir logs; touch logs/1.log", ["logs/", "logs/1.log"]],
    ["touch logs/kept", []],
    ["touch a/newer a/2.log", ["a/2.log"]],
    ["echo '*.tmp' > a-b/.gitignore; touch a-b/c/1.tmp", ["a-b/c/1.tmp"]],
  ]) {
    await ignoredAfter("");
    expect(await ignoredAfter(""), `before ${script}`).toBe("no search");
    expect(await ignoredAfter(script), script).toEqual(ignored);
  }
});

test("a kill while the index was being replaced leaves nothing in the next lap's way", async () => {
  const { work, check, byGit, lapFrom, before } = await midRun();
  await check.moveTo(before.commit);
  for (const { dir } of [work, check]) {
    writeFileSync(join(dir, "index.draft"), Buffer.alloc(10_000, "half"));
    linkSync(join(dir, "index"), join(dir, "index.old"));
  }
  writeFileSync(join(work.path, "a/new"), "");
  const { made } = await lapFrom(before);
  await check.moveTo(made.commit);
  expect(made.tree).toBe(await byGit(work));
  for (const { git } of [work, check]) expect(await git.text(["write-tree"])).toBe(made.tree);
  expect([work, check].filter(({ dir }) => lookAt(join(dir, "index.old")))).toEqual([]);
});

test("what is added deep in a tagged cache stays out, when only its own folder is searched", async () => {
  const { work, lapFrom, start } = await workshop("sha1");
  let best = start;
  for (const script of [
    "mkdir -p a/out/deep; touch a/out/CACHEDIR.TAG; echo 1 >> a/b",
    "echo 2 >> a/b",
    "echo 3 >> a/b",
  ]) {
    execFileSync("sh", ["-ec", script], { cwd: work.path });
    await setTimeout(12);
    best = (await lapFrom(best)).made;
  }
  for (const path of ["a/out/deep/object", "z/kept"]) writeFileSync(clearInside(work.path, path), "");
  expect((await work.capture(best)).changes.map(({ path }) => path)).toEqual(["z/kept"]);
});

test("an edit that keeps a file's size and puts its time back is still found", async () => {
  const { work, lapFrom, start } = await workshop("sha1");
  const file = join(work.path, "a/b");
  utimesSync(file, 1000, 1000);
  await setTimeout(20);
  const { made } = await lapFrom(start);
  writeFileSync(file, "9");
  utimesSync(file, 1000, 1000);
  expect((await work.capture(made)).changes).toMatchObject([{ path: "a/b" }]);
});

test("a file that is no older than the index is not taken on trust", async () => {
  const { store, work } = await workshop("sha1");
  const index = join(work.dir, "index");
  const doubted = (age: number) => {
    utimesSync(index, age, age);
    return findChanges({ store, path: work.path, index }, 40, () => false).present.length;
  };
  expect([doubted(Date.now() / 1000 + 10), doubted(1000)]).toEqual([0, 4]);
});

test("a snapshot whose parent was never sent arrives whole", async () => {
  const { repo, store, delivery, work, start } = await workshop("sha1");
  let made = start;
  for (const name of ["a.b", "a/b"]) {
    await setTimeout(20);
    writeFileSync(join(work.path, name), "changed");
    made = await store.step(made, await work.capture(made), "A session");
    work.settle(made.commit, { dirty: false });
  }
  await delivery.send(made.commit);
  expect(repo.git("show", `${made.commit}~:a.b`)).toBe("changed");
});

test("the branch waits for another program's lock, moves when packed, and never moves from a commit of the user's", async () => {
  const { repo, delivery, lapFrom, start, before } = await midRun();
  const { commit } = (await lapFrom(before)).made;
  const lock = join(repo.dir, ".git/refs/heads/run.lock");
  const move = async (to: string) => [
    (await delivery.moveBranch("run", to, start.commit))?.problem,
    repo.git("rev-parse", "run"),
  ];
  writeFileSync(lock, "");
  expect([await move(before.commit), existsSync(lock)]).toEqual([["git cannot move run", start.commit], true]);
  rmSync(lock);
  repo.git("pack-refs", "--all");
  expect(await move(before.commit)).toEqual([undefined, before.commit]);
  // A crash kept that move from the journal.
  expect(await move(commit)).toEqual([undefined, commit]);
  const theirs = repo.commit({ more: "" });
  repo.git("branch", "--force", "run", theirs);
  expect(await move(before.commit)).toEqual(["run was moved by someone else", theirs]);
});

test("a shared repository gets its objects and its branch with the permissions that it asks for", async () => {
  const { repo, store, delivery, work, start, before } = await midRun();
  const folder = join(repo.dir, ".git/objects/pack");
  const earlier = readdirSync(folder);
  repo.git("config", "core.sharedRepository", "0660");
  const { commit } = await store.step(before, await work.capture(before), "A lap");
  await delivery.moveBranch("run", commit, start.commit);
  const pack = readdirSync(folder).find((name) => name.endsWith(".pack") && !earlier.includes(name));
  const paths = [join(folder, pack), join(repo.dir, ".git/refs/heads/run")];
  expect(paths.map((path) => lookAt(path).mode & 0o777)).toEqual([0o440, 0o660]);
});

test("whatever a process does to its .git is gone for the next, and leads no write elsewhere", async () => {
  const { repo, work } = await workshop("sha1");
  const [dir, victim] = [join(work.path, ".git"), join(repo.outside, "victim")];
  const sh = (script: string) => execFileSync("sh", ["-ec", script], { cwd: dir, env: repo.env, encoding: "utf8" });
  const contents = () =>
    ["", ...readdirSync(dir, { recursive: true }).sort()].map((name) => {
      const stats = lookAt(join(dir, name));
      return [name, stats.mode, stats.isFile() && readFileSync(join(dir, name), "latin1")];
    });
  writeFileSync(victim, `${"v".repeat(40)}\n`);
  work.plantGit("/objects");
  const planted = contents();
  for (const script of [
    "mkdir hooks; touch hooks/pre-commit",
    "touch refs/heads/other",
    "tr a A < config > edited; mv edited config",
    "rm info/exclude",
    "echo longer >> index; tr 0-9 a < refs/heads/work > tip; mv tip refs/heads/work",
    "chmod 400 index",
    `ln -f ${victim} index`,
    `ln -f ${victim} refs/heads/work`,
    `ln -sf ${victim} index`,
    `mv refs ${repo.outside}/refs; ln -s ${repo.outside}/refs refs`,
  ]) {
    sh(script);
    work.plantGit("/objects");
    expect(contents(), script).toEqual(planted);
  }
  expect(readFileSync(victim, "utf8")).toBe(`${"v".repeat(40)}\n`);
});

test("the store reads a commit's file once, and a ref's file each time", async () => {
  const {
    store,
    start: { commit },
  } = await workshop("sha1");
  await store.git.bytes(["update-ref", "refs/heads/tip", commit]);
  const runs = vi.spyOn(store.git, "bytes");
  for (const name of [commit, commit, "tip", "tip"]) expect(`${await store.read(name, "a.b")}`).toBe("1");
  expect(runs).toHaveBeenCalledTimes(3);
});
