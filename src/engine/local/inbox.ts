import type { Recorder } from "../../journal/recorder.ts";
import { eventsOf, type StopRequest, stopRequestsIn } from "../driver/messages.ts";

/** Moves people's replies and messages into the journal, each exactly once, and returns what else they asked for. */
export function drainInbox(recorder: Recorder): Set<StopRequest> {
  const unread = recorder.journal.unread();
  for (const posted of unread) recorder.append(eventsOf(posted, recorder.ledger), posted.id);
  return new Set(unread.flatMap(stopRequestsIn));
}
