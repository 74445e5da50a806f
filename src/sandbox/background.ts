import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";

/** Starts a process that outlives this one and its terminal. `exited` is for a caller that watches it begin. */
export function detach(argv: string[], env: NodeJS.ProcessEnv, log: string): { exited(): boolean } {
  const [program = "", ...args] = argv;
  const output = openSync(log, "a", 0o600);
  const child = spawn(program, args, { env, detached: true, stdio: ["ignore", output, output] });
  closeSync(output);
  child.on("error", () => {}).unref();
  return { exited: () => child.pid === undefined || child.exitCode !== null || child.signalCode !== null };
}

/** Keeps the machine from sleeping until this process ends, where the system has a way. */
export function stayAwake(env: NodeJS.ProcessEnv): void {
  const [program, ...args] =
    process.platform === "darwin"
      ? ["caffeinate", "-i"]
      : ["systemd-inhibit", "--what=sleep:idle", "--who=pawl", "--why=A run is in progress", "--no-ask-password"];
  // `cat` holds the inhibitor, and ends when its input closes with this process, however this one dies.
  const child = spawn(program as string, [...args, "cat"], { env, stdio: ["pipe", "ignore", "ignore"] });
  child.on("error", () => {}).unref();
  (child.stdin as unknown as { unref(): void }).unref();
}
