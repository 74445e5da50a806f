import { runOnHost } from "../../sandbox/host.ts";
import { findProgram } from "../../sandbox/paths.ts";

const APPLE_SCRIPT = ["on run argv", 'display notification (item 1 of argv) with title "pawl"', "end run"];

/** Rings the bell, and shows a title by the desktop's own program. Over ssh there is none, so the terminal is asked. */
export function notifyDesktop(title: string, terminal: NodeJS.WriteStream, env: NodeJS.ProcessEnv): void {
  const [program = "", ...args] =
    process.platform === "darwin"
      ? ["osascript", ...APPLE_SCRIPT.flatMap((line) => ["-e", line]), title]
      : ["notify-send", "--", "pawl", title];
  const hasDesktop = !env.SSH_CONNECTION && findProgram(program, env) !== undefined;
  terminal.write(hasDesktop ? "\x07" : `\x1b]9;pawl: ${title}\x07\x07`);
  if (hasDesktop) void runOnHost(program, args, { env, timeout: 3000 });
}
