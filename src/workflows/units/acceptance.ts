import {
  type Check,
  checkInOrder,
  describeDropped,
  describeLost,
  listed,
  losesUnexplained,
  pairsOf,
  ratchet,
  type Snapshot,
  type UnitProof,
  union,
  type Verdict,
} from "../../sdk/index.ts";
import type { Cycled } from "../cycle.ts";
import { droppedFrom, type JudgedWork, judgeWork } from "../judge-work.ts";
import type { Acceptance, Board, Correction } from "./board.ts";
import { NO_FAILING_TEST, prove, whyNotRed } from "./proof.ts";
import { FEW_CHECKS, lastingChecks } from "./queue.ts";
import { reviewed } from "./review.ts";
import type { Best, Judgement, Turn } from "./turn.ts";
import type { Planned } from "./unit.ts";

/** `failure` is that of a unit's command. */
export type Attempted = Cycled & { failure?: Correction };

export function judgesOf({ plan }: Board, { own, midGroup, unit }: Turn): Check[] {
  return own.length > 0 || (midGroup && !unit.red) ? own : plan.checks;
}

export function judgeFor(
  board: Board,
  turn: Turn,
  snapshot: Snapshot,
  best: Snapshot,
  base = turn.untouched,
): Promise<Verdict[]> {
  return judgeBy(board, turn, judgesOf(board, turn), snapshot, { best, base });
}

function judgeBy(
  board: Board,
  { unit }: Turn,
  checks: Check[],
  snapshot: Snapshot,
  against: { base: Snapshot; best?: Snapshot },
): Promise<Verdict[]> {
  const [run, options] = [board.run.scope(unit.id), { ...against, unprotect: unit.unprotect ?? [] }];
  return checkInOrder(checks, snapshot, (check) => board.check(run, check, snapshot, options));
}

/** Whether an attempt is kept, and whether the unit may now go to the merge queue. */
export async function judgeAttempt(
  board: Board,
  turn: Turn,
  best: Best,
  work: Attempted,
  lap: number,
): Promise<Judgement> {
  const { unit } = turn;
  const unfit = whyUnfit(unit, work);
  if (unfit) return { snapshot: work.snapshot, outcome: "rolled_back", better: false, verdicts: [], ...unfit };

  const touchesTests = best.touchesTests || work.guarded !== undefined;
  const { snapshot, verdicts, putBack, losses } = await judgeAndPutBack(
    board,
    turn,
    { ...best, touchesTests },
    work,
    lap,
  );
  const same = snapshot.tree === best.snapshot.tree;
  const ratcheted = ratchet(
    pairsOf(judgesOf(board, turn), best.verdicts, verdicts),
    {},
    { reversed: board.plan.reversed },
  );
  const dropped = putBack?.dropped.length ? putBack.dropped : same ? best.dropped : undefined;
  const judged = {
    outcome: same ? "unchanged" : "kept",
    better: ratcheted.better,
    snapshot,
    verdicts,
    putBack,
    touchesTests,
    dropped,
  } as const;
  const accept = (acceptance: Acceptance): Promise<Judgement> =>
    reviewed(board, turn, work, { ...judged, ...acceptance, provisional: losses.length > 0 || undefined });

  if (unit.red) {
    if (same) return { ...judged, reason: NO_FAILING_TEST };
    const { tests, code } = await board.run.scope(unit.id).testsOf(turn.untouched, snapshot);
    const reason = whyNotRed(
      best.verdicts,
      verdicts,
      turn.own.length > 0,
      turn.midGroup && tests !== undefined && !code,
    );
    return reason ? { ...judged, outcome: "rolled_back", reason } : accept({ proof: "its group" });
  }
  const unmet = verdicts.filter(({ status }) => status !== "pass");
  const { lost } = losses.find(losesUnexplained) ?? {};
  const worse = ratcheted.outcome === "rolled_back" && !same ? (ratcheted.why ?? "") : lost && describeLost(lost);
  if (worse !== undefined)
    return { ...judged, outcome: same ? "unchanged" : "rolled_back", reason: worse, evidence: unmet[0]?.evidence };
  if (unmet.length > 0 && (turn.own.length > 0 || unit.proof === "checks"))
    return { ...judged, reason: `${listed(unmet.map(({ check }) => check))} did not pass` };

  // What is still suspected when no attempt is left goes to a person at the end.
  if (board.attemptsLeft(unit.id) > 0) {
    const since = { suspectSince: turn.untouched };
    const { suspected } = await board.run.scope(unit.id).prove(snapshot, judgesOf(board, turn), since);
    if (suspected) return { ...judged, reason: suspected };
  }

  const shown = await proofFor(board, turn, snapshot, unmet.length === 0);
  const isUnshown = "proof" in shown && shown.proof === "no regressions only";
  const unseen = droppedFrom(work, putBack, isUnshown ? "none" : turn.mustProve ? "tests" : "checks");
  const paths = union(dropped ?? [], unseen).filter((path) => path !== board.plan.taskFile);
  const found = paths.length > 0 ? { lacking: describeDropped(paths) } : shown;
  if ("proof" in found) return accept(found);
  const reason = putBack ? undefined : work.explanation;
  return reason
    ? accept({ proof: "the agent's word", unproved: reason })
    : { ...judged, dropped: paths.length > 0 ? paths : undefined, reason: found.lacking };
}

