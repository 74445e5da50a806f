import { finish, vouchFor } from "../judge/done.ts";
import { describeClaim } from "../workflow/claim.ts";
import { summarise } from "../workflow/protocol.ts";
import { deliver } from "./delivery/branch.ts";
import { handOver, mergeQuestion } from "./delivery/hand-over.ts";
import { judging } from "./judging.ts";
import { blocked, type Effect, Park } from "./step.ts";

/** Says whether verdicts could end the run by themselves. */
export const vouch: Effect<"vouch"> = async (step, input) => {
  await step.site.vouchFor(input.demand?.since);
  return vouchFor(judging(step), input, (claim) => mergeQuestion(step, claim));
};

/** The only way to `satisfied`. */
export const done: Effect<"done"> = async (step, input) => {
  await step.site.vouchFor(input.demand?.since);
  const ending = await finish(judging(step), input, (claim) => mergeQuestion(step, claim));
  const problem = await deliver(step);
  if (ending.outcome !== "final") return ending;
  if (problem) throw blocked(problem);

  const { claim, approved, evidence } = ending;
  const detail = describeClaim(claim, approved, evidence);
  const found = { basis: claim.basis, approved, verdicts: claim.verdicts.map(summarise) };
  const delivery = await handOver(step, claim, { stop: "satisfied", detail, at: "done", next: "", result: found });
  throw new Park("satisfied", detail, {
    at: "done",
    result: { ...found, delivery },
    next: delivery && `pawl diff ${step.site.started.run}`,
  });
};
