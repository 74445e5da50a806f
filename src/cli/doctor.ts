import { mkdirSync, mkdtempSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { agentNames, agentVersion, inspectAgent } from "../agents/installed.ts";
import { installedProgram } from "../agents/program.ts";
import { runSession } from "../agents/session.ts";
import { applyFlags } from "../config/flags.ts";
import { TOOLCHAINS } from "../ecosystems/table.ts";
import { Home } from "../engine/home.ts";
import { makeEmpty, remove } from "../git/files.ts";
import { gitProblem } from "../git/repository.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { Policy, Problem, Sandbox } from "../sandbox/sandbox.ts";
import { dollars, inert, oneLine } from "../sdk/words.ts";
import { BILLING } from "../ui/view/event-formatter.ts";
import { barePolicy, sandboxSettings } from "../workspace/confinement.ts";
import { interruption, painter, print } from "./terminal.ts";

const LEAST_DISK = 1024 ** 3;

/** Exits 0 if a run could start here with at least one agent. Without `--live` it spends nothing. */
export async function doctor(options: { live?: boolean; compare?: boolean; sandbox?: string }): Promise<number> {
  const { env } = process;
  const home = new Home(env).create();
  const sandbox = await openSandbox(sandboxSettings(applyFlags({}, options)).kind, env, TOOLCHAINS);
  const { bavail, bsize } = statfsSync(home.path);
  const room = `${((bavail * bsize) / 1024 ** 3).toFixed(1)} GB free in ${home.path}`;
  const basics = [
    report("node", process.version),
    report("git", (await gitProblem(env)) ?? "recent enough"),
    report(
      "disk",
      bavail * bsize < LEAST_DISK ? { problem: `only ${room}`, fix: "Free some space, or set PAWL_HOME." } : room,
    ),
    report("sandbox", "problem" in sandbox ? sandbox : `${sandbox.kind} starts`),
  ];

  const installed = agentNames.filter((name) => installedProgram(name, env));
  const agents: boolean[] = [];
  for (const name of installed) agents.push(report(name, await examine(name, sandbox, home, options.live ?? false)));
  if (installed.length === 0)
    report("agents", {
      problem: "none is installed",
      fix: `Install one of ${agentNames.join(", ")}, or run any program with --agent-command.`,
    });
  const compared = options.compare
    ? await (await import("./doctor-project.ts")).compareProject({ sandbox: options.sandbox })
    : [];
  for (const { check, differences, causes } of compared) {
    const finding = { problem: differences.join("\n"), fix: causes.join("\n") };
    if (differences.length === 0 && causes.length === 0)
      report(check, "the same in the sandbox as in your environment");
    else basics.push(report(check, finding));
  }
  return basics.every(Boolean) && agents.some(Boolean) ? 0 : 1;
}

function report(subject: string, finding: string | Problem): boolean {
  const paint = painter(process.stdout);
  const fine = typeof finding === "string";
  const text = inert(fine ? finding : `${finding.problem}\n${finding.fix}`.trim()).replaceAll(
    "\n",
    `\n${" ".repeat(19)}`,
  );
  print(`${fine ? paint("good", "ok     ") : paint("bad", "problem")}  ${subject.padEnd(9)} ${text}`);
  return fine;
}

async function examine(name: string, sandbox: Sandbox | Problem, home: Home, live: boolean): Promise<string | Problem> {
  const { env } = process;
  if ("problem" in sandbox) return { problem: "installed, and not tried", fix: "It needs a sandbox to start in." };
  mkdirSync(join(home.path, "cache"), { recursive: true });
  const scratch = mkdtempSync(join(home.path, "doctor-"));
  const policy = (): Policy =>
    barePolicy(makeEmpty(join(scratch, "tree")), makeEmpty(join(scratch, "home")), [home.path]);
  try {
    const version = await agentVersion(name, env, sandbox, policy());
    if (typeof version !== "string") return version;
    const found = inspectAgent({ name }, env);
    if ("problem" in found) return { ...found, problem: `${version}: ${found.problem}` };
    const summary = `${version}, ${BILLING[found.billing]}, starts in the sandbox`;
    if (!live) return summary;

    let spent = 0;
    const { ending, reply } = await runSession({
      agent: { name },
      brief: "Reply with the word ready. Use no tool.",
      ignoreAgentFiles: true,
      sandbox,
      policy: { ...policy(), network: { kind: "hosts", allow: [], onRefused: () => {} } },
      env,
      cache: join(home.path, "cache"),
      transcript: join(scratch, "transcript"),
      sessionTime: 120_000,
      silence: 60_000,
      signal: interruption(),
      onEvent(event) {
        if (event.type === "usage") spent += event.dollars;
      },
    });
    if (ending.how === "finished" && ending.exitCode === 0)
      return `${summary}; it replied "${oneLine(reply, 40)}" for ${dollars(spent)}`;
    const why =
      ending.how === "fault" ? ending.fault.message : ending.how === "finished" ? ending.said : "it did not finish";
    return {
      problem: `${version}: the call failed: ${oneLine(why, 300)}`,
      fix: (ending.how === "fault" && "fix" in ending.fault && ending.fault.fix) || `Try ${name} by hand.`,
    };
  } finally {
    remove(scratch);
  }
}
