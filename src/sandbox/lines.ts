const NEWLINE = 10;

/** Splits a process's output into lines in bounded memory: a line longer than `limit` bytes is cut there. */
export class Lines {
  readonly #onLine: (line: string, cut: boolean) => void;
  readonly #limit: number;
  #parts: Buffer[] = [];
  #length = 0;

  constructor(onLine: (line: string, cut: boolean) => void, limit: number) {
    this.#onLine = onLine;
    this.#limit = limit;
  }

  write(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#hold(chunk.subarray(start, end));
      this.#emit();
      start = end + 1;
    }
    this.#hold(chunk.subarray(start));
  }

  end(): void {
    if (this.#length > 0) this.#emit();
  }

  #hold(part: Buffer): void {
    const room = this.#limit - this.#length;
    if (room > 0 && part.length > 0) this.#parts.push(part.subarray(0, room));
    this.#length += part.length;
  }

  #emit(): void {
    const line = Buffer.concat(this.#parts).toString();
    const cut = this.#length > this.#limit;
    this.#parts = [];
    this.#length = 0;
    this.#onLine(line.endsWith("\r") ? line.slice(0, -1) : line, cut);
  }
}
