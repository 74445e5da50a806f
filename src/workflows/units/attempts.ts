import {
  type Assignment,
  describeIgnored,
  describeReached,
  limitOf,
  listed,
  oneLine,
  type Role,
  type Run,
  raiseFlag,
  summarise,
  union,
  type Verdict,
} from "../../sdk/index.ts";
import { cycle } from "../cycle.ts";
import { beginHistory, stalled, withLap } from "../history.ts";
import { describePutBack } from "../judge-work.ts";
import { describeProof, freezeFailingTests, TESTER_TASK } from "../tests-first.ts";
import { type Attempted, judgeAttempt, judgeFor, judgesOf } from "./acceptance.ts";
import type { Accepted, Board, Correction } from "./board.ts";
import { askFor, type Obstacle } from "./preconditions.ts";
import type { Best, Judgement, Turn } from "./turn.ts";
import { reviewBrief, unitBrief } from "./unit-brief.ts";

/** A unit's own small loop. Each attempt is one lap. */
export async function attempts(board: Board, given: Turn): Promise<Accepted | Obstacle> {
  let turn = given;
  const { id, skipIfMet } = turn.unit;
  const run = board.run.scope(id);
  const details = board.detailsOf(id);
  details.base = turn.untouched;
  let best: Best = {
    snapshot: turn.from,
    verdicts: await judgeFor(board, turn, turn.from, turn.untouched),
    touchesTests: turn.from.tree !== turn.frozen.tree,
  };
  const broken = best.verdicts.find(({ status }) => status === "error");
  if (broken && turn.from === turn.base)
    return { state: "blocked", why: `${broken.check} could not run: ${broken.reason}`, at: `${id}/checks` };
  if (skipIfMet && (turn.own.length === 0 || allPass(best.verdicts)) && !details.corrections) {
    return { snapshot: turn.from, proof: turn.own.length > 0 ? "its own checks" : "its parts" };
  }

  let [history, said] = [beginHistory(turn.from.tree), ""];
  while (board.attemptsLeft(id) > 0 && !stalled(history, run.givenLimits)) {
    const lap = await nextLap(board, run);
    const attempt = board.statusOfUnit(id).attempts + 1;
    await board.mark(id, { state: "running", attempts: attempt, lap });
    const { tester, builders } = board.rolesOf(turn.unit);
    let [roles, work]: [Role[], Attempted | undefined] = [builders, undefined];
    if (tester && history.laps === 0 && turn.from === turn.untouched) {
      const tests = await doWork(board, turn, best, [tester], { lap, attempt, asked: TESTER_TASK });
      const red = await freezeFailingTests(run, best, tests, (snapshot) =>
        judgeFor(board, turn, snapshot, snapshot, snapshot),
      );
      if (red) {
        turn = { ...turn, frozen: tests.snapshot };
        best = { snapshot: tests.snapshot, verdicts: red.verdicts };
      } else if (tests.snapshot.tree !== best.snapshot.tree || tests.question) [roles, work] = [[tester], tests];
    }
    work ??= await doWork(board, turn, best, builders, { lap, attempt, asked: askedOf(turn) });
    const judged = await judgeAttempt(board, turn, best, work, lap);
    await recordLap(run, id, lap, roles, work, judged);
    if ("proof" in judged)
      return {
        snapshot: judged.snapshot,
        proof: judged.proof,
        provisional: judged.provisional,
        unproved: judged.unproved,
      };

    const { outcome, snapshot, verdicts, touchesTests, dropped } = judged;
    board.correct(id, correctionOf(attempt, work, judged));
    if (outcome !== "rolled_back" && !turn.unit.run) best = { snapshot, verdicts, touchesTests, dropped };
    history = withLap(
      history,
      { lap, outcome, changed: [], tampered: [], said: "", broke: [] },
      snapshot.tree,
      judged.better,
    );
    said = oneLine(work.reply, 200);
    const { question } = work;
    const declined = question === undefined ? undefined : await turn.away(() => askFor(board, id, question));
    if (declined) return declined;
    // If a person answered a question after the last attempt, the unit gets one more.
    if (question !== undefined && board.attemptsLeft(id) === 0)
      details.attemptsBeforeReset = (details.attemptsBeforeReset ?? 0) + 1;
  }
  return {
    state: "failed",
    why: `${oneLine(details.corrections?.at(-1)?.reason ?? "", 400)}${said && ` The agent's last words: "${said}"`}`,
    at: `${id}/attempt ${board.statusOfUnit(id).attempts}`,
  };
}

function askedOf({ unit, mustProve, frozen, base }: Turn): string | undefined {
  return describeProof(mustProve ? "tests" : unit.proof === "none" ? "none" : "checks", frozen !== base);
}

function recordLap(
  run: Run,
  unit: string,
  lap: number,
  roles: Role[],
  work: Attempted,
  judged: Judgement,
): Promise<void> {
  const { outcome, verdicts, putBack } = judged;
  return run.record({
    ...{ type: "lap", lap, unit, outcome },
    roles: roles.filter(({ review }) => !review).map(({ name }) => name),
    why: "reason" in judged ? judged.reason : undefined,
    provisional: "proof" in judged ? judged.provisional : undefined,
    commit: (outcome === "rolled_back" ? work : judged).snapshot.commit,
    tampered: union(work.tampered, putBack?.paths ?? []),
    verdicts: verdicts.map(summarise),
  });
}

function correctionOf(
  attempt: number,
  { tampered, ignored, cut }: Attempted,
  judged: Judgement & Correction,
): Correction {
  const parts = [
    `Attempt ${attempt}: ${judged.reason}.`,
    judged.putBack && describePutBack(judged.putBack),
    tampered.length > 0 && `Protected, so put back: ${listed(tampered)}.`,
    describeIgnored(ignored),
    cut && `Its session ended early: ${cut}`,
  ];
  return { reason: parts.filter(Boolean).join(" "), evidence: judged.evidence };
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

async function doWork(
  board: Board,
  turn: Turn,
  best: Best,
  roles: Role[],
  { lap, attempt, asked }: { lap: number; attempt: number; asked?: string },
): Promise<Attempted> {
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
  const brief = unitBrief(board, turn.unit, judgesOf(board, turn), best.verdicts, asked);
  const work = await cycle(run, roles, best.snapshot, {
    ...brief,
    lap,
    unit,
    forReviewers: reviewBrief(turn.unit),
  });
  board.state.outOfBudget = work.last;
  return work;
}
