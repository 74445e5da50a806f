import { keepIfNoWorse } from "../judge/keep.ts";
import { restoreGuarded } from "../judge/put-back.ts";
import { rewind as goBack } from "../judge/rewind.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import type { Snapshot } from "../workflow/nouns.ts";
import type { Filing } from "./delivery/track-record.ts";
import type { EventOf } from "./events.ts";
import { judging } from "./judging.ts";
import type { Ledger } from "./ledger.ts";
import type { Site } from "./site.ts";
import { type Effect, inTurn, type Step } from "./step.ts";

/** The ratchet. It is the only way forward for the run's branch, so the branch never gets worse. */
export const keep: Effect<"keep"> = async (step, input) => {
  await step.site.vouchFor(input.snapshot, input.base, input.over?.snapshot);
  const kept = await keepIfNoWorse(judging(step), input);
  if (kept.outcome === "kept" && !input.over) await followTheBest(step);
  return kept;
};

export const putBack: Effect<"putBack"> = async (step, input) => {
  await step.site.vouchFor(input.snapshot, input.to);
  return saving(step, (context) => restoreGuarded(context, input));
};

export const rewind: Effect<"rewind"> = async (step, input) => {
  const snapshot = await saving(step, (context) => goBack(context, input));
  await followTheBest(step);
  return snapshot;
};

/** Runs a rule that may set a commit aside or go back to one, and does to the repositories what its events say. */
async function saving<Result>(
  step: Step,
  rule: (context: ReturnType<typeof judging>) => Promise<Result>,
): Promise<Result> {
  const saved: EventOf<"saved">[] = [];
  const result = await rule({
    ...judging(step),
    emit(event) {
      if (event.type === "saved") saved.push(event);
      // It may be a commit of an earlier run.
      if (event.type === "rewound") step.site.store.hold(event.snapshot.commit);
      step.emit(event);
    },
  });
  for (const event of saved) await saveUnderRef(step.site, event);
  return result;
}

export async function saveUnderRef(
  { started, store, delivery }: Filing["site"],
  { name, commit }: Pick<EventOf<"saved">, "name" | "commit">,
  known: string[] = [],
): Promise<void> {
  if (!started.branch || !store.has(commit)) return;
  await delivery.setRef(
    `refs/pawl/${started.run}/${name}`,
    await delivery.send(commit, [started.start.commit, ...known]),
  );
}

async function followTheBest(step: Step): Promise<void> {
  const problem = await deliver(step);
  if (problem) step.site.warnOnce(step, `${problem.problem}; the branch is behind until then. ${problem.fix}`);
}

/** Moves the run's branch to the best snapshot. */
export function deliver(step: Step): Promise<Problem | undefined> {
  const { delivery, started } = step.site;
  return inTurn(step, "deliver", async () => {
    if (!started.branch) return undefined;
    const { standing, delivered } = step.ledger();
    const commit = await delivery.send(standing.snapshot.commit, alreadySent(step.site, step.ledger()));
    const problem = await delivery.moveBranch(started.branch, commit, delivered);
    if (!problem && commit !== delivered) step.emit({ type: "delivered", commit });
    return problem;
  });
}

export function deliverAhead(step: Step, { commit }: Snapshot): void {
  if (step.site.started.branch) step.site.delivery.sendAhead(commit, alreadySent(step.site, step.ledger()));
}

export function alreadySent({ started, store }: Pick<Site, "started" | "store">, { delivered }: Ledger): string[] {
  return [started.start.commit, ...(store.has(delivered) ? [delivered] : [])];
}
