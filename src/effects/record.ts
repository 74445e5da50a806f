import { type Effect, Refusal } from "./step.ts";

const MILESTONES = ["start", "lap", "node", "note"];

/** Adds a workflow's milestone to the log. It cannot pose as any other event. */
export const record: Effect<"record"> = async (step, milestone) => {
  if (!MILESTONES.includes(milestone?.type))
    throw new Refusal(`run.record takes a milestone of type ${MILESTONES.join(", ")}`);
  if (milestone.type !== "lap") {
    step.emitWithResult(milestone);
    return null;
  }
  const { delivery, started } = step.site;
  if (milestone.outcome === "rolled_back" && started.branch && step.site.store.has(milestone.commit)) {
    const sent = await delivery.send(milestone.commit, [started.start.commit, step.ledger().standing.snapshot.commit]);
    await delivery.setRef(`refs/pawl/${started.run}/lap-${step.ledger().laps + 1}`, sent);
  }
  const known = step.site.store.has(milestone.commit) ? delivery.sent(milestone.commit) : undefined;
  step.emitWithResult({ ...milestone, commit: known ?? milestone.commit });
  return null;
};
