/** The checks for a goal that came with none. They are found in the project, as `pawl init` finds them. */
import { survey } from "../config/init/survey.ts";
import { type Invocation, specOf } from "../config/spec.ts";
import type { Repository } from "../git/repository.ts";
import { inScratchRun, judgeAsItIs } from "../runs/scratch.ts";
import type { RunSpec } from "../runs/spec.ts";
import type { Verdict } from "../sdk/nouns.ts";
import { inert } from "../sdk/words.ts";
import { Cancelled } from "./questions.ts";
import { interruption, print } from "./terminal.ts";

type Given = Pick<Invocation, "file" | "flags">;
type Found = { check: string[]; setup?: string };

/** For the commands that only judge, and so need no goal. */
export function specToJudge(file: Given["file"], flags: Given["flags"]): Promise<RunSpec> {
  const findChecks: Invocation["findChecks"] = (repository, dir) => foundChecks(repository, dir, { file, flags });
  return specOf({ cwd: process.cwd(), env: process.env, file, flags, goalOptional: true, findChecks });
}

/** A check beside the tests is taken only if it passes today. Otherwise the run would first have to mend that. */
export async function foundChecks(repository: Repository, dir: string, given: Given): Promise<Found | undefined> {
  const { tests, types, lint, fault, setupIfMissing, ...suggested } = await survey(repository, dir, given.flags.setup);
  if (fault) say(`pawl: ${fault}`);
  if (!tests) return undefined;
  const all = [tests, ...[types, lint].flatMap((other) => other ?? [])];
  let setup = given.flags.setup ?? suggested.setup;
  const fallback = setup === undefined ? setupIfMissing : undefined;
  let verdicts: Verdict[] = [];
  if (all.length > 1 || fallback) {
    say(`No check was given, so pawl is trying the project's own: ${all.join(", ")}`);
    verdicts = await tried(given, { check: all, setup });
  }
  if (fallback && verdicts[0]?.status === "error") {
    setup = fallback;
    verdicts = await tried(given, { check: all, setup });
  }
  const check = all.filter((_, at) => at === 0 || verdicts[at]?.status === "pass");
  for (const command of all)
    say(check.includes(command) ? `found     ${command}` : `left out  ${command}, which does not pass today`);
  return { check, setup };
}

async function tried({ file, flags }: Given, found: Found): Promise<Verdict[]> {
  const signal = interruption();
  const spec = await specOf({
    cwd: process.cwd(),
    env: process.env,
    file,
    flags: { ...flags, ...found },
    goalOptional: true,
  });
  const { verdicts } = await inScratchRun(spec, signal, judgeAsItIs).catch((error) => {
    throw signal.aborted ? new Cancelled("cancelled") : error;
  });
  return verdicts;
}

function say(text: string): void {
  print(inert(text), process.stderr);
}
