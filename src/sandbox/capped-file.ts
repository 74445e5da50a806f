import { closeSync, openSync, writeSync } from "node:fs";

const HEAD = 8 * 1024 * 1024;
const TAIL = 1024 * 1024;

/** A process's output on disk: its beginning and its end, however much it prints. */
export class CappedFile {
  readonly #fd: number;
  readonly #tail: Buffer[] = [];
  #tailBytes = 0;
  #written = 0;
  #dropped = 0;
  #failure: unknown;

  constructor(path: string) {
    this.#fd = openSync(path, "w", 0o600);
  }

  /** Never throws, so that it can sit in a stream handler; `close` reports a failed write. */
  write(data: Buffer | string): void {
    const chunk = typeof data === "string" ? Buffer.from(data) : data;
    const head = chunk.subarray(0, Math.max(0, HEAD - this.#written));
    this.#append(head);
    if (head.length === chunk.length) return;
    this.#tail.push(chunk.subarray(head.length));
    this.#tailBytes += chunk.length - head.length;
    for (let oldest = this.#tail[0]; oldest && this.#tailBytes - oldest.length >= TAIL; oldest = this.#tail[0]) {
      this.#tail.shift();
      this.#tailBytes -= oldest.length;
      this.#dropped += oldest.length;
    }
  }

  close(): void {
    if (this.#dropped > 0) this.#append(Buffer.from(`\n[pawl left out ${this.#dropped} bytes]\n`));
    for (const chunk of this.#tail.splice(0)) this.#append(chunk);
    closeSync(this.#fd);
    if (this.#failure) throw this.#failure;
  }

  #append(chunk: Buffer): void {
    try {
      for (let at = 0; at < chunk.length && !this.#failure; ) at += writeSync(this.#fd, chunk, at);
    } catch (error) {
      this.#failure = error;
    }
    this.#written += chunk.length;
  }
}
