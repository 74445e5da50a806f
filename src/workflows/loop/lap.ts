/** One lap of a loop: its sessions, their judging, and what it hands to the next. */

import {
  checkInOrder,
  describeDropped,
  describeReviews,
  describeVerdicts,
  holds,
  isComparedSideBySide,
  type LapOutcome,
  losesUnexplained,
  type Milestone,
  oneLine,
  pairsOf,
  type Ratcheted,
  type Role,
  type Run,
  type Snapshot,
  section,
  sections,
  summariseMeasured,
  union,
  type Verdict,
} from "../../sdk/index.ts";
import { type Cycled, cycle } from "../cycle.ts";
import { describeLaps, withLap } from "../history.ts";
import {
  describePutBack,
  droppedFrom,
  HOW_TO_ASK,
  type JudgedWork,
  judgeWork,
  RESTORE_OR_KEEP,
} from "../judge-work.ts";
import { meetsAbort, stopForAbort } from "../stops.ts";
import { describeProof, freezeFailingTests, TESTER_TASK } from "../tests-first.ts";
import type { LoopState, Plan, Position } from "./plan.ts";

/** What becomes of a lap. */
interface Decision extends Omit<Ratcheted, "why"> {
  /** Why it was rolled back, or why a draft whose checks pass still cannot go to the branch. */
  why?: string;
  /** What changes in the loop's state. */
  next?: Partial<LoopState>;
}

/** Where a lap stands in a search. */
export type LapPlace = Pick<Extract<Milestone, { type: "lap" }>, "parent" | "branch" | "joined" | "replaces">;

export interface EndedLap extends Pick<Ratcheted, "outcome" | "better"> {
  /** The work as it was judged. */
  position: Pick<Position, "snapshot" | "verdicts" | "measured">;
}

export async function lap(run: Run, plan: Plan, roles: Role[], state: LoopState): Promise<LoopState> {
  return (await endLap(run, plan, roles, state, await sessions(run, plan, roles, state))).state;
}

/** Runs the tester. Failing tests are frozen, and do not count as a lap. Any other result is judged as a lap. */
export async function testerSession(
  run: Run,
  plan: Plan,
  tester: Role,
  builders: Role[],
  before: LoopState,
): Promise<LoopState> {
  const { best } = before;
  const work = await sessions(run, plan, [tester], before, { asked: TESTER_TASK });
  const { snapshot, question } = work;
  const state = { ...before, wantsTests: false, question };
  const red = await freezeFailingTests(run, best, work, (tests) => judgeAll(run, plan, tests, tests), plan.abort);
  if (red) {
    const testedFirst = state.testedFirst || (!red.wroteCode && state.history.laps === 0);
    return {
      ...state,
      testedFirst,
      best: { snapshot, verdicts: red.verdicts },
      draft: { tests: snapshot, onto: best.snapshot },
      lacking: undefined,
    };
  }
  const told = { ...state, testerSaid: work.explanation };
  if (snapshot.tree !== best.snapshot.tree) return (await endLap(run, plan, [tester], told, work)).state;
  return question ? { ...told, wantsTests: true } : lap(run, plan, builders, told);
}

/** Verdicts that could satisfy the run are confirmed without any cache. `base` holds tests that are not yet on the branch. */
export async function judgeAll(run: Run, plan: Plan, snapshot: Snapshot, base?: Snapshot): Promise<Verdict[]> {
  const verdicts = await checkInOrder(plan.checks, snapshot, (check) => run.check(check, snapshot, { base }));
  if (!plan.checks.some(({ cache }) => cache) || plan.pursued.length > 0 || !holds(plan.done, verdicts))
    return verdicts;
  return checkInOrder(plan.checks, snapshot, (check) => run.check(check, snapshot, { base, clean: true }));
}

