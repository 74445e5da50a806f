import { existsSync, readFileSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { UsageError } from "../engine/usage-error.ts";
import { inert } from "../workflow/words.ts";
import { print } from "./terminal.ts";

/** A command's code is loaded only when it runs, so that `pawl status` starts at once. */
type Load = () => Promise<(...args: never[]) => Promise<number>>;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function withSettings(command: Command): Command {
  return command
    .option("--agent <name>", "claude, codex, copilot, gemini or opencode (default: the first one installed)")
    .option("--agent-command <command>", "any program as the agent; it gets the brief on stdin")
    .option("--model <model>", "the agent's model")
    .option("--setup <command>", "installs dependencies; none turns it off (default: from the lockfile)")
    .option("--protect <pattern>", "paths that the agent may not change (repeatable)", collect)
    .option("--unprotect <pattern>", "lifts a default protection (repeatable)", collect)
    .option("--sandbox <kind>", "bubblewrap, srt or none")
    .option("--max-laps <n>", "default 30; none lifts any limit")
    .option("--max-sessions <n>", "default 200")
    .option("--max-tokens <n>", "leaves out cache reads")
    .option("--max-dollars <n>", "default 25, or none on a subscription")
    .option("--max-tool-calls <n>", "over all sessions")
    .option("--max-time <duration>", "such as 90m; default 8h")
    .option("--detach", "run in the background, and keep the machine awake")
    .option("--wait", "wait for a person's reply instead of exiting")
    .option("--json", "print one JSON object; progress goes to stderr");
}

function withChecks(command: Command): Command {
  return command
    .option("--check <command>", "passes by exiting 0 (repeatable)", collect)
    .option("--setup <command>", "installs dependencies; none turns it off")
    .option("--protect <pattern>", "paths that an agent may not change (repeatable)", collect)
    .option("--unprotect <pattern>", "lifts a default protection (repeatable)", collect)
    .option("--sandbox <kind>", "bubblewrap, srt or none")
    .option("--json", "print JSON");
}

function define(onExit: (code: number) => void): Command {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")) as {
    version: string;
  };
  const program = new Command("pawl")
    .usage('"GOAL" --check "COMMAND"   or   pawl <command>')
    .description(
      "Runs coding agents unattended until your checks pass. A run's name is optional, and defaults to the latest here.",
    )
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(inert(text)) });
  const add = (usage: string, description: string, load: Load): Command =>
    program
      .command(usage)
      .description(description)
      .action(async (...args) => onExit(await (await load())(...(args as never[]))));
  const replies = (): Promise<typeof import("./replies.ts")> => import("./replies.ts");

  withSettings(
    add(
      "run [file]",
      "start a run from pawl.yaml, a workflow file or flags",
      async () => (await import("./run.ts")).run,
    )
      .option("--goal <text>", "what the agent is to do")
      .option("--check <command>", "passes by exiting 0 (repeatable)", collect)
      .option("--tasks <file>", "a checklist, prd.json, spec-kit tasks.md or github:LABEL; each task is a unit")
      .option("--parallel <n>", "how many units run at once")
      .option("--from <run>", "start on that run's best, with its notes; RUN@3 is its best after lap 3"),
  );
  withSettings(
    add(
      "resume [run]",
      "continue a stopped or crashed run; limits are new totals",
      async () => (await import("./run.ts")).resume,
    ),
  )
    .option("--reload", "take limits, agent, sandbox and protection from the file again")
    .addOption(new Option("--in-background").hideHelp());
  add("status [run]", "how a run stands", async () => (await import("./status.ts")).status).option(
    "--json",
    "print one JSON object",
  );
  add("list", "this repository's runs", async () => (await import("./status.ts")).list)
    .option("--all", "of every repository")
    .option("--json", "print a JSON array");
  add("log [run]", "what happened", async () => (await import("./log.ts")).log)
    .option("-f, --follow", "until the run stops")
    .option("--json", "print one event a line");
  add(
    "show [run-and-step...]",
    "one step's or lap's input and output; with none, the steps",
    async () => (await import("./show.ts")).show,
  ).option("--json", "print its events");
  add("diff [run]", "what the run has changed", async () => (await import("./diff.ts")).diff)
    .option("--lap <n>", "only what that lap tried, kept or not")
    .option("--commit <id>", "up to that snapshot")
    .option("--stat", "only the files");
  add(
    "merge [run]",
    "bring the run's work into the current branch",
    async () => (await import("./merge.ts")).merge,
  ).option("--without <unit>", "leave out a unit and those that need it (repeatable)", collect);
  add(
    "plan [file]",
    "list the units that a run would have; no agent, no cost",
    async () => (await import("./plan.ts")).plan,
  )
    .option("--tasks <file>", "a task file, or github:LABEL")
    .option("--json", "print JSON");
  add(
    "constraints",
    "what runs have learned about this project, and the file to edit",
    async () => (await import("./plan.ts")).constraints,
  );
  add("report [run]", "the run as Markdown; no agent, no cost", async () => (await import("./report.ts")).report);
  add("notes [run]", "the wiki that its sessions keep", async () => (await import("./report.ts")).notes).option(
    "--lap <n>",
    "as it stood after that lap",
  );
  add(
    "explain [run]",
    "a model's retrospective of what was built, and why",
    async () => (await import("./explain.ts")).explain,
  )
    .option("--again", "ask again, although the result has an explanation")
    .option("--agent <name>", "default: the run's")
    .option("--agent-command <command>", "any program as the agent")
    .option("--model <model>", "the agent's model")
    .option("--max-dollars <n>", "for this session; default 5");
  withSettings(
    add(
      "rebuild [run]",
      "build it again from only the goal and the explanation, and compare",
      async () => (await import("./explain.ts")).rebuild,
    ),
  );
  add("say [text...]", "steer the next session", async () => (await import("./say.ts")).say)
    .option("--keep", "for every later session")
    .option("--unit <id>", "only for that unit's sessions")
    .option("--clear", "withdraw every kept and unread message")
    .option("--run <run>");
  add("stop [run]", "stop now", async () => (await import("./steer.ts")).stop);
  add("pause [run]", "stop before the next session", async () => (await import("./steer.ts")).pause);
  add("approve [id...]", "approve a request", async () => (await replies()).approve).option("--run <run>");
  add(
    "reject [id-and-reason...]",
    "reject a request; the reason goes to the agent",
    async () => (await replies()).reject,
  )
    .option("--reason <text>")
    .option("--run <run>");
  add("answer <id-and-text...>", "answer a question", async () => (await replies()).answer).option("--run <run>");
  withChecks(
    add(
      "check [file]",
      "judge the files as they are; no agent, no cost",
      async () => (await import("./check.ts")).check,
    ),
  );
  add("graph [file-or-run]", "draw a workflow, or a run's path", async () => (await import("./graph.ts")).graph)
    .option("--mermaid", "print a Mermaid flowchart")
    .option("--json", "print the nodes, the edges and the path");
  withChecks(
    add(
      "audit [file]",
      "try the usual shortcuts on the checks; no agent, no cost",
      async () => (await import("./audit.ts")).audit,
    ),
  );
  add("doctor", "say what is missing, and how to get it", async () => (await import("./doctor.ts")).doctor)
    .option("--live", "also make one tiny real call with each agent")
    .option("--sandbox <kind>", "bubblewrap, srt or none");
  add("demo", "run a sample project with a scripted agent", async () => (await import("./demo.ts")).demo);
  return program;
}

