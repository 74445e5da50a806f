import { specOf } from "../config/spec.ts";
import { judgeByCommands } from "../engine/outside-workflow.ts";
import { termsOf } from "../engine/terms.ts";
import type { Terms } from "../journal/events.ts";
import { namedFailures, whyNotKnown } from "../runs/known-failures.ts";
import { inScratchRun } from "../runs/scratch.ts";
import type { Verdict } from "../sdk/nouns.ts";
import { excerpt } from "../sdk/words.ts";
import { EventFormatter } from "../ui/view/event-formatter.ts";
import { RunState } from "../ui/view/state.ts";
import type { Paint } from "../ui/view/tones.ts";

export interface Trial {
  terms: Terms;
  verdicts: Verdict[];
  /** By check, the failing tests that could be listed as `known`. */
  failing: Record<string, string[]>;
  /** What to tell a person. */
  lines: string[];
}

/** Runs a file's setup and checks once, in the sandbox, as its first run would. Of many units' checks, one stands for all. */
export async function tryFile(file: string, env: NodeJS.ProcessEnv, signal: AbortSignal, paint: Paint): Promise<Trial> {
  const spec = await specOf({ cwd: process.cwd(), env, file, flags: {}, goalOptional: true });
  return inScratchRun(spec, signal, async (step, run) => {
    const { start, declared } = run.started;
    const checks = [...declared.checks, ...(declared.unitChecks ?? []).slice(0, 1).map(({ check }) => check)];
    const [verdicts, terms] = [
      await judgeByCommands(step, checks, start, start),
      await termsOf(step.runContext, step.ledger()),
    ];
    const narrator = new EventFormatter(new RunState(run.started), paint);
    // A check that fails with no test passing, or with none failing, is more often set up wrongly than waiting for work.
    const suspect = verdicts.filter(
      ({ status, tests, score }) => status !== "pass" && !(tests?.passed && tests.failed) && score === undefined,
    );
    const unready = suspect.find(({ setupFailed }) => setupFailed);
    const shown = unready ? [{ ...unready, check: "setup" }] : suspect;
    const lines = [
      ...shown
        .filter(({ evidence }, index) => evidence && evidence !== shown[index - 1]?.evidence)
        .map(({ check, evidence }) => narrator.row(check, excerpt(evidence.trim(), 1200))),
      ...narrator.guards(terms),
      ...narrator.verdicts("checks", verdicts),
      ...suspect
        .filter(({ tests }) => tests?.passed)
        .map(
          ({ check }) => `${check} fails though no test does. If a step of it needs the network, leave that step out.`,
        ),
    ];
    const failing: Trial["failing"] = {};
    for (const verdict of verdicts) {
      const [names, check] = [namedFailures(verdict), checks.find(({ name }) => name === verdict.check)];
      if (check && names.length > 0 && !(await whyNotKnown(step.runContext, check))) failing[check.name] = names;
    }
    return { terms, verdicts, failing, lines };
  });
}