/** What rolls an attempt back before any check: its command failed, or its change is too large or out of scope. */
function whyUnfit({ scopes }: Planned, { failure, discarded, outside = [] }: Attempted): Correction | undefined {
  if (failure) return failure;
  if (discarded) return { reason: discarded };
  if (outside.length === 0) return undefined;
  return { reason: `it changed ${listed(outside)}, outside its scope (${listed(scopes.flat(), 5)})` };
}

/** Judges an attempt, and puts back what it lost without saying why. `losses` are the verdicts that still lose a test. */
async function judgeAndPutBack(
  board: Board,
  turn: Turn,
  best: Best,
  work: Attempted,
  lap: number,
): Promise<JudgedWork & { losses: Verdict[] }> {
  const { unit, frozen, own } = turn;
  const verdictsOn = async (snapshot: Snapshot): Promise<Verdict[]> =>
    snapshot.tree === best.snapshot.tree ? best.verdicts : judgeFor(board, turn, snapshot, best.snapshot);
  // A red unit's tests may not even load yet, so they are judged only at the end of its group.
  if (unit.red) return { snapshot: work.snapshot, verdicts: await verdictsOn(work.snapshot), losses: [] };

  // The unit's own checks may not run the tests that it changed, so other checks are watched for lost tests too.
  const watching = (): Check[] => [...own, ...board.plan.checks, ...landedChecks(board, work.guarded)];
  const watch = async (snapshot: Snapshot): Promise<Verdict[]> =>
    best.touchesTests ? judgeBy(board, turn, watching(), snapshot, { base: frozen }) : [];
  const watched = await watch(work.snapshot);
  const options = { to: work.guarded ? best.snapshot : frozen, unprotect: unit.unprotect ?? [], lap, watch: watched };
  const judged = await judgeWork(board.run.scope(unit.id), work.snapshot, verdictsOn, options);
  const all = [...judged.verdicts, ...(judged.putBack ? await watch(judged.snapshot) : watched)];
  return { ...judged, losses: all.filter(({ lost }) => lost) };
}

/** The checks of the units that have landed. Of many, only those that name one of these files. */
function landedChecks(board: Board, paths: string[] = []): Check[] {
  const all = board.having("done").flatMap((id) => lastingChecks(board, id));
  return all.length <= FEW_CHECKS ? all : all.filter(({ run = "" }) => paths.some((path) => run.includes(path)));
}

async function proofFor(
  board: Board,
  turn: Turn,
  snapshot: Snapshot,
  passes: boolean,
): Promise<{ proof: UnitProof } | { lacking: string }> {
  const { unit, own, base } = turn;
  const mustChange = unit.proof !== "checks" && !unit.run && (own.length === 0 || unit.checks.length > 0);
  if (mustChange && snapshot.tree === turn.untouched.tree) return { lacking: "it changed nothing" };
  if (turn.mustProve) return prove(board.run.scope(unit.id), board, unit, { base, work: snapshot });
  if (own.length > 0) return { proof: "its own checks" };
  if (turn.midGroup) return { proof: "its group" };
  const followsRedUnit = turn.frozen !== base;
  return { proof: followsRedUnit && passes ? "tests that failed before" : "no regressions only" };
}
