import type { ChildProcess } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { mostThreads } from "../bounds.ts";
import { type Launch, neverRan, startChild } from "../child.ts";
import { inheritedDescriptors } from "../descriptors.ts";
import { baseEnvironment, withProxySettings } from "../environment.ts";
import { sendKill } from "../host.ts";
import { placeInserts } from "../inserts.ts";
import { launcher, SPARE } from "../launcher.ts";
import { inside } from "../places.ts";
import type { Policy, Problem, Sandbox } from "../sandbox.ts";
import type { ToolchainHints } from "../toolchains.ts";
import { findToolchains } from "../toolchains.ts";
import { planBridge } from "./bridge.ts";
import { type Machine, mountArguments, surveyMachine } from "./mounts.ts";
import { CONFINEMENT, probe } from "./probe.ts";
import { generatedFiles, USER } from "./system.ts";

export interface BubblewrapOptions {
  /** False behaves like a build that has no `--tmp-overlay`. */
  overlays?: boolean;
  /** In milliseconds, for each service. */
  readyTimeout?: number | undefined;
}

interface Host extends Machine {
  program: string;
  env: NodeJS.ProcessEnv;
  inherited: number[];
}

/** bubblewrap says here which process is the namespace's first. */
const INFO = SPARE + 1;
/** The options travel here, so that no variable's value shows in a process list. */
const OPTIONS = SPARE + 2;
const FIRST_FILE = SPARE + 3;

export async function openBubblewrap(
  env: NodeJS.ProcessEnv,
  hints: ToolchainHints[],
  options: BubblewrapOptions = {},
): Promise<Sandbox | Problem> {
  const probing = probe(env);
  const toolchains = findToolchains(env, hints);
  const found = await probing;
  if ("problem" in found) return found;
  const machine = surveyMachine(env, toolchains, found.overlays && options.overlays !== false);
  const host: Host = { ...machine, program: found.program, env, inherited: inheritedDescriptors() };
  return {
    kind: "bubblewrap",
    discardsWrites: host.overlays,
    inside,
    start: (argv, policy) =>
      plan(argv, policy, host).then(
        (launch) => startChild({ ...launch, readyTimeout: options.readyTimeout }),
        neverRan,
      ),
  };
}

async function plan(argv: string[], policy: Policy, host: Host): Promise<Launch> {
  const bridge = await planBridge(policy, host.env);
  const generated = Object.entries(generatedFiles(inside("home"), policy.network.kind !== "open"));
  const files = [...generated.map(([path]) => path), ...host.copied];
  const fileArguments = files.flatMap((path, index) => ["--file", `${FIRST_FILE + index}`, path]);
  const options = [
    ...confinement(policy),
    ...mountArguments(policy, host, fileArguments),
    ...variables(policy, host, bridge?.env),
  ];
  if (options.some((option) => option.includes("\0"))) throw new Error("a path or a variable holds a NUL character");

  // bubblewrap reads each input to its end and closes it. An inherited descriptor becomes an empty list of options.
  const inputs = new Map([[OPTIONS, options.map((option) => `${option}\0`).join("")]]);
  for (const [index, [, content]] of generated.entries()) inputs.set(FIRST_FILE + index, content);
  const inherited = host.inherited.filter((fd) => fd >= FIRST_FILE + files.length);
  for (const fd of inherited) inputs.set(fd, "");

  const removeMountPoints = placeInserts(policy, "mount points");
  const copies = host.copied.map(openOrEmpty);
  const descriptors: Launch["descriptors"] = [bridge ? "ipc" : "ignore", "pipe", "pipe"];
  descriptors.push(...generated.map(() => "pipe" as const), ...copies);
  for (let fd = FIRST_FILE + files.length; fd <= Math.max(...inherited); fd++)
    descriptors.push(inputs.has(fd) ? "pipe" : "ignore");
  return {
    argv: [
      host.program,
      ...[OPTIONS, ...inherited].flatMap((fd) => ["--args", `${fd}`]),
      ...launcher(argv, policy.services, [...kernelBounds(policy), bridge?.helper ?? ":"].join("; ")),
    ],
    env: {},
    services: Object.keys(policy.services),
    descriptors,
    attach(process) {
      for (const [fd, content] of inputs) channel(process, fd).resume().end(content);
      bridge?.serve(process);
      return namespaceKiller(process);
    },
    release() {
      for (const fd of copies) closeSync(fd);
      bridge?.close();
      removeMountPoints();
    },
  };
}

/** If memory runs out, the kernel ends the step and not one of the user's programs. dash spells `ulimit -u` as `-p`. */
function kernelBounds(policy: Policy): string[] {
  const threads = mostThreads(policy);
  const limit = threads ? [`{ ulimit -u ${threads} || ulimit -p ${threads}; } 2>/dev/null`] : [];
  return policy.bounds ? ["{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null", ...limit] : [];
}

/** An upgrade may have taken the file away since the run began. */
function openOrEmpty(path: string): number {
  return openSync(existsSync(path) ? path : "/dev/null", "r");
}

function confinement(policy: Policy): string[] {
  return [
    ...CONFINEMENT,
    ...(policy.network.kind === "open" ? ["--share-net"] : ["--hostname", USER.name]),
    ...["--uid", USER.id, "--gid", USER.id],
    // With the launcher as process 1, bubblewrap exits only after the kernel has ended everything inside.
    ...["--as-pid-1", "--info-fd", `${INFO}`],
    ...["--chdir", join(inside("tree"), policy.cwd)],
  ];
}

function variables(policy: Policy, host: Host, proxy: Record<string, string> | undefined): string[] {
  const all = {
    ...baseEnvironment(host.env, host.toolchains, policy),
    HOME: inside("home"),
    USER: USER.name,
    LOGNAME: USER.name,
    ...policy.env,
    ...proxy,
  };
  const ofTheBridge = ["NODE_CHANNEL_FD", "NODE_CHANNEL_SERIALIZATION_MODE"].flatMap((name) => ["--unsetenv", name]);
  return [
    ...ofTheBridge,
    ...Object.entries(withProxySettings(all, host.toolchains)).flatMap(([name, value]) => ["--setenv", name, value]),
  ];
}

/** Killing the namespace's first process ends all the others. */
function namespaceKiller(process: ChildProcess): () => void {
  const info = text(channel(process, INFO)).catch(() => "");
  return async () => {
    const first = /"child-pid": (\d+)/.exec(await info)?.[1];
    if (process.exitCode === null && process.signalCode === null) sendKill(Number(first ?? process.pid));
  };
}

function channel(process: ChildProcess, fd: number): Duplex {
  return process.stdio.at(fd) as Duplex;
}
