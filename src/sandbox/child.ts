import { type ChildProcess, spawn } from "node:child_process";
import { type Duplex, PassThrough, type Readable, type Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { exitCode, sendKill } from "./host.ts";
import { CONTROL, type Progress, STDERR } from "./launcher.ts";
import { Lines } from "./lines.ts";
import { takePipe } from "./pipes.ts";
import type { Child, Exit } from "./sandbox.ts";

/** How a sandbox starts the launcher, and what it has to do around that. */
export interface Launch {
  argv: string[];
  cwd?: string;
  env: NodeJS.ProcessEnv;
  /** The names of the services, in the launcher's order. */
  services: string[];
  /** In milliseconds, for each service. */
  readyTimeout?: number | undefined;
  /** The descriptors after STDERR. */
  descriptors?: ("pipe" | "ipc" | "ignore" | number)[];
  /** Called as soon as there is a process. May return a better way to end it than killing its group. */
  attach?: (process: ChildProcess) => (() => void) | undefined;
  /** Called once, when nothing is left running. */
  release: () => void | Promise<void>;
}

const READY_TIMEOUT = 60_000;
const DIAGNOSTICS_KEPT = 2000;
/** How long output may stay open after the end. Only a process that escaped holds it that long. */
const LINGER = 500;
const NEVER_RAN = 125;

export async function startChild(launch: Launch): Promise<Child> {
  const [out, err] = [await takePipe(), await takePipe()];
  const [program = "", ...args] = launch.argv;
  let process: ChildProcess;
  try {
    process = spawn(program, args, {
      cwd: launch.cwd ?? "/",
      env: launch.env,
      detached: true,
      stdio: ["pipe", out?.writeEnd ?? "pipe", "pipe", "pipe", err?.writeEnd ?? "pipe", ...(launch.descriptors ?? [])],
    });
    if (process.pid === undefined) throw await new Promise((resolve) => process.once("error", resolve));
  } catch (error) {
    for (const pipe of [out, err]) pipe?.read().destroy();
    await launch.release();
    return neverRan(error);
  }
  for (const stream of process.stdio) stream?.on("error", () => {});
  const stdout = out?.read() ?? (process.stdout as Readable);
  const stderr = err?.read() ?? (process.stdio[STDERR] as Readable);
  return new Supervised(process, launch, stdout, stderr);
}

/** The child of a sandbox that could not even be started. */
export function neverRan(cause: unknown): Child {
  const problem = `the sandbox could not start: ${cause instanceof Error ? cause.message : cause}`;
  return {
    stdin: new PassThrough().resume(),
    stdout: new PassThrough().end(),
    stderr: new PassThrough().end(),
    exit: Promise.resolve({ code: NEVER_RAN, problem }),
    interrupt() {},
    kill() {},
  };
}

class Supervised implements Child {
  readonly pid?: number;
  readonly stdin: Writable;
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  readonly exit: Promise<Exit>;
  readonly #launch: Launch;
  readonly #control: Duplex;
  readonly #end: () => void;
  #state: "starting" | "started" | "cancelled" | { failure: string } = "starting";
  #exited = false;
  #diagnostics = "";
  #deadline: NodeJS.Timeout | undefined;

  constructor(process: ChildProcess, launch: Launch, stdout: Readable, stderr: Readable) {
    const killGroup = (): void => sendKill(-(process.pid as number));
    const diagnostics = process.stderr as Readable;
    const progress = new Lines((line) => this.#onProgress(line), 100);
    this.pid = process.pid;
    this.#launch = launch;
    this.stdin = process.stdin as Writable;
    this.#control = process.stdio[CONTROL] as Duplex;
    this.#control.on("data", (chunk: Buffer) => progress.write(chunk));
    diagnostics.on("data", (chunk: Buffer) => {
      this.#diagnostics = `${this.#diagnostics}${chunk}`.slice(-DIAGNOSTICS_KEPT);
    });
    stdout.pipe(this.stdout);
    stderr.pipe(this.stderr);
    this.#end = launch.attach?.(process) ?? killGroup;
    this.exit = new Promise<number>((resolve) => {
      process.on("error", () => {}).once("exit", (code, signal) => resolve(exitCode(code, signal)));
    }).then(async (code) => {
      this.#exited = true;
      killGroup();
      await Promise.all([
        drain(stdout, this.stdout),
        drain(stderr, this.stderr),
        drain(diagnostics),
        drain(this.#control),
      ]);
      clearTimeout(this.#deadline);
      await launch.release();
      return this.#outcome(code);
    });
  }

  interrupt(): void {
    if (this.#state === "starting") this.#state = "cancelled";
    if (!this.#exited) this.#control.write("\n");
  }

  kill(): void {
    if (this.#state === "starting") this.#state = "cancelled";
    if (!this.#exited) this.#end();
  }

  #onProgress(line: string): void {
    if (this.#state !== "starting") return;
    const [progress, index] = line.split(" ") as [Progress, string?];
    const service = `the service "${this.#launch.services[Number(index)]}"`;
    const timeout = this.#launch.readyTimeout ?? READY_TIMEOUT;
    clearTimeout(this.#deadline);
    if (progress === "started") this.#state = "started";
    else if (progress === "failed") this.#fail(`${service} failed to start`);
    else this.#deadline = setTimeout(() => this.#fail(`${service} was not ready after ${timeout / 1000}s`), timeout);
  }

  #fail(failure: string): void {
    this.#state = { failure };
    this.kill();
  }

  #outcome(code: number): Exit {
    if (this.#state === "started" || this.#state === "cancelled") return { code };
    const failure = this.#state === "starting" ? "the sandbox could not start" : this.#state.failure;
    const said = this.#diagnostics.trim();
    return { code: NEVER_RAN, problem: said ? `${failure}: ${said}` : failure };
  }
}

/** Takes what is left in a pipe whether or not anyone is reading, so that `exit` never waits for a reader. */
async function drain(source: Readable, destination?: PassThrough): Promise<void> {
  if (destination) source.unpipe(destination).on("data", (chunk) => destination.write(chunk));
  await finished(source.resume(), { writable: false, signal: AbortSignal.timeout(LINGER) }).catch(() => {});
  await setImmediate();
  source.destroy();
  destination?.end();
}
