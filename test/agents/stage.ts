import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import type { SessionEvent, SessionRequest, SessionResult } from "../../src/agents/contract.ts";
import { runSession } from "../../src/agents/session.ts";
import { TOOLCHAINS } from "../../src/ecosystems/table.ts";
import { openSandbox } from "../../src/sandbox/open.ts";
import type { Policy, Sandbox } from "../../src/sandbox/sandbox.ts";
import type { Agent } from "../../src/sdk/settings.ts";
import type { Usage } from "../../src/sdk/usage.ts";
import { type Model, type Step, startModel } from "../support/model-mock.ts";
import { PATH } from "../support/tools.ts";

const root = mkdtempSync(join(tmpdir(), "pawl-sessions-"));
const models: Model[] = [];

afterAll(async () => {
  await Promise.all(models.map((model) => model.close()));
  rmSync(root, { recursive: true, force: true });
});

export function folder(files: Record<string, string> = {}): string {
  return plant(mkdtempSync(join(root, "f-")), files);
}

/** Files that begin with `#!` are made executable. */
export function plant(where: string, files: Record<string, string>): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(where, path)), { recursive: true });
    writeFileSync(join(where, path), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
  }
  return where;
}

export async function scripted(...script: Step[]): Promise<Model> {
  const model = await startModel(script);
  models.push(model);
  return model;
}

export async function sandboxFor(env: NodeJS.ProcessEnv): Promise<Sandbox> {
  const sandbox = await openSandbox("bubblewrap", env, TOOLCHAINS);
  if ("problem" in sandbox) throw new Error(sandbox.problem);
  return sandbox;
}

export function policyFor(files: Record<string, string> = {}): Policy {
  const tree = folder(files);
  execFileSync("git", ["init", "--quiet", tree], { env: { PATH } });
  return {
    tree,
    cwd: ".",
    home: folder(),
    writes: "kept",
    shares: [],
    inserts: [],
    read: [],
    write: [],
    hide: [],
    env: {},
    network: { kind: "none" },
    ports: [],
    services: {},
    gpu: false,
  };
}

export interface Played extends SessionResult {
  events: SessionEvent[];
  used: Usage;
  transcript: string;
  /** A file of the tree, afterwards. */
  file(path: string): string | undefined;
}

export function total(events: SessionEvent[]): Usage {
  const usage = events.filter((event) => event.type === "usage");
  const sum = (field: keyof Usage): number => usage.reduce((sum, event) => sum + event[field], 0);
  return { tokens: sum("tokens"), cacheReads: sum("cacheReads"), dollars: sum("dollars") };
}

/** One session in the real sandbox, with everything that it left behind. */
export async function play(agent: Agent, given: Partial<SessionRequest> = {}): Promise<Played> {
  const { env = { PATH, HOME: folder() }, policy = policyFor(), transcript = join(folder(), "transcript") } = given;
  const events: SessionEvent[] = [];
  const result = await runSession({
    agent,
    brief: "Do the task.",
    ignoreAgentFiles: false,
    sandbox: await sandboxFor(env),
    cache: join(root, "cache"),
    sessionTime: 100_000,
    silence: Number.POSITIVE_INFINITY,
    signal: new AbortController().signal,
    ...given,
    env,
    policy,
    transcript,
    onEvent(event) {
      events.push(event);
      given.onEvent?.(event);
    },
  });
  const read = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, "utf8") : undefined);
  return {
    ...result,
    events,
    used: total(events),
    transcript: read(transcript) ?? "",
    file: (path) => read(join(policy.tree, path)),
  };
}
