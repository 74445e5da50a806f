import { specForPullRequest } from "../config/issue.ts";
import type { Invocation } from "../config/spec.ts";
import { createRun } from "../runs/create.ts";
import { diskCap } from "../runs/disk/cap.ts";
import { count, inert, listed, oneLine } from "../sdk/words.ts";
import { limitHeapGrowth } from "./heap.ts";
import { launch, type RunOptions } from "./launch.ts";
import { Cancelled, questions } from "./questions.ts";
import { interruption, isInteractive, print } from "./terminal.ts";

export async function run(
  file: string | undefined,
  options: RunOptions & { dryRun?: boolean; issue?: string },
): Promise<number> {
  const { env } = process;
  // A mistyped cap is refused before there is a run.
  diskCap(env);
  // Trying the project's checks takes some goal, and an issue has not been read by then.
  const flags = { ...options, goal: options.goal ?? options.issue };
  const findChecks: Invocation["findChecks"] = async (repository, dir) =>
    (await import("./found-checks.ts")).foundChecks(repository, dir, { file, flags });
  const spec = await specForPullRequest({ cwd: process.cwd(), env, file, flags: options, findChecks }, options);
  if (spec.leftOut?.length)
    print(
      `Leaving out ${count(spec.leftOut.length, "item")} of the task file. \`pawl plan\` says which, and why.`,
      process.stderr,
    );
  if (spec.ofAnotherGoal) {
    print(inert(`${spec.ofAnotherGoal} If that job is done, delete the file.`), process.stderr);
    if (isInteractive() && !options.dryRun && !(await isMeant())) throw new Cancelled("cancelled");
  }
  if (options.dryRun) return (await import("./dry-run.ts")).dryRun(spec, options);
  // In a large repository, most of the growth would come as the run is made.
  limitHeapGrowth();
  if (!isInteractive()) return launch(await createRun(spec, { env }), options);
  const signal = interruption();
  const onRunning = (command: string): void => print(inert(`Running ${oneLine(command, 100)}...`), process.stderr);
  const created = await createRun(spec, {
    env,
    isCheck: askIsCheck,
    failures: { signal, onRunning, areTheGoal },
  }).catch((error) => {
    throw signal.aborted ? new Cancelled("cancelled") : error;
  });
  return launch(created, options);
}

async function isMeant(): Promise<boolean> {
  return (await questions({ silent: false })).confirm("Go on with it?", true, { seconds: 20 });
}

async function askIsCheck(path: string): Promise<boolean> {
  const ask = await questions({ silent: false });
  return !(await ask.confirm(`Both the goal and a check name ${path}. May the agent edit it?`, false));
}

async function areTheGoal(names: string[], failing: number): Promise<boolean> {
  const ask = await questions({ silent: false });
  const shown = listed(
    names.map((name) => oneLine(name, 60)),
    3,
    failing,
  );
  const [fail, them] = failing === 1 ? ["fails", "it"] : ["fail", "them"];
  const question = `${count(failing, "test")} ${fail} already: ${shown}. Is making ${them} pass the goal?`;
  // A run that was started in a terminal and left alone must not wait all night.
  return ask.confirm(question, true, { seconds: 20 });
}
