import { Home } from "../engine/home.ts";
import { followRun, runsIn } from "../engine/moved-project.ts";
import { StoredRun } from "../engine/stored-run.ts";
import { Repository } from "../git/repository.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { inert } from "../sdk/words.ts";
import { print } from "./terminal.ts";

export async function repositoryHere(): Promise<Repository> {
  const repository = await Repository.find(process.cwd(), process.env);
  if ("problem" in repository) throw UsageError.of(repository);
  return repository;
}

/** The named run, or this repository's latest. A branch's name will do for its run's. */
export async function findRun(name?: string): Promise<StoredRun> {
  const home = new Home(process.env);
  const found = name?.replace(/^pawl\//, "") ?? (await runsIn(home, await repositoryHere())).at(-1);
  if (found === undefined)
    throw new UsageError('this repository has no run yet. Start one: pawl "GOAL" --check "COMMAND"');
  return openRun(home, found);
}

/** A run as it stands now, or with a word on why it may not be up to date. */
export async function openRun(home: Home, name: string): Promise<StoredRun> {
  await followRun(home, name, () => Repository.find(process.cwd(), process.env));
  const run = new StoredRun(home, name);
  await run.sync();
  if (run.trouble) print(inert(`pawl: ${run.trouble}`), process.stderr);
  return run;
}

/** For commands whose words may come with or without a run's name: the run, and the other words. */
export async function findRunAmong(words: string[], name?: string): Promise<[StoredRun, string[]]> {
  const home = new Home(process.env);
  const index = name === undefined ? words.findIndex((word) => home.has(word)) : -1;
  return [await findRun(name ?? words[index]), words.filter((_, at) => at !== index)];
}