/** A lap's sessions, on the state's best. `asked` is what counts as done, and `more` is added to the brief. */
export function sessions(
  run: Run,
  plan: Plan,
  roles: Role[],
  state: LoopState,
  options: { lap?: number; asked?: string; more?: string } = {},
): Promise<Cycled> {
  const { best, history, reviews, rejection, lacking, dropped, draft } = state;
  const { lap = history.laps + 1, asked = describeProof(plan.proof, draft !== undefined), more } = options;
  const { putBack, lost } = history.recent.at(-1) ?? {};
  return cycle(run, roles, best.snapshot, {
    lap,
    task:
      sections(
        section("Task", plan.goal),
        section("A person asked for these changes", plan.feedback),
        section("What counts as done", asked),
      ) || undefined,
    context: sections(
      describeVerdicts(best.verdicts, plan.checks, plan.rules.reversed),
      describeLaps(history.recent),
      more,
      section("Put back in the last lap", putBack ?? (lost ? HOW_TO_ASK : undefined)),
      section("Why the work is not done yet", (dropped ?? lacking) && `pawl found that ${dropped ?? lacking}.`),
      describeReviews(reviews),
      section("A person rejected the last result", rejection),
    ),
    forReviewers: section("A person asked for these changes", plan.feedback),
  });
}

/** Judges a lap's work, keeps it or rolls it back, and records that. */
export async function endLap(
  run: Run,
  plan: Plan,
  roles: Role[],
  state: LoopState,
  work: Cycled,
  place: LapPlace = { parent: state.bestLap },
): Promise<{ state: LoopState; ended: EndedLap }> {
  const { best, history, draft } = state;
  const number = history.laps + 1;
  const verdictsOn = async (snapshot: Snapshot): Promise<Verdict[]> =>
    snapshot.tree === best.snapshot.tree ? best.verdicts : judgeAll(run, plan, snapshot, draft?.tests);
  const to = draft && !work.guarded ? draft.tests : best.snapshot;
  const judged = await judgeWork(run, work.snapshot, verdictsOn, { to, lap: number });
  const { putBack } = judged;
  const decision = await keepOrRollBack(run, plan, state, work, judged);
  const { outcome, better, why, provisional, next } = decision;
  const measured = summariseMeasured(judged.verdicts, decision);
  const after: LoopState = { ...state, ...next };

  const tampered = union(work.tampered, putBack?.paths ?? []);
  const { commit } = outcome === "rolled_back" ? work.snapshot : after.best.snapshot;
  await run.record({
    ...{ type: "lap", lap: number, outcome, commit, tampered, provisional, ...place },
    why: [putBack?.why, why].filter(Boolean).join("; ") || undefined,
    roles: roles.filter(({ review }) => !review).map(({ name }) => name),
    draft: after.draft && true,
    verdicts: measured,
  });
  if (meetsAbort(plan, judged.verdicts)) await stopForAbort(run, plan, `lap ${number}`);

  const summary = {
    ...{ lap: number, outcome, why, ignored: work.ignored },
    // The brief and the stop call these protected, and advise lifting them, which would let a secret through.
    tampered: tampered.filter((path) => !work.secrets?.includes(path)),
    changed: work.changed.slice(0, 6),
    putBack: putBack && describePutBack(putBack),
    lost: judged.verdicts.some(losesUnexplained) || undefined,
    broke: judged.verdicts.flatMap(({ broke }) => (outcome === "rolled_back" && broke?.names.slice(0, 3)) || []),
    said: oneLine(work.reply, 400),
  };
  const isWhole = outcome !== "rolled_back" && !putBack;
  const handedOn: LoopState = {
    ...after,
    bestLap: outcome === "kept" ? number : state.bestLap,
    search: better ? undefined : state.search,
    history: withLap(history, summary, judged.snapshot.tree, better),
    reviews: work.reviews.length > 0 && outcome !== "rolled_back" ? work.reviews : state.reviews,
    question: work.question,
    stallHelpersUsed: better ? 0 : state.stallHelpersUsed,
    improved: state.improved || better,
    dropped: droppedAfter(plan, state, outcome, work, judged),
    explanation: isWhole ? (work.explanation ?? state.testerSaid) : undefined,
    outOfBudget: work.last || decision.outOfTime,
    sessionsSoFar: Math.max(state.sessionsSoFar ?? 0, work.sessionsSoFar ?? 0),
  };
  const position = { snapshot: judged.snapshot, verdicts: judged.verdicts, measured };
  return { state: handedOn, ended: { outcome, better, position } };
}

