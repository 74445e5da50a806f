/** A real terminal for the CLI: a tmux server of the test's own. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { DIST, type Project } from "./project.ts";

/** Runs `pawl` with these words in a shell, where `$PAWL` runs it again. */
export function terminal(repo: Project, args: string, env: Record<string, string> = {}) {
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", join(repo.outside, "tmux"), "-f", "/dev/null", ...words], {
      cwd: repo.dir,
      env: { ...repo.env, ...env, LANG: "C.UTF-8", SHELL: "/bin/sh", PAWL: join(DIST, "cli.js") },
      encoding: "utf8",
    });
  const command = `$PAWL ${args}; echo "exit $?"; sleep 600`;
  const server = Number(tmux("new-session", "-d", "-x", "80", "-y", "24", "-P", "-F", "#{pid}", command));
  onTestFinished(() => void process.kill(server));
  const screen = (...flags: string[]) => tmux("capture-pane", "-p", ...flags);
  return {
    tmux,
    screen,
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    /** The screen, once it shows this. */
    shows: (wanted: string | RegExp) =>
      vi.waitFor(
        () => {
          const text = screen();
          if (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text)) return text;
          throw new Error(`the screen never showed ${wanted}:\n${text}`);
        },
        { timeout: 60_000, interval: 100 },
      ),
  };
}
