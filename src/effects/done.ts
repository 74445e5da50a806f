import { type Condition, describeCondition, holds, reversedIn } from "../workflow/condition.ts";
import type { Snapshot, Verdict } from "../workflow/nouns.ts";
import { type Input, summarise } from "../workflow/protocol.ts";
import { digest } from "./digest.ts";
import { deliver, turn } from "./keep.ts";
import { verdictOn } from "./rulings/verdict.ts";
import { blocked, type Effect, Park, Refusal, type Step } from "./step.ts";

interface Claim {
  snapshot: Snapshot;
  verdicts: Verdict[];
  when: Condition;
  basis: Verdict["basis"];
  needsPerson: boolean;
}

/** Says whether verdicts could end the run by themselves. */
export const vouch: Effect<"vouch"> = async (step, input) => {
  const { snapshot, needsPerson } = examine(step, input);
  return { snapshot, needsPerson };
};

/** The only way to `satisfied`. */
export const done: Effect<"done"> = async (step, input) => {
  const { snapshot, verdicts, when, basis, needsPerson } = examine(step, input);
  if (!holds(when, await withoutCaches(step, verdicts))) {
    return { outcome: "refused", why: `${describeCondition(when)} held only with a check's cache` };
  }
  if (needsPerson && !input.over) return { outcome: "opinion" };

  const rules = { reversed: [...new Set([...step.ledger().reversed, ...reversedIn(when)])] };
  const kept = await turn(step, { snapshot, rules, over: input.over }, { evenIfSame: true });
  if (kept.outcome === "rolled_back")
    return { outcome: "refused", why: `the result is worse than the best so far: ${kept.why}` };
  if (input.over) return { outcome: "satisfied", snapshot };

  const problem = await deliver(step);
  if (problem) throw blocked(problem);
  const approved = step.find("approved", snapshot.commit) !== undefined;
  const result = { basis, approved, verdicts: verdicts.map(summarise) };
  const rests = { command: "", "self-reported": ", by a self-reported score", opinion: ", in a model's opinion" }[
    basis
  ];
  throw new Park("satisfied", `${describeCondition(when)} holds${rests}${approved ? ", and a person approved" : ""}`, {
    at: "done",
    result,
  });
};

/** Accepts only verdicts that the journal holds, on one commit, that make the condition hold. */
function examine(step: Step, input: Input<"vouch">): Claim {
  if (input.verdicts.some((verdict) => verdict?.kind !== "verdict")) {
    throw new Refusal(
      "run.done takes verdicts from run.check. A review is a model's opinion: it can add work, and never ends a run",
    );
  }
  const verdicts = input.verdicts.filter(({ status }) => status !== "skipped");
  for (const verdict of verdicts) {
    const recorded = step.find("result", String(verdict.id));
    if (recorded?.name !== "check" || digest(recorded.output) !== digest(verdict)) {
      throw new Refusal(
        `the verdict of "${verdict.check}" on ${String(verdict.commit).slice(0, 12)} is not one that this run gave`,
      );
    }
  }
  const [first] = verdicts;
  if (!first) throw new Refusal("run.done needs at least one verdict");
  if (verdicts.some(({ commit }) => commit !== first.commit))
    throw new Refusal("the verdicts are for different commits");
  if (new Set(verdicts.map(({ check }) => check)).size < verdicts.length)
    throw new Refusal("two of the verdicts are for the same check");

  const when = input.when ?? { all: input.verdicts.map(({ check }) => check) };
  if (!holds(when, verdicts) || holds(when, [])) {
    const states = input.verdicts.map(({ check, status }) => `${check}: ${status}`).join(", ");
    throw new Refusal(`run.done needs ${describeCondition(when)} to hold, and was given ${states}`);
  }
  const basis = basisOf(when, verdicts);
  const trusted = step.ledger().settings.trust === "opinion" || step.find("approved", first.commit) !== undefined;
  return {
    snapshot: { commit: first.commit, tree: first.tree },
    verdicts,
    when,
    basis,
    needsPerson: basis === "opinion" && !trusted,
  };
}

/** A result rests on opinions when the condition would hold with every command's verdict taken away. */
function basisOf(when: Condition, verdicts: Verdict[]): Verdict["basis"] {
  const holdsBy = (...bases: Verdict["basis"][]): boolean =>
    holds(
      when,
      verdicts.filter(({ basis }) => bases.includes(basis)),
    );
  if (holdsBy("command")) return "command";
  if (holdsBy("opinion") && !holdsBy("command", "self-reported")) return "opinion";
  return holdsBy("command", "opinion") ? "command" : "self-reported";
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
