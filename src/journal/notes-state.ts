import { cancels, type Entry, type NotesState, type PendingMessage } from "./events.ts";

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

export function foldNotesState(state: NotesState, entry: Entry): NotesState {
  const { count, pending } = state.messages;
  const leaving = (left: PendingMessage[]): NotesState => ({ ...state, messages: { count, pending: left } });
  switch (entry.type) {
    case "notes":
      return { ...state, notes: entry.version };
    case "said": {
      const { id, text, keep, unit } = entry;
      return { ...state, messages: { count: count + 1, pending: [...pending, { id, text, keep, unit }] } };
    }
    case "unsaid":
      return leaving([]);
    case "heard":
      return leaving(pending.map((one) => (one.id === entry.id && !one.keep ? { ...one, reader: entry.key } : one)));
    case "session_ended":
      return leaving(pending.filter(({ reader }) => reader !== entry.key));
    case "result":
      if (entry.name === "session") return { ...state, worked: state.worked + 1 };
      return leaving(pending.filter(({ reader }) => !reader || !cancels(entry, reader)));
    case "curated": {
      const failures = entry.underCap ? 0 : state.curator.failures + 1;
      const notBefore = state.worked + Math.min(2 ** (failures + 1), LONGEST_REST);
      return { ...state, curator: { count: state.curator.count + 1, failures, notBefore } };
    }
    case "reflection": {
      const text = entry.text || state.reflection.text;
      return { ...state, reflection: { count: state.reflection.count + 1, after: entry.after, text } };
    }
    default:
      return state;
  }
}
