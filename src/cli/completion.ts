import type { Command } from "commander";
import { Home } from "../engine/home.ts";
import { runsIn } from "../engine/moved-project.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { repositoryHere } from "./find-run.ts";
import { print } from "./terminal.ts";

/** Each shell asks pawl itself, so the script never goes stale. With no answer, it completes files. */
const SCRIPTS: Record<string, string> = {
  bash: `_pawl() { COMPREPLY=($(pawl complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)); }
complete -o default -F _pawl pawl`,
  zsh: `_pawl() { local found=($(pawl complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)); compadd -a found || _files; }
compdef _pawl pawl`,
  fish: `complete -c pawl -a '(pawl complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

/** The values of flags that take any text, where some are usual. */
const USUAL: Record<string, () => Promise<string[]>> = {
  "--agent": async () => (await import("../agents/installed.ts")).agentNames,
  "--recipe": async () => Object.keys((await import("../config/init/recipes.ts")).RECIPES),
  "--sandbox": async () => ["bubblewrap", "srt", "container", "none"],
  "--engine": async () => ["local", "temporal"],
  "--from": runs,
  "--run": runs,
  "--discard": runs,
};

export async function completion(shell: string): Promise<number> {
  if (!Object.hasOwn(SCRIPTS, shell))
    throw new UsageError(`there is completion for ${Object.keys(SCRIPTS).join(", ")}.`);
  print(SCRIPTS[shell] ?? "");
  return 0;
}

/** Prints what the last of these words could become. */
export async function complete(words: string[], _options: object, { parent }: Command): Promise<number> {
  const last = words.at(-1) ?? "";
  print((await candidates(parent as Command, words)).filter((word) => word.startsWith(last)));
  return 0;
}

async function candidates(program: Command, words: string[]): Promise<string[]> {
  const help = program.createHelp();
  if (words.length <= 1 || words[0] === "help") return help.visibleCommands(program).map((command) => command.name());
  const named = (name?: string): Command | undefined => program.commands.find((command) => command.name() === name);
  // `pawl "GOAL"` is short for `pawl run`.
  const command = (named(words[0]) ?? named("run")) as Command;
  const options = help.visibleOptions(command);
  const flag = options.find(({ long, required, optional }) => long === words.at(-2) && (required || optional));
  if (flag) return flag.argChoices ?? USUAL[flag.long ?? ""]?.() ?? [];
  if (words.at(-1)?.startsWith("-")) return options.flatMap(({ long }) => long ?? []);
  if (command.name() === "completion") return Object.keys(SCRIPTS);
  return command.registeredArguments.some((argument) => /\brun\b/.test(argument.name())) ? runs() : [];
}

async function runs(): Promise<string[]> {
  return runsIn(new Home(process.env), await repositoryHere());
}
