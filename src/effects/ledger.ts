import { add, DEFAULT_LIMITS, NOTHING, type Spend } from "../workflow/budget.ts";
import type { Check, Work } from "../workflow/nouns.ts";
import type { Standing } from "../workflow/ratchet.ts";
import type { Limits, RunSettings } from "../workflow/settings.ts";
import type { Entry, EventOf, Started } from "./events.ts";
import { type Memory, memorise, openMemory } from "./memory/memory.ts";

/** What the run holds, out of the workflow's reach: a fold of its events, small enough to save at each epoch. */
export interface Ledger {
  settings: RunSettings;
  spent: Spend;
  laps: number;
  /** Spend by role, and by child where a child has limits. */
  accounts: Record<string, Spend>;
  clock: { at: number; running: boolean };
  standing: Standing;
  /** Checks that are meant to fail. */
  reversed: string[];
  /** The tip of the run's branch. */
  delivered: string;
  checks: Check[];
  /** The commit at which a new project's checks first passed. */
  frozenAt?: string;
  /** Protection that some unit has lifted. The tests under it may change on any tree that holds that unit's work. */
  lifts: string[];
  /** The first of the paths that were put back, and of the hosts that were refused. */
  trace: { tampered: string[]; refused: string[] };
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
  const spent = entry.type === "resumed" ? before.spent : spentAt(before, entry.time);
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
    case "plan": {
      const lifts = [...new Set([...ledger.lifts, ...entry.units.flatMap(({ unprotect = [] }) => unprotect)])];
      return { ...ledger, lifts, settings: { ...ledger.settings, plannedSessions: entry.sessions } };
    }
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
    case "check":
      return { ...ledger, checks: [...ledger.checks.filter(({ name }) => name !== entry.check.name), entry.check] };
    case "kept": {
      const frozenAt = entry.freezes ? entry.standing.snapshot.commit : ledger.frozenAt;
      return { ...ledger, standing: entry.standing, reversed: entry.reversed, frozenAt };
    }
    case "delivered":
      return { ...ledger, delivered: entry.commit };
    case "request":
      return { ...ledger, requests: { asked: requests.asked + 1, open: [...requests.open, entry] } };
    case "reply":
      return { ...ledger, requests: { ...requests, open: requests.open.filter(({ id }) => id !== entry.id) } };
    default:
      return ledger;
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
