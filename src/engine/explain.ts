import { setTimeout } from "node:timers/promises";
import type { EventOf } from "../effects/events.ts";
import { explainBest } from "../effects/memory/explanation.ts";
import type { Step } from "../effects/step.ts";
import { NOTHING } from "../workflow/budget.ts";
import type { Limits } from "../workflow/settings.ts";
import { stepAside } from "./aside.ts";
import { type Amend, siteOf, withLock } from "./drive.ts";
import { Recorder } from "./local/recorder.ts";
import type { StoredRun } from "./stored-run.ts";
import { settle } from "./terms.ts";
import { UsageError } from "./usage-error.ts";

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
    const settings = settle(amended, started.declared, options.env);
    let number = 1;
    while (journal.find("session", `explainer#${number}`)) number++;
    const aside = stepAside(run, await siteOf(run, settings, options.env), options.signal, {
      settings,
      spent: NOTHING,
    });
    const emit: Step["emit"] = (event) => {
      recorder.append([event]);
      aside.emit(event);
    };
    const wait: Step["wait"] = (_, until) => setTimeout(Math.max(0, until - Date.now()), undefined, options);
    options.onAsk();
    return explainBest({ ...aside, key: `explainer#${number}`, emit, remark: emit, wait });
  });
}
