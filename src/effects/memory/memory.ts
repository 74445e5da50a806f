import type { Entry, EventOf } from "../events.ts";

/** A person's message that some session has yet to read. */
export interface Pending extends Omit<EventOf<"said">, "type"> {
  /** The step that has it. A repeat of that step after a fault or a crash gets it again, and no other does. */
  reader?: string;
}

/** The part of the ledger that links one session to the next. All of it is bounded. */
export interface Memory {
  /** The wiki's current version. */
  notes?: string;
  messages: { count: number; pending: Pending[] };
  /** Finished sessions of the workflow's own. They stand in for laps where a workflow has none. */
  worked: number;
  curator: { count: number; failures: number; notBefore: number };
  reflection: { count: number; after: number; text?: string };
}

/** A curator that fails is called again after 4 sessions, then 8, and so on up to this. */
const LONGEST_REST = 64;

export function openMemory(notes?: string): Memory {
  return {
    notes,
    messages: { count: 0, pending: [] },
    worked: 0,
    curator: { count: 0, failures: 0, notBefore: 0 },
    reflection: { count: 0, after: 0 },
  };
}

export function memorise(memory: Memory, entry: Entry): Memory {
  const { count, pending } = memory.messages;
  const leaving = (left: Pending[]): Memory => ({ ...memory, messages: { count, pending: left } });
  switch (entry.type) {
    case "notes":
      return { ...memory, notes: entry.version };
    case "said": {
      const { id, text, keep, unit } = entry;
      return { ...memory, messages: { count: count + 1, pending: [...pending, { id, text, keep, unit }] } };
    }
    case "unsaid":
      return leaving([]);
    case "heard":
      return leaving(pending.map((one) => (one.id === entry.id && !one.keep ? { ...one, reader: entry.key } : one)));
    case "session_ended":
      return leaving(pending.filter(({ reader }) => reader !== entry.key));
    case "result": {
      if (entry.name === "session") return { ...memory, worked: memory.worked + 1 };
      if (entry.name !== "cancel") return memory;
      const { paths } = entry.input as { paths: string[] };
      return leaving(pending.filter(({ reader }) => !paths.some((path) => reader?.startsWith(path))));
    }
    case "curated": {
      const failures = entry.underCap ? 0 : memory.curator.failures + 1;
      const notBefore = memory.worked + Math.min(2 ** (failures + 1), LONGEST_REST);
      return { ...memory, curator: { count: memory.curator.count + 1, failures, notBefore } };
    }
    case "reflection": {
      const text = entry.text || memory.reflection.text;
      return { ...memory, reflection: { count: memory.reflection.count + 1, after: entry.after, text } };
    }
    default:
      return memory;
  }
}
