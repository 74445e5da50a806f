import { setTimeout } from "node:timers/promises";
import { stepOutsideWorkflow } from "../engine/outside-workflow.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { resolveSettings } from "../engine/terms.ts";
import type { EventOf } from "../journal/events.ts";
import { Recorder } from "../journal/recorder.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { NOTHING } from "../sdk/budget.ts";
import type { Limits } from "../sdk/limits.ts";
import { explainBest } from "../sessions/explanation.ts";
import type { Step } from "../workspace/step.ts";
import { type Amend, runContextOf, withLock } from "./drive.ts";

export interface ExplainOptions {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** May change the agent and the limits, for this session alone. */
  amend: Amend;
  /** Asks again, although the result has an explanation. */
  again?: boolean;
  /** Called when a session is needed. */
  onAsk(): void;
}

/** A run that ran out of money needs explaining most, so the session has a budget of its own. */
const OWN_LIMITS: Limits = { dollars: 5, sessionTime: "30m" };

/** The explanation of a stopped run's best snapshot. It is paid for once, and journalled with its spend. */
export async function explanationOf(run: StoredRun, options: ExplainOptions): Promise<EventOf<"explained">> {
  const { name, started, journal } = run;
  const { snapshot } = run.ledger().standing;
  const known = journal.find("explained", snapshot.commit);
  if (known && !options.again) return known;
  return withLock(run, async () => {
    const recorder = new Recorder(journal);
    if (recorder.ledger.clock.running)
      throw new UsageError(`${name} was interrupted, and has no result yet. Go on with: pawl resume ${name}`);
    if (snapshot.commit === started.origin.base.commit)
      throw new UsageError(`${name} kept no change, so there is nothing to explain. See: pawl report ${name}`);
    const amended = options.amend({ ...recorder.ledger.settings, limits: OWN_LIMITS });
    const settings = resolveSettings(amended, started.declared, options.env);
    let number = 1;
    while (journal.find("session", `explainer#${number}`)) number++;
    const step = stepOutsideWorkflow(await runContextOf(run, settings, options.env), options.signal, {
      journal,
      ledger: { ...run.ledger(), settings, spent: NOTHING },
      onEvent: (event) => recorder.append([event]),
    });
    const wait: Step["wait"] = (_, until) => setTimeout(Math.max(0, until - Date.now()), undefined, options);
    options.onAsk();
    return explainBest({ ...step, key: `explainer#${number}`, wait });
  });
}
