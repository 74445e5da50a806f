import type { Posted } from "../../../journal/events.ts";
import type { Writer } from "../../driver/driver.ts";
import { eventsOf } from "../../driver/messages.ts";
import type { WorkflowInput } from "../protocol.ts";

/** People's messages. They are numbered, and sent until the journal has them, so each is dealt with exactly once. */
export class Mailbox {
  /** The last message that the journal has dealt with. */
  read: number;
  readonly unread: Posted[] = [];

  constructor({ read, inbox }: Pick<WorkflowInput, "read" | "inbox">) {
    this.read = read;
    this.post(inbox);
  }

  post(messages: Posted[]): void {
    for (const posted of messages) if (posted.id > (this.unread.at(-1)?.id ?? this.read)) this.unread.push(posted);
  }

  /** Journals the unread messages, and returns them. */
  drain(writer: Writer): Posted[] {
    const messages = this.unread.splice(0);
    for (const posted of messages) writer.append(eventsOf(posted, writer.ledger));
    this.read = messages.at(-1)?.id ?? this.read;
    return messages;
  }
}
