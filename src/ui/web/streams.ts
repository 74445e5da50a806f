/** Server-sent events. Neither stream keeps anything for a client, so one that drops has only to connect again. */
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { follow } from "../view/follow.ts";
import { refusal } from "./guard.ts";
import { type OfRun, whole } from "./input.ts";
import type { Runs } from "./watched.ts";

const POLL = 300;
const HEARTBEAT = 10_000;
const RETRY = 1000;

/** First every run's version, and then those that change; `null` for a run that is gone. */
export function changes(context: Context, runs: Runs, signal: AbortSignal): Response {
  return streamSSE(context, async (stream) => {
    let [known, sentAt] = [new Map<string, string>(), 0];
    while (!stream.aborted && !signal.aborted) {
      const now = new Map((await runs.all(({ run, version }) => [run.name, version] as const)).runs);
      const changed = [...new Set([...known.keys(), ...now.keys()])].filter((run) => known.get(run) !== now.get(run));
      if (changed.length > 0 || Date.now() - sentAt > HEARTBEAT) {
        const data = JSON.stringify(Object.fromEntries(changed.map((run) => [run, now.get(run) ?? null])));
        await stream.writeSSE({ data, retry: RETRY });
        sentAt = Date.now();
      }
      known = now;
      await stream.sleep(POLL);
    }
  });
}

/** A run's journal, each event under its number, from wherever the client left off. */
export function events(context: Context<OfRun>, closing: AbortSignal): Response {
  const { req } = context;
  const { data: after } = whole.safeParse(req.header("last-event-id") ?? req.query("after") ?? 0);
  if (after === undefined) throw refusal(400, "after and Last-Event-ID must be the number of an event.");
  return streamSSE(context, async (stream) => {
    for await (const { entries } of follow(context.var.watched.run, after, closing)) {
      for (const entry of entries)
        if (!stream.aborted) await stream.writeSSE({ id: `${entry.seq}`, data: JSON.stringify(entry) });
      if (stream.aborted) return;
    }
  });
}
