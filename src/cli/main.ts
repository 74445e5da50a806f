import { existsSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { UsageError } from "../sandbox/usage-error.ts";
import { inert } from "../sdk/words.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import { operating } from "./commands/operating.ts";
import type { Add, Handler } from "./commands/options.ts";
import { preparing } from "./commands/preparing.ts";
import { reading } from "./commands/reading.ts";
import { running } from "./commands/running.ts";
import { showing } from "./commands/showing.ts";
import { steering } from "./commands/steering.ts";
import { Cancelled } from "./questions.ts";
import { print } from "./terminal.ts";
import { version } from "./version.ts";

const GROUPS: Record<string, (add: Add) => void> = {
  "Run:": running,
  "Prepare:": preparing,
  "Read:": reading,
  "Show:": showing,
  "Steer:": steering,
  "Operate:": operating,
};

export function define(onExit: (code: number) => void): Command {
  const program = new Command("pawl")
    .usage('"GOAL" --check "COMMAND"   or   pawl <command>')
    .description(
      "Runs coding agents unattended until your checks pass. A run's name is optional, and defaults to the latest here.",
    )
    .version(version())
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(inert(text)) });
  for (const [heading, group] of Object.entries(GROUPS)) {
    group((usage, description, load) => {
      const command = program.command(usage, { hidden: description === "" }).helpGroup(heading);
      return command.description(description).action(async (...args) => {
        const handlers: Record<string, Handler> = await load();
        onExit(await (handlers[command.name()] as Handler)(...(args as never[])));
      });
    });
  }
  return program;
}

/** `pawl "GOAL" ...` and `pawl FILE` are short for `pawl run`. One bare word is taken for a mistyped command. */
function expand(args: string[], program: Command): string[] {
  const [first, ...rest] = args;
  if (first === undefined || first === "help" || program.commands.some((command) => command.name() === first))
    return args;
  if (first.startsWith("-"))
    return args.some((arg) => /^--(goal|check|tasks|issue)\b/.test(arg)) ? ["run", ...args] : args;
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
    if (error instanceof Cancelled) return EXIT_CODES.stopped;
    const usage = error instanceof UsageError;
    const { message: said, stack } = error as Error;
    const message = usage ? said : (await import("./cause.ts")).withCause(said);
    const prefix = usage && error.located ? "" : "pawl: ";
    print(inert(`${prefix}${process.env.PAWL_DEBUG ? stack : message}`), process.stderr);
    return usage ? 2 : 1;
  }
}
