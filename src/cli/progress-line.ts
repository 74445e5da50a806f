import { isFancy } from "./terminal.ts";

const LOG_EVERY = 2000;
const ERASE = "\r\x1b[K";

/** Says on stderr how far a command has come: in one line that is redrawn, or in a log with a line every two seconds. */
export function progressLine(): { show(text: string): void; clear(): void } {
  const { stderr } = process;
  const isLive = isFancy(stderr);
  let loggedAt = Date.now();
  return {
    show(text) {
      if (isLive) stderr.write(ERASE + text);
      else if (Date.now() - loggedAt >= LOG_EVERY) {
        stderr.write(`${text}\n`);
        loggedAt = Date.now();
      }
    },
    clear() {
      if (isLive) stderr.write(ERASE);
    },
  };
}
