import { replyCommand } from "../../engine/driver/stops.ts";
import type { Entry, EventOf } from "../../journal/events.ts";
import { excerpt, inert } from "../../sdk/words.ts";
import { EventFormatter } from "../view/event-formatter.ts";
import type { RunState } from "../view/state.ts";
import { type Status, statusOf } from "../view/status.ts";

export type NoticeEvent = Entry<EventOf<"stopped" | "request">>;

/** What a recipient is told. As JSON, it is the body of a plain webhook and the stdin of a command. */
export interface Notice {
  /** The same on every try, so that a receiver can drop a repeat. */
  id: string;
  event: "stop" | "request";
  run: string;
  /** One line, made only of pawl's own words. */
  title: string;
  /** May hold the words of an agent or a check. */
  text: string;
  request?: { id: string; kind: string };
  status: Status;
}

const LONGEST = 2000;

export function needsNotice(entry: Entry): entry is NoticeEvent {
  return entry.type === "stopped" || entry.type === "request";
}

export function noticeOf(event: NoticeEvent, state: RunState): Notice {
  const { run } = state.started;
  const common = { id: `${run}/${event.seq}`, run, status: statusOf(state, event.type === "request") };
  const told = (text: string, next: string): string => `${excerpt(inert(text), LONGEST)}\nNext: ${next}`;
  if (event.type === "stopped") {
    const total = new EventFormatter(state).total();
    return {
      ...common,
      event: "stop",
      title: `${run}: ${event.stop} after ${total}`,
      text: told(event.detail, event.next),
    };
  }
  const { id, kind, text } = event;
  return {
    ...common,
    event: "request",
    title: `${run} needs your ${kind === "approval" ? "approval" : "answer"}`,
    text: told(text, replyCommand(run, event)),
    request: { id, kind },
  };
}

export type Sent = { outcome: "sent" } | { outcome: "failed"; why: string; retry: boolean };
