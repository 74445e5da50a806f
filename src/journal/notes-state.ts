import type { Entry, NotesState, PendingMessage } from "./events.ts";

/** A curator that fails is called again after 4 sessions, then 8, and so on up to this. */
const LONGEST_REST = 64;

export function initialNotesState(notes?: string): NotesState {
  return {
    notes,
    messages: { count: 0, pending: [] },
    worked: 0,
    curator: { count: 0, failures: 0, notBefore: 0 },
    reflection: { count: 0, after: 0 },
  };
}

export function foldNotesState(memory: NotesState, entry: Entry): NotesState {
  const { count, pending } = memory.messages;
  const leaving = (left: PendingMessage[]): NotesState => ({ ...memory, messages: { count, pending: left } });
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
