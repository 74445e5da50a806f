import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { TOOLCHAINS } from "../../src/ecosystems/table.ts";
import { openBubblewrap } from "../../src/sandbox/bubblewrap/bubblewrap.ts";
import { openContainer } from "../../src/sandbox/container/container.ts";
import { openNone } from "../../src/sandbox/none.ts";
import { findProgram } from "../../src/sandbox/paths.ts";
import type { Child, Exit, Policy, Problem, Sandbox } from "../../src/sandbox/sandbox.ts";
import { openSrt } from "../../src/sandbox/srt/srt.ts";
import { PATH } from "../support/tools.ts";

type Open = (env: NodeJS.ProcessEnv, readyTimeout?: number) => Promise<Sandbox | Problem>;

/** Set PAWL_TEST_IMAGE to an image with node and curl, and the suite runs on Docker or Podman. */
export const CONTAINER = process.env.PAWL_TEST_IMAGE
  ? { image: process.env.PAWL_TEST_IMAGE, engine: findProgram(process.env.PAWL_TEST_ENGINE ?? "docker", process.env) }
  : { image: "stand-in", engine: fileURLToPath(new URL("stand-in-engine.mjs", import.meta.url)) };

export const SANDBOXES = {
  bubblewrap: (env, readyTimeout) => openBubblewrap(env, TOOLCHAINS, { readyTimeout }),
  "bubblewrap without overlays": (env, readyTimeout) =>
    openBubblewrap(env, TOOLCHAINS, { readyTimeout, overlays: false }),
  srt: (env, readyTimeout) => openSrt(env, TOOLCHAINS, readyTimeout),
  container: (env, readyTimeout) => openContainer(env, CONTAINER, readyTimeout),
  none: async (env, readyTimeout) => openNone(env, TOOLCHAINS, readyTimeout),
} satisfies Record<string, Open>;

export type Name = keyof typeof SANDBOXES;
export const ALL = Object.keys(SANDBOXES).filter(
  (name) => process.platform === "linux" || name === "srt" || name === "none",
) as Name[];
export const CONFINING = ALL.filter((name) => name !== "none");

export type Result = Exit & { stdout: string; stderr: string };

/** A made-up user's machine: a home, a checkout, and pawl's state. Every path has a space and an accent in it. */
export class Site {
  readonly top = realpathSync(mkdtempSync(join(tmpdir(), "pawl é ")));
  readonly user = this.folder("user");
  readonly checkout = this.folder("user/checkout");
  readonly state = this.folder("user/.pawl");
  readonly tree = this.folder("user/.pawl/tree");
  readonly home = this.folder("user/.pawl/home");
  readonly env: NodeJS.ProcessEnv = { PATH, HOME: this.user };
  readyTimeout: number | undefined;
  readonly #name: Name;
  #sandbox: Sandbox | undefined;

  constructor(name: Name) {
    this.#name = name;
    onTestFinished(() => rmSync(this.top, { recursive: true, force: true }));
  }

  folder(name: string): string {
    mkdirSync(join(this.top, name), { recursive: true });
    return join(this.top, name);
  }

  file(name: string, content: string, mode = 0o644): string {
    this.folder(dirname(name));
    writeFileSync(join(this.top, name), content, { mode });
    return join(this.top, name);
  }

  /** Opened on first use, with `env` as it is then. */
  async sandbox(): Promise<Sandbox> {
    const opened = this.#sandbox ?? (await SANDBOXES[this.#name](this.env, this.readyTimeout));
    if ("problem" in opened) throw new Error(`${opened.problem}\n${opened.fix}`);
    this.#sandbox = opened;
    return opened;
  }

  policy(changes: Partial<Policy> = {}): Policy {
    const { tree, home } = this;
    const nothing = { shares: [], inserts: [], read: [], write: [], env: {}, ports: [], services: {}, gpu: false };
    const hide = [this.checkout, this.state];
    return { tree, home, hide, cwd: ".", writes: "kept", network: { kind: "none" }, ...nothing, ...changes };
  }

  async start(command: string | string[], changes: Partial<Policy> = {}): Promise<Child> {
    const argv = typeof command === "string" ? ["sh", "-c", command] : command;
    const child = await (await this.sandbox()).start(argv, this.policy(changes));
    onTestFinished(() => child.kill());
    return child;
  }

  async run(command: string | string[], changes: Partial<Policy> = {}, input = ""): Promise<Result> {
    const child = await this.start(command, changes);
    child.stdin.end(input);
    const [stdout, stderr, exit] = await Promise.all([text(child.stdout), text(child.stderr), child.exit]);
    return { ...exit, stdout, stderr };
  }
}

/** A server on the host's loopback, closed after the test. */
export async function serve(listener: RequestListener): Promise<{ server: Server; port: number }> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, port: (server.address() as AddressInfo).port };
}

/** The command lines, as the host sees them, that hold a mark which the test made up. */
export function commandLinesWith(mark: string): string[] {
  const commandLine = (pid: string): string => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(commandLine)
    .filter((line) => line.includes(mark));
}

/** A duration for `sleep` that no other process has, and that ends by itself if a test fails. */
export function uniqueSeconds(): string {
  return `60.${process.pid}${process.hrtime.bigint()}`;
}
