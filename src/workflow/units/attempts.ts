import { describeIgnored } from "../brief.ts";
import { describeReached, limitOf, raiseFlag } from "../budget.ts";
import { cycle } from "../cycle.ts";
import { beginHistory, remember, stalled } from "../history.ts";
import type { Snapshot, Verdict } from "../nouns.ts";
import { summarise } from "../protocol.ts";
import type { Run } from "../run.ts";
import { listed, oneLine } from "../words.ts";
import { type Attempted, type Best, judgeFor, judgesOf, rule, type Turn } from "./acceptance.ts";
import type { Board } from "./board.ts";
import { askFor, type Obstacle } from "./gates.ts";
import type { Assignment, Proof } from "./unit.ts";
import { reviewBrief, unitBrief } from "./unit-brief.ts";

export interface Accepted {
  snapshot: Snapshot;
  proof: Proof;
}

/** A unit's own small loop. Each attempt is one lap. */
export async function attempts(board: Board, turn: Turn): Promise<Accepted | Obstacle> {
  const { id, skipIfMet } = turn.unit;
  const run = board.run.scope(id);
  const notes = board.notesOf(id);
  notes.base = turn.untouched;
  let best: Best = { snapshot: turn.from, verdicts: await judgeFor(board, turn, turn.from, turn.untouched) };
  const broken = best.verdicts.find(({ status }) => status === "error");
  if (broken && turn.from === turn.base)
    return { state: "blocked", why: `${broken.check} cannot rule: ${broken.reason}`, at: `${id}/checks` };
  if (skipIfMet && (turn.own.length === 0 || allPass(best.verdicts)) && !notes.corrections) {
    return { snapshot: turn.from, proof: turn.own.length > 0 ? "its own checks" : "its parts" };
  }

  let history = beginHistory(turn.from.tree);
  while (board.attemptsLeft(id) > 0 && !stalled(history, run.givenLimits)) {
    const lap = await nextLap(board, run);
    const attempt = board.markOf(id).attempts + 1;
    await board.mark(id, { state: "running", attempts: attempt, lap });
    const work = await doWork(board, turn, best, lap, attempt);
    const ruled = await rule(board, turn, best, work);
    const { outcome, verdicts } = ruled;
    const { snapshot, tampered } = work;
    const why = "reason" in ruled ? ruled.reason : undefined;
    const roles = turn.unit.run ? [] : board.plan.cycle.filter(({ review }) => !review).map(({ name }) => name);
    await run.record({
      type: "lap",
      lap,
      unit: id,
      roles,
      outcome,
      why,
      commit: snapshot.commit,
      tampered,
      verdicts: verdicts.map(summarise),
    });
    if ("proof" in ruled) return { snapshot, proof: ruled.proof };

    const putBack = tampered.length > 0 ? ` Protected, so put back: ${listed(tampered)}.` : "";
    board.correct(id, {
      reason: `Attempt ${attempt}: ${ruled.reason}.${putBack}${work.ignored ? ` ${describeIgnored(work.ignored)}` : ""}${work.cut ? ` Its session ended early: ${work.cut}` : ""}`,
      evidence: ruled.evidence,
    });
    if (outcome === "kept" && !turn.unit.run) best = { snapshot, verdicts };
    history = remember(
      history,
      { lap, outcome, changed: [], tampered, said: "", broke: [] },
      snapshot.tree,
      ruled.better,
    );
    const { question } = work;
    const declined = question === undefined ? undefined : await turn.away(() => askFor(board, id, question));
    if (declined) return declined;
    // An answer that came after the last attempt is worth one more.
    if (question !== undefined && board.attemptsLeft(id) === 0) notes.forgiven = (notes.forgiven ?? 0) + 1;
  }
  return {
    state: "failed",
    why: oneLine(notes.corrections?.at(-1)?.reason ?? "", 400),
    at: `${id}/attempt ${board.markOf(id).attempts}`,
  };
}

/** `laps` is off for units unless the user set it. */
async function nextLap(board: Board, run: Run): Promise<number> {
  const { state } = board;
  for (;;) {
    const laps = { meter: "laps", used: state.laps, limit: limitOf(run.givenLimits, "laps") } as const;
    if (laps.used < laps.limit) return ++state.laps;
    board.outOfLaps ??= run
      .stop("budget_exceeded", describeReached(laps), { at: `lap ${laps.used}`, flags: raiseFlag(laps) })
      .then(() => {
        board.outOfLaps = undefined;
      });
    await board.outOfLaps;
  }
}

function allPass(verdicts: Verdict[]): boolean {
  return verdicts.every(({ status }) => status === "pass");
}

async function doWork(board: Board, turn: Turn, best: Best, lap: number, attempt: number): Promise<Attempted> {
  const { id, run: command, scopes, unprotect } = turn.unit;
  const run = board.run.scope(id);
  const unit: Assignment = { id, attempt, base: turn.untouched, scopes, unprotect };
  if (command !== undefined) {
    const { exitCode, output, ...work } = await run.exec(command, best.snapshot, { unit, lap });
    return {
      ...work,
      reply: "",
      reviews: [],
      failure:
        exitCode === 0 ? undefined : { reason: `\`${oneLine(command, 100)}\` exited ${exitCode}`, evidence: output },
    };
  }
  const brief = unitBrief(board, turn.unit, judgesOf(board, turn), best.verdicts, turn.mustProve);
  const work = await cycle(run, board.plan.cycle, best.snapshot, {
    ...brief,
    lap,
    unit,
    forReviewers: reviewBrief(turn.unit),
  });
  board.state.spent = work.last;
  return work;
}
