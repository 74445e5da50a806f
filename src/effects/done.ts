import { type Claim, claimOf, describeClaim } from "../workflow/claim.ts";
import { describeCondition, holds, reversedIn } from "../workflow/condition.ts";
import type { Verdict } from "../workflow/nouns.ts";
import { type Input, summarise } from "../workflow/protocol.ts";
import { handOver, mergeQuestion } from "./delivery/hand-over.ts";
import { digest } from "./digest.ts";
import { deliver, turn } from "./keep.ts";
import { verdictOn } from "./rulings/verdict.ts";
import { blocked, type Effect, Park, Refusal, type Step } from "./step.ts";

/** Says whether verdicts could end the run by themselves. */
export const vouch: Effect<"vouch"> = async (step, input) => {
  const claim = examine(step, input);
  return { snapshot: claim.snapshot, needsPerson: claim.needsPerson, merge: await mergeQuestion(step, claim) };
};

/** The only way to `satisfied`. */
export const done: Effect<"done"> = async (step, input) => {
  const claim = examine(step, input);
  const { snapshot, verdicts, when, basis, needsPerson } = claim;
  if (!holds(when, await withoutCaches(step, verdicts))) {
    return { outcome: "refused", why: `${describeCondition(when)} held only with a check's cache` };
  }
  if (!input.over && (needsPerson || (await mergeQuestion(step, claim)))) return { outcome: "opinion" };

  const rules = { reversed: [...new Set([...step.ledger().reversed, ...reversedIn(when)])] };
  const kept = await turn(step, { snapshot, rules, over: input.over }, { evenIfSame: true });
  if (kept.outcome === "rolled_back")
    return { outcome: "refused", why: `the result is worse than the best so far: ${kept.why}` };
  if (input.over) return { outcome: "satisfied", snapshot };

  const problem = await deliver(step);
  if (problem) throw blocked(problem);
  const approved = isApproved(step, claim);
  const [detail, found] = [describeClaim(claim, approved), { basis, approved, verdicts: verdicts.map(summarise) }];
  const delivery = await handOver(step, claim, { stop: "satisfied", detail, at: "done", next: "", result: found });
  const result = { ...found, delivery };
  throw new Park("satisfied", detail, {
    at: "done",
    result,
    next: result.delivery && `pawl diff ${step.site.started.run}`,
  });
};

/** Only the journal can say that the run gave a verdict, or that a person approved a commit. */
function examine(step: Step, input: Input<"vouch">): Claim & { needsPerson: boolean } {
  const claim = claimOf(input, (verdict) => {
    const recorded = step.find("result", String(verdict.id));
    return recorded?.name === "check" && digest(recorded.output) === digest(verdict);
  });
  if ("refused" in claim) throw new Refusal(claim.refused);
  const trusted = step.ledger().settings.trust === "opinion" || isApproved(step, claim);
  return { ...claim, needsPerson: claim.basis === "opinion" && !trusted };
}

function isApproved(step: Step, { snapshot }: Claim): boolean {
  return step.find("approved", snapshot.commit) !== undefined;
}

async function withoutCaches(step: Step, verdicts: Verdict[]): Promise<Verdict[]> {
  const all: Verdict[] = [];
  for (const verdict of verdicts) {
    const { check, best = step.ledger().standing.snapshot } = (step.find("result", verdict.id)?.input ??
      {}) as Input<"check">;
    all.push(
      check.cache && !check.against ? await verdictOn(step, { check, snapshot: verdict, best, clean: true }) : verdict,
    );
  }
  return all;
}
