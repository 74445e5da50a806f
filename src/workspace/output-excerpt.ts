import { Lines } from "../sandbox/lines.ts";
import { inert } from "../sdk/words.ts";

const FAILURE =
  /^\s*(not ok\b|✖|×|●|FAIL|--- FAIL|E {2,}|_{3,} .* _{3,}$|\d+\) )|\berror\b[:[]|Error\b|panicked|Traceback|Could not find /;
const NOISE = /node:(internal|async_hooks)|^\s*duration_ms:/;
const LINES_AFTER = 18;
const FAILURES_SIZE = 5000;
const TAIL_SIZE = 2000;
const LONGEST_LINE = 400;

/** A bounded excerpt of a command's output: the first places that look like failures, and the end. */
export class OutputExcerpt {
  readonly #streams = { stdout: this.#lines(), stderr: this.#lines() };
  readonly #failures: { number: number; text: string }[] = [];
  readonly #tail: { number: number; text: string }[] = [];
  #failuresSize = 0;
  #tailSize = 0;
  #count = 0;
  #wanted = 0;

  write(stream: "stdout" | "stderr", chunk: Buffer): void {
    this.#streams[stream].write(chunk);
  }

  end(): string {
    for (const lines of Object.values(this.#streams)) lines.end();
    const tailStart = this.#tail[0]?.number ?? 0;
    const kept = [...this.#failures.filter(({ number }) => number < tailStart), ...this.#tail];
    const gap = (index: number): string =>
      (kept[index]?.number ?? 0) > (kept[index - 1]?.number ?? 0) + 1 ? "[...]\n" : "";
    return inert(kept.map(({ text }, index) => gap(index) + text).join("\n")).trim();
  }

  #lines(): Lines {
    return new Lines((text) => this.#take(text), LONGEST_LINE);
  }

  #take(text: string): void {
    if (NOISE.test(text)) return;
    const line = { number: ++this.#count, text };
    if (this.#failuresSize < FAILURES_SIZE) {
      if (FAILURE.test(inert(text))) this.#wanted = LINES_AFTER;
      if (this.#wanted-- > 0) {
        this.#failures.push(line);
        this.#failuresSize += text.length + 1;
      }
    }
    this.#tail.push(line);
    this.#tailSize += text.length + 1;
    while (this.#tailSize > TAIL_SIZE) this.#tailSize -= (this.#tail.shift()?.text.length ?? 0) + 1;
  }
}
