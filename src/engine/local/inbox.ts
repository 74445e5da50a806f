import type { Posted } from "../../journal/events.ts";
import type { Recorder } from "../../journal/recorder.ts";
import { eventsOf } from "../driver/messages.ts";

/** Moves people's replies and messages into the journal, each exactly once, and returns them. */
export function drainInbox(recorder: Recorder): Posted[] {
  const unread = recorder.journal.unread();
  for (const posted of unread) recorder.append(eventsOf(posted, recorder.ledger), posted.id);
  return unread;
}
