/** A run as the API returns it. Every list is bounded, and the long ones have routes of their own. */

import { basename } from "node:path";
import type { StoredRun } from "../../engine/stored-run.ts";
import type { IgnoredCopy } from "../../git/ignored-copies.ts";
import type { EventOf, Saying } from "../../journal/events.ts";
import { ignoredPathsIn } from "../../journal/ignored-state.ts";
import { inShort } from "../../sdk/behaviour.ts";
import { summarise, type UnitOutline, type VerdictSummary } from "../../sdk/protocol.ts";
import type { UnitState, UnitStatus } from "../../sdk/unit-state.ts";
import { count, excerpt, oneLine } from "../../sdk/words.ts";
import { type Budget, budgetsOf } from "../view/budgets.ts";
import { failingFirst } from "../view/report/path.ts";
import { withReplies } from "../view/requests.ts";
import type { Activity } from "../view/state.ts";
import { type Phase, phaseOf, type Status, statusOf, unitsOf } from "../view/status.ts";
import { verdictsOn } from "../view/step-details.ts";
import { UNIT_STATES } from "../view/units.ts";
import type { MergeState } from "./checkouts.ts";
import type { Pending, WatchedRun } from "./watched.ts";

export interface RunSummary
  extends MergeState,
    Pick<Status, "run" | "live" | "stop" | "detail" | "spent" | "estimated" | "unknownAction"> {
  /** `needs_human` whenever a request is open, even while the run goes on. */
  phase: Phase;
  /** The time to reply to each of those requests is over. */
  hasExpired?: boolean;
  /** The latest run that was started to revise its work. */
  revisedBy?: string;
  title: string;
  /** The folder of its project. */
  root: string;
  started: number;
  updated: number;
  looping: boolean;
  /** What it asks of a person, or is doing, or why it stopped. */
  line: string;
  checks: { passing: number; total: number };
  units?: Partial<Record<UnitState, number>> & { total: number };
}

export interface Overview extends RunSummary, Omit<Status, "units" | "requests" | "line"> {
  seq: number;
  /** Snapshots in the run's store: what it began from, and its best. */
  base: string;
  best: string;
  budgets: Budget[];
  requests: Pick<EventOf<"request">, "id" | "kind" | "text" | "commit" | "command" | "merge" | "expires">[];
  activities: (Activity & { key: string })[];
  /** What a person has said, and no session has finished with. */
  messages: Saying[];
  reflection?: EventOf<"reflection">;
  /** What a person asked of the run that this one revises. */
  feedback?: string;
  /** A person has chosen to go on without running the unknown action again. */
  wentOnWithout?: boolean;
  /** Whether one loop works on a score. */
  hasExperiments: boolean;
  writesOwnChecks?: boolean;
  tampered: string[];
  refused: string[];
  ignored: Pick<IgnoredCopy, "work" | "workCount">;
  pending?: Pending;
  failure?: string;
}

export type UnitRow = Pick<UnitOutline, "id" | "title" | "needs" | "scope"> &
  Pick<UnitStatus, "state" | "attempts" | "why" | "proof" | "evidence"> & {
    /** The root causes, each with what went wrong there. */
    causes: { id: string; why?: string }[];
    causeCount: number;
  };

const MOST_VERDICTS = 50;

