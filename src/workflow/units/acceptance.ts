import type { Cycled } from "../cycle.ts";
import { judge } from "../judge.ts";
import type { Check, LapOutcome, Snapshot, Verdict } from "../nouns.ts";
import { pairsOf, ratchet } from "../ratchet.ts";
import { listed } from "../words.ts";
import type { Board, Correction } from "./board.ts";
import { prove, whyNotRed } from "./proof.ts";
import type { Planned, Proof } from "./unit.ts";
import { reviewBrief } from "./unit-brief.ts";

/** One unit's turn at a worker. */
export interface Turn {
  unit: Planned;
  /** The landed work under its group. */
  base: Snapshot;
  /** That, with the work of the group's earlier units. */
  untouched: Snapshot;
  /** Where its first attempt starts: `untouched`, or its own work that the merge queue sent back. */
  from: Snapshot;
  /** The checks that it has to pass. With none, the top-level checks may get no worse. */
  own: Check[];
  /** More of its group is to come, so the top-level checks wait. */
  midGroup: boolean;
  mustProve: boolean;
  /** Gives up the worker while a person replies. */
  away<Result>(wait: () => Promise<Result>): Promise<Result>;
}

export type Best = { snapshot: Snapshot; verdicts: Verdict[] };
/** `failure` is that of a unit's command. */
export type Attempted = Cycled & { failure?: Correction };
type Ruled = { outcome: LapOutcome; better: boolean; verdicts: Verdict[] } & ({ proof: Proof } | Correction);

export function judgesOf({ plan }: Board, { own, midGroup, unit }: Turn): Check[] {
  return own.length > 0 || (midGroup && !unit.red) ? own : plan.checks;
}

export function judgeFor(board: Board, turn: Turn, snapshot: Snapshot, best: Snapshot): Promise<Verdict[]> {
  const run = board.run.scope(turn.unit.id);
  return judge(judgesOf(board, turn), snapshot, (check) => board.check(run, check, snapshot, { best }));
}

/** Whether an attempt is kept, and whether the unit may now go to the merge queue. */
export async function rule(board: Board, turn: Turn, best: Best, work: Attempted): Promise<Ruled> {
  const { unit, own } = turn;
  const run = board.run.scope(unit.id);
  const { snapshot, outside = [] } = work;
  const refused = { outcome: "rolled_back", better: false } as const;
  if (work.failure) return { ...refused, verdicts: [], ...work.failure };
  if (outside.length > 0)
    return {
      ...refused,
      verdicts: [],
      reason: `it changed ${listed(outside)}, outside its scope (${listed(unit.scopes.flat(), 5)})`,
    };

  const same = snapshot.tree === best.snapshot.tree;
  const verdicts = same ? best.verdicts : await judgeFor(board, turn, snapshot, best.snapshot);
  const turned = ratchet(
    pairsOf(judgesOf(board, turn), best.verdicts, verdicts),
    {},
    { reversed: board.plan.reversed },
  );
  const ruled = { outcome: same ? "unchanged" : "kept", better: turned.better, verdicts } as const;
  const unmet = verdicts.filter(({ status }) => status !== "pass");
  if (unit.red) {
    if (same) return { ...ruled, reason: "it brought no test that fails" };
    const { tests, code } = await run.testsOf(turn.untouched, snapshot);
    const reason = whyNotRed(best.verdicts, verdicts, own.length > 0, turn.midGroup && tests !== undefined && !code);
    if (reason) return { ...ruled, outcome: "rolled_back", reason };
    return reviewed(board, turn, work, { ...ruled, proof: "its group" });
  }
  if (!same && turned.outcome === "rolled_back")
    return { ...ruled, outcome: "rolled_back", reason: turned.why ?? "", evidence: unmet[0]?.evidence };
  if (own.length > 0) {
    if (unmet.length > 0) return { ...ruled, reason: `${listed(unmet.map(({ check }) => check))} did not pass` };
    // A model's checks do not stand in for what the unit that was split had to show.
    if (!(unit.part && unit.proof)) return reviewed(board, turn, work, { ...ruled, proof: "its own checks" });
  }
  if (snapshot.tree === turn.untouched.tree && !unit.run) return { ...ruled, reason: "it changed nothing" };
  if (turn.midGroup) return reviewed(board, turn, work, { ...ruled, proof: "its group" });
  const shown = turn.mustProve
    ? await prove(run, board.plan.checks, turn.base, snapshot, own.length > 0 ? undefined : verdicts)
    : ({ proof: "no regressions only" } as const);
  return "proof" in shown ? reviewed(board, turn, work, { ...ruled, ...shown }) : { ...ruled, ...shown };
}

/** A reviewer can send passing work back while attempts are left. After that, a person decides. */
async function reviewed(board: Board, { unit, away }: Turn, work: Cycled, accepted: Ruled): Promise<Ruled> {
  const run = board.run.scope(unit.id);
  const findings: string[] = [];
  for (const role of unit.run ? [] : board.plan.cycle.filter(({ review }) => review)) {
    const known = work.reviews.find((review) => review.role === role.name && review.commit === work.snapshot.commit);
    const review =
      known ?? (await run.agent({ ...role, review: true }, work.snapshot, { context: reviewBrief(unit) })).review;
    if (review.status !== "approved") findings.push(`${role.name}: ${review.findings.join("; ") || "objects"}`);
  }
  if (findings.length === 0) return accepted;
  const { outcome, better, verdicts } = accepted;
  const held = { outcome, better, verdicts, reason: "a reviewer held it back", evidence: findings.join("\n") };
  if (board.attemptsLeft(unit.id) > 0) return held;
  const question = `${unit.id} passes its checks, but a reviewer has not approved. Accept it?\n${held.evidence}`;
  await board.mark(unit.id, { state: "waiting", why: "for an approval" });
  const approval = await away(() => run.approve(question, work.snapshot));
  return approval.approved ? accepted : { ...held, reason: `a person rejected it: ${approval.reason}` };
}
