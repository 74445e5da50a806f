import { section, sections } from "../sdk/brief.ts";
import type { Step } from "../workspace/step.ts";

/** Hands a session what a person has said to it. It awaits nothing, so two sessions cannot take the same message. */
export function takeMessages(step: Step, unit: string | undefined): string | undefined {
  const { key } = step;
  const mine = step
    .ledger()
    .memory.messages.pending.filter(({ reader = key }) => reader === key)
    // The parts of a unit that was split are named under it.
    .filter((message) => message.unit === undefined || `${unit ?? ""}/`.startsWith(`${message.unit}/`));
  for (const { id, reader } of mine) if (!reader) step.emit({ type: "heard", key, id });
  return section("From the person who runs this", sections(...mine.map(({ text }) => text)));
}
