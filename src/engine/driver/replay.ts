import type { Entry, EventOf } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";

export type ReplayEntry = Entry<EventOf<"result" | "resumed">>;

/**
 * The events to replay to a workflow, in order. An epoch sums up all that happened in one `iterate` call, so
 * those events are skipped, and the result that opened the iterate carries the epoch's checkpoint instead.
 */
export function* replayable(journal: Journal, upTo?: number): Generator<ReplayEntry> {
  const epoch = journal.latest("epoch", upTo);
  if (epoch) {
    for (const entry of replayable(journal, epoch.since)) {
      yield entry.seq === epoch.since && entry.type === "result"
        ? { ...entry, output: { checkpoint: epoch.checkpoint } }
        : entry;
    }
  }
  for (const entry of journal.read(epoch?.seq ?? 0, upTo))
    if (entry.type === "result" || entry.type === "resumed") yield entry;
}
