import type { Spend } from "../../sdk/budget.ts";
import type { Basis } from "../../sdk/claim.ts";
import type { Evidence, StopReason } from "../../sdk/nouns.ts";
import type { Proof } from "../../sdk/proof.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import type { UnitStatus } from "../../sdk/unit-state.ts";
import { lineageOf } from "./lineage.ts";
import type { RunState } from "./state.ts";

/** What `--json` prints, and what the library returns. */
export interface Status {
  run: string;
  /** Null while the run is live, and after a crash. */
  stop: StopReason | null;
  live: boolean;
  detail: string;
  at: string | null;
  next: string | null;
  goal?: string;
  branch?: string;
  commit: string;
  spent: Omit<Spend, "time"> & { laps: number; seconds: number };
  /** Set when dollars are an estimate for a subscription. */
  estimated?: true;
  sandbox?: string;
  /** What a satisfied run rests on. */
  basis?: Basis;
  /** What has to show that the goal is met. With units, each has its own. */
  proof?: Proof;
  /** The tests that were added, changed and lost since the original start, and what they prove. */
  evidence?: Evidence;
  verdicts: VerdictSummary[];
  /** An irreversible command that was interrupted, so that nobody knows whether it took effect. */
  unknownAction?: string;
  /** What `deliver` did. */
  delivery?: string;
  units?: Record<string, Pick<UnitStatus, "state" | "attempts" | "blockedBy" | "why" | "proof">>;
  requests?: { id: string; kind: string; text: string; commit?: string; expires?: string }[];
  /** When a wait for a quota or a timer ends. */
  waitingUntil?: string;
  from?: string;
  /** This run and those that it went on from, oldest first, and what they spent together. */
  line?: { runs: string[]; spent: Status["spent"] };
  /** The run that this one builds again. */
  rebuilds?: string;
}

export const EXIT_CODES: Record<StopReason, number> = {
  satisfied: 0,
  error: 1,
  no_progress: 3,
  budget_exceeded: 4,
  blocked: 5,
  needs_human: 6,
  stopped: 130,
};

export type Phase = StopReason | "running" | "interrupted";

/** How a run stands, in a word. It needs a person whenever a request is open, even while it goes on. */
export function phaseOf({ stop, ledger }: RunState, live: boolean): Phase {
  if (stop || !live) return stop?.stop ?? "interrupted";
  return ledger.requests.open.length > 0 ? "needs_human" : "running";
}

export function statusOf(state: RunState, live: boolean): Status {
  const { started, ledger, stop } = state;
  const line = lineageOf(state, live);
  const date = (time?: number): string | undefined => (time === undefined ? undefined : new Date(time).toISOString());
  const requests = ledger.requests.open.map(({ id, kind, text, commit, expires }) => ({
    id,
    kind,
    text,
    commit,
    expires: date(expires),
  }));
  const activities = [...state.activities];
  return {
    run: started.run,
    stop: stop?.stop ?? null,
    live,
    detail: stop?.detail ?? (live ? "running" : "interrupted: pawl was killed, or the machine went down"),
    at: stop?.at ?? activities[0]?.[0] ?? null,
    next: stop?.next ?? (live ? null : `pawl resume ${started.run}`),
    goal: ledger.settings.goal,
    branch: started.branch,
    commit: ledger.delivered,
    spent: shown(ledger.laps, state.spent(live)),
    estimated: state.estimated || undefined,
    sandbox: state.unconfined ? "none" : state.terms?.sandbox,
    basis: stop?.result?.basis,
    proof: ledger.evidence?.proof ?? ledger.proof,
    evidence: ledger.evidence,
    verdicts: stop?.result?.verdicts ?? state.verdicts,
    unknownAction: unknownActionOf(state, live),
    delivery: stop?.result?.delivery,
    units: state.units.size > 0 ? Object.fromEntries(unitsOf(state, live)) : undefined,
    requests: requests.length > 0 ? requests : undefined,
    waitingUntil: date(
      activities.map(([, { until }]) => until).find((until) => until !== undefined && until > Date.now()),
    ),
    from: started.from,
    line: line && { runs: line.runs, spent: shown(line.laps, line.spent) },
    rebuilds: started.rebuilds?.run,
  };
}

export function unknownActionOf({ action }: RunState, live: boolean): string | undefined {
  return action && (action.isInterrupted || !live) ? action.command : undefined;
}

export function describeUnknownAction(command: string): string {
  return `\`${command}\` was interrupted, so it may or may not have taken effect`;
}

function shown(laps: number, { time, ...spent }: Spend): Status["spent"] {
  return { laps, ...spent, seconds: Math.round(time / 100) / 10 };
}

/** Nothing is running in a run that is not live: such a unit goes on when the run does. */
export function unitsOf({ units }: RunState, live: boolean): [string, NonNullable<Status["units"]>[string]][] {
  return [...units.values()].map(({ id, state, attempts, blockedBy, why, proof }) => [
    id,
    { state: state === "running" && !live ? "pending" : state, attempts, blockedBy, why, proof },
  ]);
}
