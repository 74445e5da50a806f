/** Reads a shell command just well enough to tell which files and programs it names. */

const TOKEN = /((?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()<>`"'\\])+)|(\d*>+&?|[;&|()<`\n])/g;
const INTERPRETERS = /^(sh|bash|zsh|dash|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|source|\.)$/;
const WRAPPERS = /^(env|exec|time|nice|timeout|npx|uv|poetry|pipenv|bundle|run|cross-env|c8|nyc|!|\d+[smh]?|\w+=.*)$/;

function unquote(word: string): string {
  return word.replace(
    /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/g,
    (_, double, single, escaped) => double ?? single ?? escaped,
  );
}

/** Each simple command's words. What a command writes to with `>` is left out; `sh -c` is looked into. */
export function commands(line: string): string[][] {
  const all: string[][] = [[]];
  let writes = false;
  for (const [, word, operator] of line.matchAll(TOKEN)) {
    const current = all.at(-1) ?? [];
    if (word !== undefined && current.at(-1) === "-c" && /sh$/.test(current.at(-2) ?? ""))
      all.push(...commands(unquote(word)), []);
    else if (word !== undefined && !writes) current.push(unquote(word));
    else if (operator !== undefined && !/[<>]/.test(operator)) all.push([]);
    writes = operator?.includes(">") ?? false;
  }
  return all.filter((command) => command.length > 0);
}

/** Every word that could be a path, including the value of `--flag=value`. */
export function words(line: string): string[] {
  return commands(line).flatMap((command) => command.map((word) => word.replace(/^-{0,2}[\w-]+=/, "")));
}

/** What a simple command executes: its program and, after an interpreter, its script or module and what it preloads. */
export function executed(command: string[]): string[] {
  const [program, ...args] = command.slice(
    Math.max(
      0,
      command.findIndex((word) => !WRAPPERS.test(word) && !word.startsWith("-")),
    ),
  );
  if (program === undefined) return [];
  if (!INTERPRETERS.test(program.replace(/^.*\//, ""))) return [program];
  const preloads = /^(-r|--require|--import|--loader)$/;
  const script = args.findIndex((word, index) => !word.startsWith("-") && !preloads.test(args[index - 1] ?? ""));
  return [
    program,
    ...(script < 0 ? args : args.slice(0, script + 1))
      .map((word) => word.replace(/^--[\w-]+=/, ""))
      .filter((word) => !word.startsWith("-")),
  ];
}
