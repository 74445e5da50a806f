import { specOf } from "../config/spec.ts";
import type { Terms } from "../effects/events.ts";
import { judgeFree } from "../engine/aside.ts";
import { inScratchRun } from "../engine/scratch.ts";
import { termsOf } from "../engine/terms.ts";
import { Narrator } from "../view/narrator.ts";
import { RunState } from "../view/state.ts";
import type { Paint } from "../view/tones.ts";
import type { Verdict } from "../workflow/nouns.ts";
import { excerpt } from "../workflow/words.ts";

export interface Trial {
  terms: Terms;
  verdicts: Verdict[];
  /** What to tell a person. */
  lines: string[];
}

/** Runs a file's setup and checks once, in the sandbox, as its first run would. Of many units' checks, one stands for all. */
export async function tryFile(file: string, env: NodeJS.ProcessEnv, signal: AbortSignal, paint: Paint): Promise<Trial> {
  const spec = await specOf({ cwd: process.cwd(), env, file, flags: {}, goalOptional: true });
  return inScratchRun(spec, signal, async (step, run) => {
    const { start, declared } = run.started;
    const checks = [...declared.checks, ...(declared.unitChecks ?? []).slice(0, 1).map(({ check }) => check)];
    const [verdicts, terms] = [await judgeFree(step, checks, start, start), await termsOf(step.site, step.ledger())];
    const narrator = new Narrator(new RunState(run.started), paint);
    // A check that fails before any test has run is more often set up wrongly than waiting for work.
    const suspect = verdicts.filter(
      ({ status, tests, score }) => status !== "pass" && !tests?.passed && score === undefined,
    );
    const shown = suspect.filter(({ evidence }, index) => evidence && evidence !== suspect[index - 1]?.evidence);
    const lines = [
      ...shown.map(({ check, evidence }) => narrator.row(check, excerpt(evidence.trim(), 1200))),
      ...narrator.guards(terms),
      ...narrator.verdicts("checks", verdicts),
    ];
    return { terms, verdicts, lines };
  });
}
