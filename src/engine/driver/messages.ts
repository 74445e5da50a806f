import type { Event, Ledger, Posted } from "../../journal/events.ts";

/** What a person may ask of whatever drives a run. It is not journalled, and does not outlive that driver. */
export type Asked = "stop" | "pause";

export function askedBy({ message: { type } }: Posted): Asked[] {
  return type === "stop" || type === "pause" ? [type] : [];
}

export function eventsOf({ message, time }: Posted, ledger: Ledger): Event[] {
  if (message.type === "say") return [{ ...message, type: "said", id: `m${ledger.memory.messages.count + 1}` }];
  if (message.type === "unsay") return [{ type: "unsaid" }];
  if (message.type !== "reply") return [];
  const request = ledger.requests.open.find(({ id }) => id === message.id);
  const late = request?.expires !== undefined && time > request.expires;
  return request && !late ? [{ ...message, key: request.key }] : [];
}
