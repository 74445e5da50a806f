import { existsSync, readFileSync } from "node:fs";
import { runOnHost } from "../sandbox/host.ts";
import type { Paint, Tone } from "../ui/view/tones.ts";

const CODES: Record<Tone, number> = { good: 32, bad: 31, warn: 33, dim: 2, bold: 1 };

/** Whether a stream may be given colours and a live line. */
export function isFancy(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

export function painter(stream: NodeJS.WriteStream): Paint {
  return isFancy(stream) ? (tone, text) => `\x1b[${CODES[tone]}m${text}\x1b[0m` : (_, text) => text;
}

export function print(lines: string | string[], stream: NodeJS.WriteStream = process.stdout): void {
  const all = [lines].flat();
  if (all.length > 0) stream.write(`${all.join("\n")}\n`);
}

/** JSON escapes the low control characters by itself, and not the high ones, which terminals also obey. */
export function printJson(value: unknown): void {
  print(
    JSON.stringify(value).replace(
      /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    ),
  );
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** Whether pawl may take the whole terminal. A background job that tried would be suspended. */
export async function ownsTerminal(): Promise<boolean> {
  if (!isInteractive() || process.env.TERM === "dumb") return false;
  if (existsSync("/proc/self/stat")) {
    const [, , group, , , foreground] = readFileSync("/proc/self/stat", "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    return group === foreground;
  }
  const { stdout } = await runOnHost("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", `${process.pid}`]);
  const [group, foreground] = `${stdout}`.trim().split(/\s+/);
  return group === foreground;
}

/** Aborted by Ctrl-C, a closed terminal or `kill`. A second Ctrl-C ends pawl at once, which is as safe as a crash. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.once(signal, () =>
      controller.abort(Object.assign(new DOMException("This operation was aborted", "AbortError"), { signal })),
    );
  return controller.signal;
}
