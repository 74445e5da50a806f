/** A real Temporal server on a loopback port, a store, and workers that each have their own homes. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { remove } from "../../src/git/files.ts";
import { DIST, eventually } from "./project.ts";
import { PATH } from "./tools.ts";

export interface Worker {
  child: ChildProcess;
  home: string;
  /** All that it has printed. */
  text: string;
}

/** The kernel gives ports from 32768 up to any program that connects, so one of those could be gone before it is used. */
export async function freePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  await once(server.close(), "close");
  return port;
}

export async function end(child: ChildProcess, signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

/** `eventually`, for a probe that starts a process each time. */
export function atLength(probe: () => unknown): Promise<unknown> {
  return vi.waitUntil(probe, { timeout: 100_000, interval: 1000 });
}

export class Cluster {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "pawl-cluster-")));
  readonly store = join(this.dir, "store.git");
  /** The one folder that workers let a sandbox write to. */
  readonly allowed = join(this.dir, "allowed");
  /** What points a pawl at this cluster. */
  readonly env: Record<string, string> = { PAWL_STORE: this.store, TEMPORAL_NAMESPACE: "pawl-test" };
  readonly workers: Worker[] = [];
  #port = 0;
  #server?: ChildProcess;

  constructor() {
    mkdirSync(this.allowed);
  }

  async start(workers = 0, flags: string[] = []): Promise<void> {
    execFileSync("git", ["init", "--quiet", "--bare", this.store], { env: { PATH, HOME: this.dir } });
    this.#port = await freePort();
    this.env.TEMPORAL_ADDRESS = `127.0.0.1:${this.#port}`;
    await this.startServer();
    await Promise.all(Array.from({ length: workers }, () => this.addWorker(flags)));
  }

  /** Temporal picks more ports by itself, lets go of them, and exits if another test has taken one in the meantime. */
  async startServer(tries = 4): Promise<void> {
    const flags = {
      ip: "127.0.0.1",
      port: this.#port,
      "http-port": await freePort(),
      "metrics-port": await freePort(),
      namespace: this.env.TEMPORAL_NAMESPACE,
      "db-filename": join(this.dir, "temporal.db"),
      "sqlite-pragma": "synchronous=off",
    };
    const args = [
      "server",
      "start-dev",
      "--headless",
      ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ];
    const env = { PATH, HOME: this.dir, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
    const server = spawn("temporal", args, { env, stdio: ["ignore", "pipe", "pipe"] });
    this.#server = server;
    let said = "";
    server.stderr.on("data", (text) => {
      said = `${said}${text}`.slice(-4000);
    });
    // It prints its address once it serves.
    if (await Promise.race([once(server.stdout, "data").then(() => true), once(server, "close").then(() => false)]))
      return;
    if (tries === 1) throw new Error(`Temporal did not start: ${said}`);
    await this.startServer(tries - 1);
  }

  async killServer(): Promise<void> {
    if (this.#server) await end(this.#server);
  }

  /** Temporal's own command line, at this server. */
  temporal(...args: string[]): string {
    const env = { ...this.env, PATH, HOME: this.dir };
    return execFileSync("temporal", [...args, "--address", this.env.TEMPORAL_ADDRESS], {
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
  }

  async addWorker(flags: string[] = [], more: Record<string, string> = {}): Promise<Worker> {
    const name = `worker-${this.workers.length + 1}`;
    const home = join(this.dir, name);
    mkdirSync(home);
    const env = { ...this.env, PATH, HOME: home, PAWL_HOME: join(home, "pawl"), WORKER: name, ...more };
    const child = spawn(process.execPath, [join(DIST, "cli.js"), "worker", "--allow-write", this.allowed, ...flags], {
      cwd: home,
      env,
    });
    const worker = { child, home: env.PAWL_HOME, text: "" };
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text) => {
        worker.text += text;
      });
    this.workers.push(worker);
    await eventually(() => worker.text.includes("Serving") || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(worker.text);
    return worker;
  }

  /** A fresh folder that a run may name under `sandbox.write`. */
  shared(): string {
    return mkdtempSync(join(this.allowed, "shared-"));
  }

  async dispose(): Promise<void> {
    await Promise.all(this.workers.map(({ child }) => end(child)));
    await this.killServer();
    remove(this.dir);
  }
}
