import { specOf } from "../config/spec.ts";
import { eachEntry, type Inventory } from "../ecosystems/reports/inventory-file.ts";
import { judgeByCommands } from "../engine/outside-workflow.ts";
import { termsOf } from "../engine/terms.ts";
import type { Terms } from "../journal/events.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { compareEnvironments } from "../runs/compare-environments.ts";
import { namedFailures, whyNotKnown } from "../runs/known-failures.ts";
import { inScratchRun } from "../runs/scratch.ts";
import type { Check, Verdict } from "../sdk/nouns.ts";
import { excerpt } from "../sdk/words.ts";
import { EventFormatter } from "../ui/view/event-formatter.ts";
import { RunState } from "../ui/view/state.ts";
import type { Paint } from "../ui/view/tones.ts";

export interface Trial {
  terms: Terms;
  verdicts: Verdict[];
  /** By check, the failing tests that could be listed as `known`. */
  failing: Record<string, string[]>;
  /** Why a run should not start yet, although every check ran. */
  notReady?: string;
  /** What to tell a person. */
  lines: string[];
}

/** Runs a file's setup and checks once, in the sandbox, as its first run would. Of many units' checks, one stands for all. */
export async function tryFile(
  file: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  paint: Paint,
  mayCompare: (verdicts: Verdict[]) => Promise<boolean>,
): Promise<Trial> {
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
    const { results } = judgeContextOf(step);
    const resultOf = (check: Check): CheckResult | undefined =>
      results.recall({ check, snapshot: start, best: start, clean: true, asJudged: true });
    for (const check of checks) {
      const lacked = resultOf(check)?.lacked;
      if (lacked) lines.push(narrator.row(check.name, lacked, "warn"));
    }
    const tests = checks.find(({ name }) => name === "tests");
    const isRed = tests && verdicts.some(({ check, status }) => check === tests.name && status === "fail");
    let notReady = isRed ? await whyNotReady(resultOf(tests), results.inventory(resultOf(tests))) : undefined;
    if (await mayCompare(verdicts)) {
      for (const { check, differences, causes, isWorse } of await compareEnvironments(step, declared.checks)) {
        const said =
          differences.length > 0 ? [...differences, ...causes] : ["the same in the sandbox as in your environment"];
        lines.push(...said.map((text) => narrator.row(check, text)).filter((line) => !lines.includes(line)));
        if (isWorse && check === "tests" && isRed) notReady = "tests does worse in the sandbox";
      }
    }
    const failing: Trial["failing"] = {};
    for (const verdict of verdicts) {
      const [names, check] = [namedFailures(verdict), checks.find(({ name }) => name === verdict.check)];
      if (check && names.length > 0 && !(await whyNotKnown(step.runContext, check))) failing[check.name] = names;
    }
    return { terms, verdicts, failing, lines, notReady };
  });
}

/** A start is only red if a test ran and failed. A file that did not load is no such test, unless others pass beside it. */
async function whyNotReady(result: CheckResult | undefined, inventory: Inventory): Promise<string | undefined> {
  if (result?.lacked) return "The sandbox lacks something that tests needs";
  let hasFailure = Boolean(result?.tests?.passed && result.tests.failed);
  await eachEntry(
    inventory,
    ({ kind }) => {
      hasFailure ||= kind === undefined;
    },
    { status: "failed" },
  );
  return hasFailure ? undefined : "tests failed without a failing test to show for it";
}
