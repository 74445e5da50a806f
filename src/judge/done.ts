/** The rules that a workflow's claim to be done must meet before the run ends as `satisfied`. */
import { type Claim, claimOf } from "../sdk/claim.ts";
import { describeCondition, holds, reversedIn } from "../sdk/condition.ts";
import type { Check, Evidence, Snapshot, Verdict } from "../sdk/nouns.ts";
import type { Input, Output } from "../sdk/protocol.ts";
import type { JudgeContext } from "./context.ts";
import { type Assessment, assess } from "./evidence.ts";
import { keepIfNoWorse } from "./keep.ts";
import { verdictOn } from "./verdict.ts";

/** The text of the approval that delivering this result needs, if it needs one. */
export type MergeQuestion = (claim: Claim) => Promise<string | undefined>;

/** A claim that has met every rule. */
export interface Satisfied {
  outcome: "final";
  claim: Claim;
  /** Whether a person approved its commit. */
  approved: boolean;
  evidence?: Evidence;
}

/** Says whether these verdicts could end the run, and what a person must be asked first. It does not end it. */
export async function previewFinish(
  context: JudgeContext,
  input: Input<"vouch">,
  merge: MergeQuestion,
): Promise<Output<"vouch">> {
  const claim = examine(context, input);
  const { snapshot, needsPerson } = claim;
  if (input.child) return { snapshot, needsPerson };
  const { behaviour, lacking } = await assessed(context, claim, input);
  return { snapshot, needsPerson, behaviour, lacking, merge: await merge(claim) };
}

/** Accepts or refuses a workflow's claim to be done. No other code can end a run as `satisfied`. */
export async function finish(
  context: JudgeContext,
  input: Input<"done">,
  merge: MergeQuestion,
): Promise<Output<"done"> | Satisfied> {
  const claim = examine(context, input);
  const { snapshot, verdicts, when, needsPerson } = claim;
  // A child's result is measured when its parent offers it as the run's.
  const again = await confirmed(context, verdicts, input.over ? undefined : context.start);
  const subverted = again.find((verdict) => verdict.subverted);
  if (subverted) return { outcome: "refused", why: `${subverted.check} cannot be believed: ${subverted.reason}` };
  if (!holds(when, again)) {
    const unmet = again.find(({ noise, status }, index) => noise && status !== verdicts[index]?.status);
    if (unmet) return { outcome: "refused", why: `measured afresh, ${unmet.check} did not pass: ${unmet.reason}` };
    const old = context.state().includedVersion ? "the included files as they were, or with " : "";
    return { outcome: "refused", why: `${describeCondition(when)} held only with ${old}a check's cache` };
  }

  const rules = { reversed: [...new Set([...context.state().reversed, ...reversedIn(when)])] };
  const whyNotKept = async (): Promise<Output<"done"> | undefined> => {
    const { outcome, why } = await keepIfNoWorse(context, { snapshot, rules, over: input.over }, { evenIfSame: true });
    return outcome === "rolled_back"
      ? { outcome: "refused", why: `the result is worse than the best so far: ${why}` }
      : undefined;
  };
  if (input.over) return (await whyNotKept()) ?? { outcome: "satisfied", snapshot };

  // Nobody is asked about a loss that its session did not explain: the ratchet refuses that.
  const refusal = verdicts.some(({ lost }) => lost) ? await whyNotKept() : undefined;
  if (refusal) return refusal;
  const { evidence, behaviour, lacking } = await assessed(context, claim, input);
  if (lacking) return { outcome: "refused", why: `the checks pass, but ${lacking}` };
  if (needsPerson || behaviour || (await merge(claim))) return { outcome: "opinion" };
  const byModel = evidence !== undefined && evidence.proved.count > 0 && claim.basis === "command";
  const measured = verdicts.map((verdict, index) =>
    verdict.score === undefined ? verdict : (again[index] ?? verdict),
  );
  const final = { ...claim, verdicts: measured, basis: byModel ? ("model-written-tests" as const) : claim.basis };
  return (await whyNotKept()) ?? { outcome: "final", claim: final, approved: isApproved(context, snapshot), evidence };
}

/** Every check of the run that has been run on this snapshot, and these beside them. */
export function checksOn({ results, state }: JudgeContext, snapshot: Snapshot, more: Check[] = []): Check[] {
  const ran = state().checks.filter((check) => results.recall({ check, snapshot, best: snapshot, asJudged: true }));
  return [...new Map([...ran, ...more].map((check) => [check.name, check])).values()];
}

export function checksOf(context: JudgeContext, { snapshot, verdicts }: Pick<Claim, "snapshot" | "verdicts">): Check[] {
  return checksOn(
    context,
    snapshot,
    verdicts.flatMap((verdict) => context.askedFor(verdict)?.check ?? []),
  );
}

async function assessed(
  context: JudgeContext,
  claim: Claim,
  { demand = {} }: Input<"vouch">,
): Promise<Partial<Assessment>> {
  // An older pinned workflow cannot change guarded files or bring proof, so there is nothing to assess.
  if ((await context.protection()).rules.fixGuarded) return {};
  return assess(context, claim.snapshot, checksOf(context, claim), demand);
}

/** Only the journal can say that the run gave a verdict, or that a person approved a commit. */
function examine(context: JudgeContext, input: Input<"vouch">): Claim & { needsPerson: boolean } {
  const claim = claimOf(input, (verdict) => context.askedFor(verdict) !== undefined);
  const trusted = context.state().settings.trust === "opinion" || isApproved(context, claim.snapshot);
  return { ...claim, needsPerson: claim.basis === "opinion" && !trusted };
}

function isApproved(context: JudgeContext, { commit }: Snapshot): boolean {
  return context.find("approved", commit) !== undefined;
}

/** The same verdicts without caches, with the included files as they are now, with planted tests and with fresh scores. */
async function confirmed(context: JudgeContext, verdicts: Verdict[], since?: Snapshot): Promise<Verdict[]> {
  const all: Verdict[] = [];
  for (const verdict of verdicts) {
    const {
      check,
      best = context.state().standing.snapshot,
      base,
      scope,
    } = context.askedFor(verdict) as Input<"check">;
    const request = { check, snapshot: verdict, best, base, scope, clean: true, isFinal: true, since };
    const mayDiffer = check.cache || context.state().includedVersion || (check.run && verdict.status === "pass");
    all.push(mayDiffer && !check.against ? { ...(await verdictOn(context, request)), id: verdict.id } : verdict);
  }
  return all;
}
