import type { Flags } from "../config/flags.ts";
import { specOf } from "../config/spec.ts";
import { judgeFree } from "../engine/aside.ts";
import { Narrator } from "../view/narrator.ts";
import { RunState } from "../view/state.ts";
import { EXIT_CODES } from "../view/status.ts";
import { evaluate, truthIn } from "../workflow/condition.ts";
import { type LoopOptions, planOf } from "../workflow/loop-plan.ts";
import { inScratchRun } from "./scratch.ts";
import { painter, print, printJson } from "./terminal.ts";

/** Exits 0 if `done` holds on the files as they are, 1 if it does not, and as `blocked` if a check cannot rule. */
export async function check(file: string | undefined, options: Flags & { json?: boolean }): Promise<number> {
  const { env } = process;
  const spec = await specOf({ cwd: process.cwd(), env, file, flags: options, goalOptional: true });
  const { checks: whole, unitChecks = [] } = spec.declared;
  const own = unitChecks.map(({ check }) => check);
  const checks = [...whole, ...own];
  return inScratchRun(spec, async (step, run) => {
    const { start } = run.started;
    const verdicts = await judgeFree(step, checks, start, start);
    const wanted =
      whole.length > 0 || own.length === 0
        ? [planOf({ ...(spec.args as LoopOptions | undefined), checks: whole }).done]
        : [];
    const done = { all: [...wanted, ...own.map(({ name }) => name)] };
    const rubrics = checks.filter(({ rubric }) => rubric).map(({ name }) => name);
    const met = evaluate(done, (name) => truthIn(verdicts, name));
    const code = verdicts.some(({ status }) => status === "error") ? EXIT_CODES.blocked : met === false ? 1 : 0;
    if (options.json) printJson({ done: met ?? null, verdicts, notJudged: rubrics });
    else {
      const narrator = new Narrator(new RunState(run.started), painter(process.stdout));
      const unmet = verdicts.filter(({ status }) => status === "fail" || status === "error");
      print([
        ...unmet.flatMap(({ check, reason, evidence }) => [
          narrator.row(check, [reason, evidence].join("\n").trim()),
          "",
        ]),
        ...narrator.verdicts("checks", verdicts),
        ...rubrics.map((name) => narrator.row("", `${name}  not judged: a rubric needs an agent`)),
      ]);
    }
    return code;
  });
}
