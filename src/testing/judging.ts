/** Scripted checks under the real ratchet and the real rules of `done`. */
import { digest } from "../effects/digest.ts";
import { accepted } from "../effects/mistakes.ts";
import { checkSpec } from "../effects/specs/check.ts";
import { Park, Refusal } from "../effects/step.ts";
import { type Claim, claimOf, describeClaim } from "../workflow/claim.ts";
import { reversedIn } from "../workflow/condition.ts";
import { judge } from "../workflow/judge.ts";
import type { Check, Sample, Snapshot, Verdict } from "../workflow/nouns.ts";
import type { Input, Output } from "../workflow/protocol.ts";
import { compareScores, pairsOf, raiseRecords, ratchet } from "../workflow/ratchet.ts";
import { lengthOf } from "./clock.ts";
import type { Finding } from "./script.ts";
import { partOf, type Stage } from "./stage.ts";

export async function check(stage: Stage, key: string, input: Input<"check">): Promise<Verdict> {
  const check = accepted("the check", checkSpec, input.check);
  if (!input.base) stage.checks.set(check.name, check);
  await stage.clock.wait(key, lengthOf(findingOn(stage, check, input.snapshot)));
  const verdict = { ...verdictOn(stage, check, input.snapshot, input.best ?? stage.standing.snapshot), id: key };
  stage.verdicts.set(key, verdict);
  stage.trace.path.push(`${check.name}: ${verdict.status}`);
  return verdict;
}

export async function keep(stage: Stage, _key: string, input: Input<"keep">): Promise<Output<"keep">> {
  const kept = await turn(stage, input);
  stage.trace.path.push(`keep: ${kept.outcome}`);
  return kept;
}

export async function vouch(stage: Stage, _key: string, input: Input<"vouch">): Promise<Output<"vouch">> {
  const { snapshot, needsPerson } = examine(stage, input);
  return { snapshot, needsPerson };
}

export async function done(stage: Stage, _key: string, input: Input<"done">): Promise<Output<"done">> {
  const claim = examine(stage, input);
  const { snapshot, when } = claim;
  if (claim.needsPerson && !input.over) return { outcome: "opinion" };
  const rules = { reversed: [...stage.reversed, ...reversedIn(when)] };
  const { outcome, why } = await turn(stage, { snapshot, rules, over: input.over });
  if (outcome === "rolled_back") return { outcome: "refused", why: `the result is worse than the best so far: ${why}` };
  if (input.over) return { outcome: "satisfied", snapshot };
  throw new Park("satisfied", describeClaim(claim, stage.approved.has(snapshot.commit)), { at: "done" });
}

function examine(stage: Stage, input: Input<"vouch">): Claim & { needsPerson: boolean } {
  const claim = claimOf(input, (verdict) => digest(stage.verdicts.get(verdict.id)) === digest(verdict));
  if ("refused" in claim) throw new Refusal(claim.refused);
  const trusted = stage.declared.settings.trust === "opinion" || stage.approved.has(claim.snapshot.commit);
  return { ...claim, needsPerson: claim.basis === "opinion" && !trusted };
}

async function turn(stage: Stage, input: Input<"keep">): Promise<Output<"keep">> {
  const { snapshot, over } = input;
  const before = over ?? stage.standing;
  if (snapshot.tree === before.snapshot.tree) return { outcome: "unchanged", better: false, standing: before };
  const checks = checksOf(stage);
  const on = (subject: Snapshot): Promise<Verdict[]> =>
    judge(checks, subject, async (one) => verdictOn(stage, one, subject, before.snapshot));
  const [old, fresh] = await Promise.all([on(before.snapshot), on(snapshot)]);
  // Another keep has moved the best meanwhile, and this one must answer to that.
  if (!over && stage.standing !== before) return turn(stage, input);

  const pairs = pairsOf(checks, old, fresh);
  const rules = { ...input.rules, reversed: input.rules.reversed ?? stage.reversed };
  const ratcheted = ratchet(pairs, before.records, rules);
  if (ratcheted.outcome !== "kept") return { ...ratcheted, standing: before };
  const standing = { snapshot, records: raiseRecords(pairs, before.records, rules) };
  if (!over) [stage.standing, stage.reversed] = [standing, rules.reversed];
  return { ...ratcheted, standing };
}

/** Until the workflow has run a check, the scripted ones stand in, and from then on they hold too. */
function checksOf({ checks, declared, script }: Stage): Check[] {
  const standIns = checks.size === 0 ? Object.keys(script.checks ?? {}).filter((name) => !name.includes("/")) : [];
  for (const name of standIns) checks.set(name, declared.checks.find((one) => one.name === name) ?? { name });
  return [...checks.values()];
}

function findingOn({ script, snapshots }: Stage, { name }: Check, snapshot: Snapshot): Finding {
  const found = partOf("checks", script.checks, name)(snapshots.files(snapshot));
  if (found instanceof Promise) throw new TypeError(`the script for ${name} is async. Use \`takes\` to pass time.`);
  return typeof found === "object" ? found : { status: found ? "pass" : "fail" };
}

function verdictOn(stage: Stage, check: Check, snapshot: Snapshot, best: Snapshot): Verdict {
  const { status: said, score, tests, evidence = "" } = findingOn(stage, check, snapshot);
  const earlier = tests && findingOn(stage, check, best).tests;
  const names = Object.keys(tests ?? {});
  const failing = names.filter((name) => !tests?.[name]);
  const { target } = check;
  const short = target !== undefined && compareScores({ ...check, tolerance: 0 }, score ?? target, target) < 0;
  const status = said ?? (failing.length > 0 || short ? "fail" : "pass");
  const sample = (all: string[]): Sample => ({ count: all.length, names: all });
  return {
    kind: "verdict",
    id: "",
    check: check.name,
    commit: snapshot.commit,
    tree: snapshot.tree,
    status,
    basis: check.rubric ? "opinion" : "command",
    reason: `the script says ${status}`,
    evidence,
    score,
    ...(tests && {
      tests: { passed: names.length - failing.length, failed: failing.length, skipped: 0 },
      failing,
      broke: sample(failing.filter((name) => earlier?.[name])),
      fixed: sample(names.filter((name) => tests[name] && earlier?.[name] === false)),
    }),
  };
}