export function summaryOf(watched: WatchedRun): RunSummary {
  const { live, run, pending } = watched;
  const state = withReplies(run, watched.state);
  const status = statusOf(state, live);
  const { stop, detail, spent, estimated, verdicts, goal, unknownAction } = status;
  const { origin, time } = state.started;
  const [request] = state.ledger.requests.open;
  const [activity] = live ? state.activities.values() : [];
  const states = Object.values(status.units ?? {}).map((unit) => unit.state);
  const counts = UNIT_STATES.map((name) => [name, states.filter((one) => one === name).length]);
  const untitled = `${states.length > 0 ? count(states.length, "unit") : basename(origin.file ?? "A run")} of ${basename(origin.root)}`;
  const going = live || pending === "resuming";
  return {
    run: run.name,
    phase: request ? "needs_human" : going ? "running" : phaseOf(state, live),
    hasExpired:
      request && state.ledger.requests.open.every(({ expires }) => expires !== undefined && expires <= Date.now()),
    live,
    stop,
    detail,
    title: oneLine(
      goal
        ?.trim()
        .split("\n", 1)[0]
        ?.replace(/^#+ /, "")
        .replace(/(\*\*|`)(\S(?:.*?\S)?)\1(?!\w)/g, "$2") || untitled,
      160,
    ),
    root: origin.root,
    started: time,
    updated: state.ledger.clock.at,
    looping: state.looping,
    line: oneLine(
      (request && inShort(request, 200)) ?? (activity ? `${activity.label}: ${activity.detail}` : going ? "" : detail),
      200,
    ),
    spent,
    estimated,
    unknownAction,
    checks: { passing: verdicts.filter((verdict) => verdict.status === "pass").length, total: verdicts.length },
    units: states.length > 0 ? { ...Object.fromEntries(counts), total: states.length } : undefined,
  };
}

export function overviewOf(watched: WatchedRun): Overview {
  const { live, run, pending } = watched;
  const state = withReplies(run, watched.state);
  const { ledger, started } = state;
  const status = statusOf(state, live);
  const best = ledger.standing.snapshot.commit;
  // A workflow that has kept nothing yet has still judged its start.
  if (status.verdicts.length === 0 && !state.looping) status.verdicts = verdictsOn(run, best).map(summarise);
  const { units: _, ...rest } = status;
  // A stopped run has yet to read its inbox, where a withdrawal ends all that was said before it.
  const unread = run.journal.unread().map(({ message }) => message);
  const withdrawal = unread.findLastIndex(({ type }) => type === "unsay");
  const queued = unread.slice(withdrawal + 1).filter((message) => message.type === "say");
  const messages: Saying[] = [...(withdrawal < 0 ? ledger.memory.messages.pending : []), ...queued];
  return {
    ...rest,
    ...summaryOf(watched),
    goal: status.goal && excerpt(status.goal, 20_000),
    verdicts: ofTheirChecks(run, best, worstFirst(status.verdicts)),
    seq: state.seq,
    base: started.origin.base.commit,
    best,
    budgets: budgetsOf(state, live),
    requests: ledger.requests.open.slice(0, 20).map(({ id, kind, text, commit, command, merge, expires }) => ({
      id,
      kind,
      text,
      commit,
      command,
      merge,
      expires,
    })),
    activities: live ? [...state.activities].slice(0, 50).map(([key, activity]) => ({ key, ...activity })) : [],
    messages: messages.map(({ text, keep, unit }) => ({ text, keep, unit })),
    reflection: state.reflection,
    feedback: watched.feedback && excerpt(watched.feedback, 20_000),
    wentOnWithout: state.action?.isDeclined,
    hasExperiments: state.units.size === 0 && ledger.laps > 0 && ledger.checks.some(({ score }) => score),
    writesOwnChecks: state.terms?.writesOwnChecks,
    ...ledger.trace,
    ignored: ignoredPathsIn(ledger.ignored),
    pending,
    failure: run.trouble,
  };
}

/** The ratchet gives verdicts of its own, under its own step. A page links to the step that has the check's output. */
function ofTheirChecks(run: StoredRun, commit: string, verdicts: VerdictSummary[]): VerdictSummary[] {
  if (!verdicts.some(({ id = "" }) => /(^|\/)keep#\d+$/.test(id))) return verdicts;
  const ids = new Map(verdictsOn(run, commit).map(({ check, id }) => [check, id]));
  return verdicts.map((verdict) => ({ ...verdict, id: ids.get(verdict.check) ?? verdict.id }));
}

export function worstFirst<Verdict extends VerdictSummary>(verdicts: Verdict[]): Verdict[] {
  return failingFirst(verdicts).slice(0, MOST_VERDICTS);
}

/** Those that are stuck come first. */
export function unitRowsOf({ state, live }: WatchedRun): UnitRow[] {
  return unitsOf(state, live)
    .map(([id, { blockedBy = [], ...mark }]) => {
      const { title = "", needs = [], scope, evidence } = state.units.get(id) ?? {};
      const causes = blockedBy.slice(0, 10).map((cause) => ({ id: cause, why: state.units.get(cause)?.why }));
      return { id, title, needs, scope, ...mark, evidence, causes, causeCount: blockedBy.length };
    })
    .sort((a, b) => UNIT_STATES.indexOf(a.state) - UNIT_STATES.indexOf(b.state));
}