/** `pawl "GOAL" ...` and `pawl FILE` are short for `pawl run`. One bare word is taken for a mistyped command. */
function expand(args: string[], program: Command): string[] {
  const [first, ...rest] = args;
  if (first === undefined || first === "help" || program.commands.some((command) => command.name() === first))
    return args;
  if (first.startsWith("-")) return args.some((arg) => /^--(goal|check|tasks)\b/.test(arg)) ? ["run", ...args] : args;
  if (/\.(ya?ml|[cm]?[jt]s)$/.test(first) && existsSync(first)) return ["run", ...args];
  return /\s/.test(first) || rest.some((arg) => arg.startsWith("--check")) ? ["run", `--goal=${first}`, ...rest] : args;
}

export async function main(args: string[]): Promise<number> {
  // A reader that has gone, such as `head` or a closed terminal, is no reason to abandon a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  let code = 0;
  try {
    const program = define((exit) => {
      code = exit;
    });
    await program.parseAsync(expand(args, program), { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const usage = error instanceof UsageError;
    const { message, stack } = error as Error;
    print(
      inert(`${/^\S+:\d+:\d+ /.test(message) ? "" : "pawl: "}${process.env.PAWL_DEBUG ? stack : message}`),
      process.stderr,
    );
    return usage ? 2 : 1;
  }
}
