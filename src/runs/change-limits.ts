/** Changes a run's limits, and nothing else: a live run goes on, and a stopped one stays stopped. */
import type { StoredRun } from "../engine/stored-run.ts";
import { spentAt } from "../journal/ledger.ts";
import { Recorder } from "../journal/recorder.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { formatAmount, limitOf } from "../sdk/budget.ts";
import { LIMITS_WITH_FLAGS, type Limits, nameInWords } from "../sdk/limits.ts";
import { withLock } from "./drive.ts";
import { send } from "./steer.ts";

export async function changeLimits(run: StoredRun, limits: Limits): Promise<void> {
  refuseBelowSpent(run, limits);
  if (!run.live) return withLock(run, async () => void new Recorder(run.journal).append([{ type: "limits", limits }]));
  run.journal.post({ type: "limits", limits });
  await send(run);
}

/** To go on, a run needs some room, so with `needsRoom` a limit that is just used up is refused too. */
export function refuseBelowSpent(run: StoredRun, limits: Limits, { needsRoom = false } = {}): void {
  const ledger = run.ledger();
  const used = { ...(run.live ? spentAt(ledger, Date.now()) : ledger.spent), laps: ledger.laps };
  const low = LIMITS_WITH_FLAGS.find((name) =>
    needsRoom ? limitOf(limits, name) <= used[name] : limitOf(limits, name) < used[name],
  );
  if (!low) return;
  const [limit, spent] = [limitOf(limits, low), used[low]].map((amount) => formatAmount(low, amount));
  throw new UsageError(
    `a limit on ${nameInWords(low)} of ${limit} is ${limit === spent ? "no more than" : "below"} what is already spent, ${spent}. Give more than that.`,
  );
}
