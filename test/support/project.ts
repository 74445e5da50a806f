/** A real git repository with its own HOME and PAWL_HOME, and the built CLI to run in it. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { remove } from "../../src/git/files.ts";
import { Journal } from "../../src/journal/journal.ts";
import { PATH } from "./tools.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DIST = join(ROOT, process.env.PAWL_DIST ?? "dist");

/** Text by path. An object is written as YAML or JSON, going by the name. */
export type Files = Record<string, string | Buffer | object>;
// biome-ignore lint/suspicious/noExplicitAny: tests look into whatever JSON the CLI printed
type Json = any;

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams. */
  text: string;
  /** Stdout, if it is one JSON value. */
  json: Json;
}

export interface Running {
  child: ChildProcess;
  done: Promise<Outcome>;
}

export class Project {
  /** Holds the project, so that a test can put things beside it. */
  readonly outside = realpathSync(mkdtempSync(join(tmpdir(), "pawl-test-")));
  readonly dir: string;
  readonly home = join(this.outside, "pawl-home");
  readonly env: Record<string, string>;
  /** Where the CLI starts. */
  cwd: string;
  readonly #running = new Set<Running>();

  constructor(name: string, env: Record<string, string>) {
    this.dir = join(this.outside, name);
    this.cwd = this.dir;
    this.env = { PATH, HOME: join(this.outside, "home"), PAWL_HOME: this.home, GIT_CONFIG_NOSYSTEM: "1", ...env };
    for (const folder of [this.dir, this.env.HOME]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(this.env.HOME, ".gitconfig"), "[user]\nname = Test User\nemail = user@example.test\n");
  }

  write(files: Files, base = this.dir): void {
    for (const [name, content] of Object.entries(files)) {
      const plain = typeof content === "string" || Buffer.isBuffer(content);
      const text = plain
        ? content
        : name.endsWith(".json")
          ? `${JSON.stringify(content, null, 2)}\n`
          : stringify(content);
      mkdirSync(dirname(join(base, name)), { recursive: true });
      writeFileSync(join(base, name), text, { mode: name.endsWith(".sh") ? 0o755 : 0o644 });
    }
  }

  read(name: string): string {
    return readFileSync(join(this.dir, name), "utf8");
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.cwd, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  commit(files: Files = {}, message = "Work"): string {
    this.write(files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  /** A folder outside the project that a test can name under `sandbox.write`, to hear from inside. */
  shared(name = "shared"): string {
    mkdirSync(join(this.outside, name), { recursive: true });
    return join(this.outside, name);
  }

  spawn(...args: string[]): Running {
    const child = spawn(process.execPath, [join(DIST, "pawl.cjs"), ...args], {
      cwd: this.cwd,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const streams = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        streams[name] += text;
      });
    }
    const done = new Promise<Outcome>((resolve) =>
      child.on("close", (code) =>
        resolve({ code, ...streams, text: streams.stdout + streams.stderr, json: parse(streams.stdout) }),
      ),
    );
    const running = { child, done };
    this.#running.add(running);
    return running;
  }

  pawl(...args: string[]): Promise<Outcome> {
    return this.spawn(...args).done;
  }

  /** `pawl run --json`. */
  run(...args: string[]): Promise<Outcome> {
    return this.pawl("run", "--json", ...args);
  }

  /** The latest run's events, or those of one type. */
  async events(type?: string): Promise<Json[]> {
    const all = this.#onlyJournal() ?? (await this.pawl("log", "--json")).stdout.split("\n").filter(Boolean).map(parse);
    return all.filter((event) => type === undefined || event.type === type);
  }

  /** The events of the one local run, once it has ended. Reading them here spares hundreds of starts of the CLI. */
  #onlyJournal(): Json[] | undefined {
    const runs = existsSync(join(this.home, "runs")) ? readdirSync(join(this.home, "runs")) : [];
    const isBusy = [...this.#running].some(({ child }) => child.exitCode === null);
    if (runs.length !== 1 || isBusy || !existsSync(join(this.home, "runs", runs[0], "bundle.js"))) return undefined;
    const journal = Journal.open(join(this.home, "runs", runs[0]));
    try {
      return journal.started.engine ? undefined : [...journal.read(0)];
    } finally {
      journal.close();
    }
  }

  async outcomes(): Promise<string[]> {
    return (await this.events("lap")).map(({ outcome }) => outcome);
  }

  /** Each session's brief, as sent. */
  async briefs(): Promise<string[]> {
    const events = await this.events();
    const files = join(this.home, "runs", events[0].run, "files");
    return events.filter(({ type }) => type === "session").map(({ brief }) => readFileSync(join(files, brief), "utf8"));
  }

  async dispose(): Promise<void> {
    for (const { child } of this.#running) child.kill("SIGKILL");
    await Promise.all([...this.#running].map(({ done }) => done));
    // A killed pawl's last git may still be writing.
    await vi.waitFor(() => remove(this.outside), { timeout: 10_000 });
  }
}

/** A repository with these files committed; with `null`, one that has no commit. It is removed after the test. */
export function project(files: Files | null = {}, { name = "project", env = {} } = {}): Project {
  const made = new Project(name, env);
  onTestFinished(() => made.dispose());
  made.git("init", "--quiet", "--initial-branch=main");
  if (files) made.commit(files, "Start");
  return made;
}

/** A scripted agent: one shell command for each lap, and nothing after the last. */
export function laps(...steps: string[]): { command: string } {
  return { command: `case $PAWL_LAP in\n${steps.map((step, index) => `${index + 1}) ${step}\n;;\n`).join("")}esac` };
}

/** A shell command that prints one line of the agent protocol. */
export function say(line: object): string {
  return `echo '${JSON.stringify(line)}'`;
}

export function eventually<Value>(probe: () => Value | Promise<Value>): Promise<Value> {
  return vi.waitUntil(probe, { timeout: 60_000, interval: 25 }) as Promise<Value>;
}

export function appears(path: string): Promise<boolean> {
  return eventually(() => existsSync(path));
}

function parse(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
