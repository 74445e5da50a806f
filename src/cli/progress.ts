import type { Entry } from "../effects/events.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { stateOf } from "../view/follow.ts";
import { Narrator } from "../view/narrator.ts";
import type { RunState } from "../view/state.ts";
import { inert } from "../workflow/words.ts";
import { isFancy, painter, print } from "./terminal.ts";

const ERASE_LINE = "\r\x1b[2K";

/** Prints a run as it happens, with one line beneath that says what is going on now. */
export class Progress {
  readonly state: RunState;
  readonly narrator: Narrator;
  readonly #stream: NodeJS.WriteStream;
  readonly #timer?: NodeJS.Timeout;

  constructor(run: StoredRun, stream: NodeJS.WriteStream) {
    this.state = stateOf(run);
    this.narrator = new Narrator(this.state, painter(stream));
    this.#stream = stream;
    if (isFancy(stream)) this.#timer = setInterval(() => this.#print([]), 250).unref();
  }

  readonly onEntry = (entry: Entry): void => {
    this.state.apply(entry);
    const lines = this.narrator.tell(entry);
    if (lines.length > 0) this.#print(lines);
  };

  readonly log = (text: string): void => this.#print([inert(text)]);

  close(): void {
    clearInterval(this.#timer);
    if (this.#timer) this.#stream.write(ERASE_LINE);
  }

  #print(lines: string[]): void {
    if (this.#timer) this.#stream.write(ERASE_LINE);
    print(lines, this.#stream);
    const [first, ...others] = this.state.activities.values();
    if (!this.#timer || !first || this.state.stop) return;
    const line = `${others.length > 0 ? `(+${others.length}) ` : ""}${this.narrator.activity(first, Date.now())}`;
    // Wrapping is turned off for this line, since one that wraps cannot be erased.
    this.#stream.write(`\x1b[?7l${painter(this.#stream)("dim", line.slice(0, this.#stream.columns || 80))}\x1b[?7h`);
  }
}
