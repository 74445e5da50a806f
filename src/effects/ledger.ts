import { afterJudging, type JudgeState } from "../judge/state.ts";
import { add, DEFAULT_LIMITS, NOTHING, type Spend } from "../workflow/budget.ts";
import type { Proof, Work } from "../workflow/nouns.ts";
import type { Limits, RunSettings } from "../workflow/settings.ts";
import type { Entry, EventOf, Started } from "./events.ts";
import { type Memory, memorise, openMemory } from "./memory/memory.ts";

/** What the run holds, out of the workflow's reach: a fold of its events, small enough to save at each epoch. */
export interface Ledger extends JudgeState {
  spent: Spend;
  laps: number;
  /** Spend by role, and by child where a child has limits. */
  accounts: Record<string, Spend>;
  clock: { at: number; running: boolean };
  /** The tip of the run's branch. */
  delivered: string;
  /** The proof that its loop is held to. */
  proof?: Proof;
  /** The first of the paths that were put back, and of the hosts that were refused. */
  trace: { tampered: string[]; refused: string[] };
  /** The `then` commands of the loops that have begun. */
  acts?: string[];
  /** The roles that have had a lap. */
  roles: string[];
  /** When each agent that had a fault may be tried again. */
  resting: Record<string, number>;
  requests: { asked: number; open: EventOf<"request">[] };
  memory: Memory;
}

export function openLedger({ settings, start, delivered, time, notes }: Entry<Started>): Ledger {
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
    roles: [],
    resting: {},
    requests: { asked: 0, open: [] },
    memory: openMemory(notes),
  };
}

export function post(before: Ledger, entry: Entry): Ledger {
  // The gap before a resume is time that the run was down.
  const awakeUntil = entry.time - (entry.type === "suspended" ? entry.milliseconds : 0);
  const spent = entry.type === "resumed" ? before.spent : spentAt(before, awakeUntil);
  const running =
    entry.type === "clock"
      ? entry.running
      : entry.type === "resumed" || (entry.type !== "stopped" && before.clock.running);
  const ledger = { ...before, spent, clock: { at: entry.time, running }, memory: memorise(before.memory, entry) };
  const { requests, trace } = ledger;
  switch (entry.type) {
    case "resumed":
      return { ...ledger, settings: entry.settings };
    case "lap":
      return { ...ledger, laps: ledger.laps + 1, roles: some(ledger.roles, entry.roles) };
    case "plan":
      return afterJudging({ ...ledger, settings: { ...ledger.settings, plannedSessions: entry.sessions } }, entry);
    case "refused":
      return { ...ledger, trace: { ...trace, refused: some(trace.refused, [entry.host]) } };
    case "result": {
      const { tampered } = (entry.output ?? {}) as Partial<Work>;
      return tampered?.length ? { ...ledger, trace: { ...trace, tampered: some(trace.tampered, tampered) } } : ledger;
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
        acts: entry.action ? some(ledger.acts ?? [], [entry.action]) : ledger.acts,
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

/** An account's time is that of its sessions; the run's is its own clock. */
function charge(ledger: Ledger, names: string[], spend: Partial<Spend>): Ledger {
  const accounts = { ...ledger.accounts };
  for (const name of names) accounts[name] = add(accounts[name] ?? NOTHING, spend);
  return { ...ledger, accounts, spent: add(ledger.spent, { ...spend, time: 0 }) };
}

/** The ledger has to stay small. */
function some(known: string[], more: string[] = []): string[] {
  return [...new Set([...known, ...more])].slice(0, 20);
}
