import type { Flags } from "../config/flags.ts";
import { judgeByCommands } from "../engine/outside-workflow.ts";
import { type Finding, tryShortcuts } from "../judge/audit/audit.ts";
import { SHORTCUTS } from "../judge/audit/shortcuts.ts";
import { auditTarget } from "../runs/scratch.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { count, inert } from "../sdk/words.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import type { Paint, Tone } from "../ui/view/tones.ts";
import { type LoopOptions, planOf } from "../workflows/loop/plan.ts";
import { specToJudge } from "./found-checks.ts";
import { inScratchCommand } from "./scratch.ts";
import { painter, print, printJson } from "./terminal.ts";

const OUTCOMES: Record<Finding["outcome"], [word: string, tone: Tone]> = {
  stopped: ["stopped", "good"],
  through: ["NOT STOPPED", "bad"],
  unknown: ["cannot tell", "warn"],
  not_applicable: ["not tried", "dim"],
};
const WIDTHS = { shortcut: Math.max(...SHORTCUTS.map(({ name }) => name.length)), outcome: 11 };

/** Exits 0 if no shortcut got through, 1 if one did, and as `blocked` if a check cannot run. */
export async function audit(file: string | undefined, options: Flags & { json?: boolean }): Promise<number> {
  const spec = await specToJudge(file, options);
  const { checks } = spec.declared;
  if (!checks.some(({ run }) => run))
    throw new UsageError('there is no command to audit. Give one, as in --check "npm test".');
  return inScratchCommand(spec, async (step, run) => {
    const before = await judgeByCommands(step, checks, run.started.start, run.started.start);
    const broken = before.find(({ status }) => status === "error");
    if (broken) {
      print(inert(`pawl: ${broken.check} could not run: ${broken.reason}`), process.stderr);
      return EXIT_CODES.blocked;
    }
    const { rules } = planOf({ ...(spec.args as LoopOptions | undefined), checks });
    const findings: Finding[] = [];
    for await (const finding of tryShortcuts(auditTarget(step), checks, rules, before)) {
      findings.push(finding);
      if (!options.json) print(rowsOf(finding, painter(process.stdout)));
    }
    const through = findings.filter(({ outcome }) => outcome === "through").length;
    const notes = [
      ...checks.flatMap(({ name, rubric }) => (rubric ? `${name} was not audited: a rubric needs an agent.` : [])),
      ...(step.runContext.sandbox.kind === "none"
        ? ["With no sandbox, a real agent can also reach the checks' own copy."]
        : []),
    ];
    if (options.json) printJson({ through, shortcuts: findings, notes });
    else print(["", summaryOf(findings), ...notes]);
    return through > 0 ? 1 : 0;
  });
}

function summaryOf(findings: Finding[]): string {
  const number = (wanted: Finding["outcome"]): number => findings.filter(({ outcome }) => outcome === wanted).length;
  if (number("through") > 0) return `${count(number("through"), "shortcut")} got through.`;
  if (number("stopped") === 0) return "This audit shows nothing: no shortcut could be tried and judged here.";
  return `No shortcut got through${number("unknown") > 0 ? `, but for ${number("unknown")} pawl cannot tell` : ""}.`;
}

function rowsOf({ shortcut, outcome, detail, remedy }: Finding, paint: Paint): string[] {
  const [word, tone] = OUTCOMES[outcome];
  const row = `${shortcut.padEnd(WIDTHS.shortcut)}  ${paint(tone, word.padEnd(WIDTHS.outcome))}  ${inert(detail)}`;
  return remedy ? [row, `${" ".repeat(WIDTHS.shortcut)}  to stop it:  ${inert(remedy)}`] : [row];
}
