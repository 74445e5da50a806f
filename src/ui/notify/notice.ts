import { replyCommand } from "../../engine/driver/stops.ts";
import type { Entry, EventOf } from "../../journal/events.ts";
import { excerpt, inert } from "../../sdk/words.ts";
import { Narrator } from "../view/narrator.ts";
import type { RunState } from "../view/state.ts";
import { type Status, statusOf } from "../view/status.ts";

export type News = Entry<EventOf<"stopped" | "request">>;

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

export function isNews(entry: Entry): entry is News {
  return entry.type === "stopped" || entry.type === "request";
}

export function noticeOf(news: News, state: RunState): Notice {
  const { run } = state.started;
  const common = { id: `${run}/${news.seq}`, run, status: statusOf(state, news.type === "request") };
  const told = (text: string, next: string): string => `${excerpt(inert(text), LONGEST)}\nNext: ${next}`;
  if (news.type === "stopped") {
    const total = new Narrator(state).total();
    return {
      ...common,
      event: "stop",
      title: `${run}: ${news.stop} after ${total}`,
      text: told(news.detail, news.next),
    };
  }
  const { id, kind, text } = news;
  return {
    ...common,
    event: "request",
    title: `${run} needs your ${kind === "approval" ? "approval" : "answer"}`,
    text: told(text, replyCommand(run, news)),
    request: { id, kind },
  };
}

export type Sent = { outcome: "sent" } | { outcome: "failed"; why: string; retry: boolean };
