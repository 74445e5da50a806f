import type { Event } from "../../effects/events.ts";
import type { Posted } from "./journal.ts";
import type { Recorder } from "./recorder.ts";

/** Moves people's replies and messages into the journal, each exactly once, and returns what else they asked for. */
export function drainInbox(recorder: Recorder): Set<"stop" | "pause"> {
  const asked = new Set<"stop" | "pause">();
  for (const posted of recorder.journal.unread()) {
    recorder.append(eventsOf(posted, recorder), posted.id);
    if (posted.message.type === "stop" || posted.message.type === "pause") asked.add(posted.message.type);
  }
  return asked;
}

function eventsOf({ message, time }: Posted, { ledger }: Recorder): Event[] {
  if (message.type === "say") return [{ ...message, type: "said", id: `m${ledger.memory.messages.count + 1}` }];
  if (message.type === "unsay") return [{ type: "unsaid" }];
  if (message.type !== "reply") return [];
  const request = ledger.requests.open.find(({ id }) => id === message.id);
  const late = request?.expires !== undefined && time > request.expires;
  return request && !late ? [{ ...message, key: request.key }] : [];
}
