/** Random results, merged into random checkouts by real git. Either the merge is right, or nothing has changed. */
import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planMerge } from "../../src/delivery/plan-merge.ts";
import { Merger } from "../../src/delivery/whole-merge.ts";
import { Repository } from "../../src/git/repository.ts";
import { type Project, project } from "../support/project.ts";

const IDENTITY = { name: "pawl", email: "pawl@localhost" };
const TEXT = "1\n2\n3\n4\n5\n6\n7\n";
const START = { a: TEXT, b: TEXT, "dir/c": TEXT };
const tracked = fc.constantFrom(...Object.keys(START));
const fresh = fc.constantFrom("data", "data/x", "data/deep/y", "dir/new", "other");

const USER = fc.oneof(
  fc.tuple(fc.constantFrom("ignore", "ignore", "ignore a link", "leave untracked"), fresh),
  fc.tuple(fc.constantFrom("edit", "stage", "assume-unchanged", "skip-worktree"), tracked),
);
const RUN = fc.oneof(
  fc.tuple(fc.constant("add"), fc.oneof(fresh, fc.constant("dir"))),
  fc.tuple(fc.constantFrom("edit", "edit", "delete"), tracked),
);

/** Makes room for a file, as an agent or a person may. */
function place(root: string, path: string): string {
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    const parent =
      dirname(folder) === "." || lstatSync(join(root, dirname(folder)), { throwIfNoEntry: false })?.isDirectory();
    if (parent && lstatSync(join(root, folder), { throwIfNoEntry: false })?.isDirectory() === false)
      rmSync(join(root, folder));
  }
  mkdirSync(dirname(join(root, path)), { recursive: true });
  rmSync(join(root, path), { recursive: true, force: true });
  return join(root, path);
}

function filesIn(root: string, folder = ""): Record<string, string> {
  const entries = readdirSync(join(root, folder), { withFileTypes: true }).filter(({ name }) => name !== ".git");
  return Object.assign(
    {},
    ...entries.map((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesIn(root, path);
      return {
        [path]: entry.isSymbolicLink() ? readlinkSync(join(root, path)) : readFileSync(join(root, path), "utf8"),
      };
    }),
  );
}

/** The run edits the last line, and the user the first. */
function resultOf(repo: Project, steps: [string, string][]): { commit: string; files: Record<string, string> } {
  repo.git("switch", "--quiet", "-c", "result");
  for (const [how, path] of steps) {
    if (how === "delete") rmSync(place(repo.dir, path), { force: true });
    else writeFileSync(place(repo.dir, path), how === "add" ? "the run's\n" : TEXT.replace("7", "the run's"));
  }
  repo.git("add", "--all");
  repo.git("commit", "--quiet", "--allow-empty", "-m", "Work");
  const result = { commit: repo.git("rev-parse", "HEAD"), files: filesIn(repo.dir) };
  repo.git("switch", "--quiet", "main");
  return result;
}

function work(repo: Project, [how, path]: [string, string]): void {
  if (how === "ignore a link") symlinkSync("the user's", place(repo.dir, path));
  else writeFileSync(place(repo.dir, path), path in START ? TEXT.replace("1", "the user's") : "the user's\n");
  if (how.startsWith("ignore")) appendFileSync(join(repo.dir, ".git/info/exclude"), `/${path}\n`);
  if (how === "stage") repo.git("update-index", path);
  if (how.includes("-")) repo.git("update-index", `--${how}`, path);
}

const cases = fc.sample(
  fc.tuple(fc.array(RUN, { minLength: 1, maxLength: 3 }), fc.array(USER, { minLength: 1, maxLength: 3 })),
  {
    seed: 15,
    numRuns: 60,
  },
);

test.for(cases)("the run does %j, and the user %j", async ([ofRun, ofUser]) => {
  const repo = project(START);
  repo.write({ ".git/info/exclude": "" });
  const base = repo.git("rev-parse", "HEAD");
  const result = resultOf(repo, ofRun);
  for (const step of ofUser) work(repo, step);
  const look = () => ({
    files: filesIn(repo.dir),
    head: repo.git("rev-parse", "HEAD"),
    flags: repo
      .git("ls-files", "-v")
      .split("\n")
      .filter((line) => !line.startsWith("H")),
  });
  const before = look();

  const repository = new Repository(repo.dir, join(repo.dir, ".git"), repo.env);
  const plan = await planMerge(repository, IDENTITY, await repository.capture(IDENTITY), {
    base,
    ...result,
    message: "Merge",
  });
  if (plan.outcome !== "ready") {
    const overlap = ofRun.some(([, path]) =>
      ofUser.some(([, other]) => `${path}/`.startsWith(`${other}/`) || other.startsWith(`${path}/`)),
    );
    const touchesFolder = ofRun.some(([how, path]) => path === "dir" || (how === "delete" && path === "dir/c"));
    expect(plan.outcome === "nothing" || overlap || touchesFolder).toBe(true);
    return expect(look()).toEqual(before);
  }
  await (await Merger.of(repository, repo.home)).apply(await plan.merge());
  const expected = { ...result.files };
  for (const [path, text] of Object.entries(before.files).filter(([, content]) => content.includes("the user's")))
    expected[path] = path in START ? expected[path]?.replace("1", "the user's") : text;
  expect(look()).toMatchObject({ flags: before.flags });
  expect(filesIn(repo.dir)).toEqual(expected);
  expect(repo.git("rev-parse", "HEAD^{tree}")).toBe(repo.git("rev-parse", `${result.commit}^{tree}`));
});

test.for([["A"], ["DIR"], ["B/x"]])(
  "where git says that the disk ignores case, a new %s is refused",
  async ([path]) => {
    const repo = project(START);
    const base = repo.git("rev-parse", "HEAD");
    const { commit } = resultOf(repo, [["add", path]]);
    repo.git("config", "core.ignoreCase", "true");
    const repository = new Repository(repo.dir, join(repo.dir, ".git"), repo.env);
    const plan = await planMerge(repository, IDENTITY, await repository.capture(IDENTITY), {
      base,
      commit,
      message: "Merge",
    });
    expect(plan).toEqual({ outcome: "conflict", paths: [path], inTheWay: true });
  },
);
