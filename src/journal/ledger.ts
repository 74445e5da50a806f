import { add, NOTHING, type Spend } from "../sdk/budget.ts";
import type { Limits } from "../sdk/limits.ts";
import { DEFAULT_LIMITS } from "../sdk/limits.ts";
import type { Work } from "../sdk/nouns.ts";
import type { RunSettings } from "../sdk/settings.ts";
import type { Entry, Ledger, Started } from "./events.ts";
import { foldIgnored } from "./ignored-state.ts";
import { afterJudging } from "./judge-state.ts";
import { foldNotesState, initialNotesState } from "./notes-state.ts";

export function initialLedger({ ignored, settings, start, delivered, time, notes }: Entry<Started>): Ledger {
  return {
    settings,
    spent: NOTHING,
    laps: 0,
    accounts: {},
    clock: { at: time, running: true },
    standing: { snapshot: start, records: {} },
    reversed: [],
    delivered,
    checks: [],
    lifts: [],
    trace: { tampered: [], refused: [] },
    ...(ignored && { ignored: { copies: ignored, beforeLap: ignored } }),
    roles: [],
    resting: {},
    requests: { asked: 0, open: [] },
    memory: initialNotesState(notes),
  };
}

/** Stored checkpoints lack any field that is new, and saved displays are redone only when `FOLD_VERSION` is raised. */
export function ledgerAfterEvent(before: Ledger, entry: Entry): Ledger {
  // The run may be down when its limits change, so that leaves its clock alone.
  if (entry.type === "limits") {
    const settings = { ...before.settings, limits: { ...before.settings.limits, ...entry.limits } };
    return { ...before, settings, limitChanges: (before.limitChanges ?? 0) + 1 };
  }
  // The gap before a resume is time that the run was down.
  const awakeUntil = entry.time - (entry.type === "suspended" ? entry.milliseconds : 0);
  const spent = entry.type === "resumed" ? before.spent : spentAt(before, awakeUntil);
  const running =
    entry.type === "clock"
      ? entry.running
      : entry.type === "resumed" || (entry.type !== "stopped" && before.clock.running);
  const [memory, ignored] = [foldNotesState(before.memory, entry), foldIgnored(before.ignored, entry)];
  const ledger = { ...before, spent, clock: { at: entry.time, running }, memory, ...(ignored && { ignored }) };
  const { requests, trace } = ledger;
  switch (entry.type) {
    case "resumed":
      return { ...ledger, settings: entry.settings };
    case "included":
      // Scores and chance failures that were seen with the old files say nothing about the new ones.
      return {
        ...ledger,
        standing: { ...ledger.standing, records: {} },
        flaky: undefined,
        includedVersion: entry.includedVersion,
      };
    case "lap":
      return { ...ledger, laps: ledger.laps + 1, roles: firstFew(ledger.roles, entry.roles) };
    case "plan":
      return afterJudging({ ...ledger, settings: { ...ledger.settings, plannedSessions: entry.sessions } }, entry);
    case "refused":
      return { ...ledger, trace: { ...trace, refused: firstFew(trace.refused, [entry.host]) } };
    case "result": {
      const { tampered } = (entry.output ?? {}) as Partial<Work>;
      return tampered?.length
        ? { ...ledger, trace: { ...trace, tampered: firstFew(trace.tampered, tampered) } }
        : ledger;
    }
    case "session":
      return charge(ledger, entry.accounts, { sessions: 1 });
    case "usage":
      return charge(ledger, entry.accounts, entry.spend);
    case "fault":
      return {
        ...charge(ledger, entry.accounts, { sessions: -1 }),
        resting: { ...ledger.resting, [entry.agent]: entry.until },
      };
    case "start":
      return {
        ...ledger,
        proof: ledger.proof ?? entry.proof,
        acts: entry.action ? firstFew(ledger.acts ?? [], [entry.action]) : ledger.acts,
      };
    case "delivered":
      return { ...ledger, delivered: entry.commit };
    case "request":
      return { ...ledger, requests: { asked: requests.asked + 1, open: [...requests.open, entry] } };
    case "reply":
      return { ...ledger, requests: { ...requests, open: requests.open.filter(({ id }) => id !== entry.id) } };
    default:
      return afterJudging(ledger, entry);
  }
}

/** The run's spend at a moment since its last event. */
export function spentAt({ spent, clock }: Ledger, now: number): Spend {
  return clock.running ? add(spent, { time: Math.max(0, now - clock.at) }) : spent;
}

export function limitsOf({ limits, subscribed, plannedSessions = 0 }: RunSettings): Limits {
  const sessions = Math.max(Number(DEFAULT_LIMITS.sessions), plannedSessions);
  return { ...DEFAULT_LIMITS, sessions, ...(subscribed && { dollars: "none" }), ...limits };
}

/** Adds spending to the run and to some accounts. The run's own time comes from its clock, and not from its sessions. */
function charge(ledger: Ledger, names: string[], spend: Partial<Spend>): Ledger {
  const accounts = { ...ledger.accounts };
  for (const name of names) accounts[name] = add(accounts[name] ?? NOTHING, spend);
  return { ...ledger, accounts, spent: add(ledger.spent, { ...spend, time: 0 }) };
}

/** The ledger has to stay small. */
function firstFew(known: string[], more: string[] = []): string[] {
  return [...new Set([...known, ...more])].slice(0, 20);
}