/** Work that lost something new to a put-back stays unfinished until a later lap is kept. */
function droppedAfter(
  plan: Plan,
  state: LoopState,
  outcome: LapOutcome,
  work: Cycled,
  { putBack }: JudgedWork,
): string | undefined {
  if (outcome === "rolled_back") return state.dropped;
  const paths = droppedFrom(work, putBack, plan.proof);
  return paths.length > 0 ? describeDropped(paths) : outcome === "kept" ? undefined : state.dropped;
}

/** The abort condition and a change that is too large roll a lap back here. All else is for the ratchet to say. */
async function keepOrRollBack(
  run: Run,
  plan: Plan,
  state: LoopState,
  work: Cycled,
  judged: JudgedWork,
): Promise<Decision> {
  const { best, draft } = state;
  const { snapshot, verdicts } = judged;
  // If an earlier session of the lap changed something, that much is still judged.
  const discarded = work.snapshot.tree === best.snapshot.tree ? work.discarded : undefined;
  const why = meetsAbort(plan, verdicts) ? "it met the abort condition" : discarded;
  if (why) return { outcome: "rolled_back", better: false, why };

  // A change that cannot be told from noise may hide a loss, so it is kept only if the user has asked for that.
  const pursuesNoise = pairsOf(plan.checks, best.verdicts, verdicts).some(
    ({ check, before }) => plan.pursued.includes(check) && isComparedSideBySide(check, before),
  );
  // A draft is compared with its own best, and the branch stays where it is.
  const ratcheted = await run.keep(snapshot, {
    ...plan.rules,
    keep: plan.rules.keep ?? (pursuesNoise && !draft ? "better" : undefined),
    ...(draft && { over: best.snapshot, base: draft.tests }),
  });
  const latest = ratcheted.outcome === "kept" ? { snapshot, verdicts } : best;
  if (!draft || ratcheted.outcome === "rolled_back") return { ...ratcheted, next: { best: latest } };

  const tests = ratcheted.provisional ? snapshot : draft.tests;
  const asDraft = { ...ratcheted, provisional: undefined, next: { best: latest, draft: { ...draft, tests } } };
  return holds(plan.done, latest.verdicts) ? landDraft(run, plan, latest.snapshot, draft.onto, asDraft) : asDraft;
}

/**
 * Squashes a draft whose tests now pass into one commit on the branch's tip. The ratchet has not yet compared it with
 * that tip, so it is asked again. If it says no, the work stays a draft.
 */
async function landDraft(run: Run, plan: Plan, draft: Snapshot, onto: Snapshot, asDraft: Decision): Promise<Decision> {
  const snapshot = await run.commit(draft, { onto });
  const verdicts = await judgeAll(run, plan, snapshot);
  const { outcome, why, provisional } = await run.keep(snapshot, { reversed: plan.rules.reversed, freeze: true });
  if (outcome !== "rolled_back") {
    const next = { best: { snapshot, verdicts }, draft: undefined, lacking: undefined };
    return { outcome: "kept", better: true, provisional, next };
  }
  const how = verdicts.some(losesUnexplained) ? `. ${RESTORE_OR_KEEP}` : "";
  const lacking = `the checks pass, but compared with the start, ${why}${how}`;
  return { ...asDraft, why, next: { ...asDraft.next, lacking } };
}
