import type { Flags } from "../config/flags.ts";
import { judgeAsItIs } from "../runs/scratch.ts";
import { everyCheck } from "../sdk/protocol.ts";
import { EventFormatter } from "../ui/view/event-formatter.ts";
import { RunState } from "../ui/view/state.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import { specToJudge } from "./found-checks.ts";
import { inScratchCommand } from "./scratch.ts";
import { painter, print, printJson } from "./terminal.ts";

const END_IS_UNKNOWN = "only a run can show which checks this workflow needs, so all of them count here";

/** Exits 0 if `done` holds on the files as they are, 1 if it does not, and as `blocked` if a check cannot run. */
export async function check(file: string | undefined, options: Flags & { json?: boolean }): Promise<number> {
  const spec = await specToJudge(file, options);
  const rubrics = everyCheck(spec.declared).flatMap(({ name, rubric }) => (rubric ? [name] : []));
  return inScratchCommand(spec, async (step, run) => {
    const { verdicts, done: met } = await judgeAsItIs(step);
    const code = verdicts.some(({ status }) => status === "error") ? EXIT_CODES.blocked : met === false ? 1 : 0;
    if (options.json) printJson({ done: met ?? null, verdicts, notJudged: rubrics });
    else {
      const narrator = new EventFormatter(new RunState(run.started), painter(process.stdout));
      const unmet = verdicts.filter(({ status }) => status === "fail" || status === "error");
      print([
        ...unmet.flatMap(({ check, reason, evidence }) => [
          narrator.row(check, [reason, evidence].join("\n").trim()),
          "",
        ]),
        ...narrator.verdicts("checks", verdicts),
        ...(met === false && run.started.declared.endIsUnknown ? [narrator.row("", END_IS_UNKNOWN)] : []),
        ...rubrics.map((name) => narrator.row("", `${name}  not judged: a rubric needs an agent`)),
      ]);
    }
    return code;
  });
}
