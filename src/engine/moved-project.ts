/** A project is known by its path. When its folder has been renamed or moved, its runs are found by their branches. */
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { remove, writeWhole } from "../git/files.ts";
import { Git } from "../git/git.ts";
import type { Origin } from "../git/origin.ts";
import type { Repository } from "../git/repository.ts";
import type { Started } from "../journal/events.ts";
import { Journal } from "../journal/journal.ts";
import { within } from "../sandbox/paths.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import type { Home } from "./home.ts";

type Place = Pick<Origin, "root" | "commonDir" | "file">;

export function projectGone({ run, origin }: Started): Problem | undefined {
  if (existsSync(origin.root)) return undefined;
  return {
    problem: `the project of ${run} is no longer at ${origin.root}`,
    fix: `If it was moved or renamed, go to it and repeat the command, or go on with: pawl resume ${run}`,
  };
}

/** This repository's runs, oldest first, wherever it was when they began. */
export async function runsIn(home: Home, repository: Repository): Promise<string[]> {
  await followMove(home, repository);
  return home.runsOf(repository.commonDir);
}

/** A run whose own worktree has gone goes on in this one, if it is of the same repository. */
export async function followRun(home: Home, run: string, here: () => Promise<Repository | Problem>): Promise<void> {
  const { root } = (home.has(run) && placeOf(home, run)) || {};
  const repository = root === undefined || existsSync(root) ? undefined : await here();
  if (repository && !("problem" in repository) && (await runsIn(home, repository)).includes(run))
    move(home, run, repository);
}

/** Takes over the runs that this repository had at an earlier path. A copy of it takes none. */
export async function followMove(home: Home, repository: Repository): Promise<void> {
  if (home.runsOf(repository.commonDir).length > 0) return;
  const branches = await repository.git.text(["for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/pawl"]);
  for (const run of branches.split("\n").filter((name) => home.has(name))) {
    const old = placeOf(home, run);
    if (!old || !(await repository.resolve(`${old.start}^{commit}`)) || (await holdsBranch(old, run, repository.env)))
      continue;
    for (const other of home.runsOf(old.commonDir)) move(home, other, repository);
    moveProject(home.places("", old.commonDir).project, home.places("", repository.commonDir).project);
    return;
  }
}

async function holdsBranch({ commonDir }: Place, run: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const git = new Git("/", { ...env, GIT_DIR: commonDir });
  return (await git.maybe(["rev-parse", "--verify", "--quiet", `refs/heads/pawl/${run}`])) !== undefined;
}

/** A run whose journal cannot be read says so when it is opened. */
function placeOf(home: Home, run: string): (Place & { start: string }) | undefined {
  try {
    const journal = Journal.open(home.runDir(run));
    const { origin, delivered } = journal.started;
    journal.close();
    return { ...origin, start: delivered };
  } catch {
    return undefined;
  }
}

function move(home: Home, run: string, { root, commonDir }: Repository): void {
  const old = placeOf(home, run);
  if (!old) return;
  const [from, to] = [dirname(old.commonDir), dirname(commonDir)];
  const along = (path: string, was: string, is: string): string =>
    within(path, was) ? join(is, relative(was, path)) : path;
  const moved = [along(old.root, from, to)].find((path) => existsSync(path)) ?? root;
  Journal.relocate(home.runDir(run), { root: moved, commonDir, file: old.file && along(old.file, old.root, moved) });
}

/** The list of runs goes last, so that an interrupted move is taken up again. */
function moveProject(from: string, to: string): void {
  if (from === to || !existsSync(from)) return;
  mkdirSync(to, { recursive: true });
  for (const name of readdirSync(from).filter((one) => one !== "runs" && !existsSync(join(to, one))))
    renameSync(join(from, name), join(to, name));
  writeWhole(join(to, "runs"), readFileSync(join(from, "runs")));
  remove(from);
}
