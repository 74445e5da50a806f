import type { StoredRun } from "../engine/stored-run.ts";
import type { Saying } from "../journal/events.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { bytesIn } from "../sdk/fit.ts";
import { inert } from "../sdk/words.ts";

/** What may wait at one time. All of it goes into one brief, which has little room. */
const MOST_BYTES = 4000;

/** Queues a person's message, whether or not the run is live. */
export function say(run: StoredRun, { text: given, keep, unit }: Saying): void {
  const text = inert(given).trim();
  if (!text) throw new UsageError('the message is empty. Give one, as in: pawl say "try a table-driven parser"');
  if (bytesIn(text) > MOST_BYTES) throw new UsageError("a message may be at most 4 KB. Shorten it.");
  let waiting = run.ledger().memory.messages.pending.reduce((sum, message) => sum + bytesIn(message.text), 0);
  for (const { message } of run.journal.unread()) {
    if (message.type === "say") waiting += bytesIn(message.text);
    if (message.type === "unsay") waiting = 0;
  }
  if (waiting + bytesIn(text) > MOST_BYTES) {
    throw new UsageError(
      `kept and unread messages may come to 4 KB, and ${run.name} has ${waiting} bytes of them. Withdraw them with: pawl say --clear --run ${run.name}`,
    );
  }
  run.journal.post({ type: "say", text, keep, unit });
}
