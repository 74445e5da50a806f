import type { Event, Ledger, Posted } from "../../journal/events.ts";

/** A person's request to stop or pause. It is not journalled, so it applies only to the current driver. */
export type StopRequest = "stop" | "pause";

export function eventsOf({ message, time }: Posted, ledger: Ledger): Event[] {
  if (message.type === "say") return [{ ...message, type: "said", id: `m${ledger.memory.messages.count + 1}` }];
  if (message.type === "unsay") return [{ type: "unsaid" }];
  if (message.type === "limits") return [message];
  if (message.type !== "reply") return [];
  const request = ledger.requests.open.find(({ id }) => id === message.id);
  const late = request?.expires !== undefined && time > request.expires;
  return request && !late ? [{ ...message, key: request.key }] : [];
}
