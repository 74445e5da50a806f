/** Reads a shell command just well enough to tell which files and programs it names. */

const TOKEN = /((?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()<>`"'\\])+)|(\d*>+&?|[;&|()<`\n])/g;
const INTERPRETERS = /^(sh|bash|zsh|dash|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|source|\.)$/;
const WRAPPERS = /^(env|exec|time|nice|timeout|npx|uv|poetry|pipenv|bundle|run|cross-env|c8|nyc|!|\d+[smh]?|\w+=.*)$/;
const PRELOADS = /^(-r|--require|--import|--(experimental-)?loader|--preload)$/;
const SCRIPT = /\.([cm]?[jt]s|py|rb|pl|php|(ba)?sh)$|node_modules\//;
const DATA = /(^|\/)\.env|\.(json|ya?ml|toml|ini|cfg|env|txt)$/;
/** These take a script as their subject, and do not run it. */
export const INSPECTS = /^(\[+|test|cat|chmod|cmp|cp|diff|echo|grep|ls|mv|rm|sed|shellcheck|shfmt|wc)$/;

function unquote(word: string): string {
  return word.replace(
    /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/g,
    (_, double, single, escaped) => double?.replace(/\\(["\\$`])/g, "$1") ?? single ?? escaped,
  );
}

/** Each simple command's words. What a command writes to with `>` is left out; `sh -c` is looked into. */
export function commands(line: string): string[][] {
  const all: string[][] = [[]];
  let writes = false;
  for (const [, word, operator] of line.matchAll(TOKEN)) {
    const current = all.at(-1) ?? [];
    if (
      word !== undefined &&
      /^-[a-z]*c[a-z]*$/.test(current.at(-1) ?? "") &&
      current.some((one) => /(^|\/)(ba|da|z|k)?sh$/.test(one))
    )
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

/** An interpreter that is told only to check a file's syntax. That file is the work, and no script of the check. */
const ONLY_PARSES =
  /^(\S*\/)?(node (--check|-c)|ruby -w?cw?|perl -w?cw?|php -l|(ba|da|z)?sh -n|deno (check|lint|fmt)) /;

/**
 * What a simple command executes: its program and, after an interpreter, its script or module and what it preloads.
 * Hardly any program's flags are known. A word after a flag is taken for that flag's value, unless it `isFile`.
 */
export function executed(command: string[], isFile = (_word: string): boolean => false): string[] {
  const start = command.length - unwrapped(command).length;
  const program = command[start];
  if (program === undefined) return [];
  // A wrapper that pawl does not know, such as `xvfb-run -a`, may start an interpreter or a script.
  const inner = command.findIndex((word, at) => at >= start && isInterpreter(word) && (at === start || word !== "."));
  if (inner >= 0 && ONLY_PARSES.test(command.slice(inner).join(" "))) return [program];
  if (inner >= 0)
    return [...new Set([program, command[inner] as string, ...scriptAmong(command.slice(inner + 1), isFile)])];
  const wrapped = INSPECTS.test(program)
    ? undefined
    : command.slice(start + 1).find((word) => /^\.\//.test(word) && isFile(word));
  return wrapped && /(^\.\/[^.]*|\.(ba)?sh)$/.test(wrapped) ? [program, wrapped] : [program];
}

/** A command without the variables and the wrappers before its program, such as `CI=1` and `timeout 60`. */
export function unwrapped(command: string[]): string[] {
  return command.slice(
    Math.max(
      0,
      command.findIndex((word) => !WRAPPERS.test(word) && !word.startsWith("-")),
    ),
  );
}

function isInterpreter(word: string): boolean {
  return INTERPRETERS.test(word.replace(/^.*\//, ""));
}

function scriptAmong(args: string[], isFile: (word: string) => boolean): string[] {
  const found: string[] = [];
  for (const [index, word] of args.entries()) {
    const before = args[index - 1] ?? "";
    const [, flag = before, value = word] = /^(--[\w-]+)=(.*)/.exec(word) ?? [];
    if (PRELOADS.test(flag)) found.push(value);
    else if (/^[-+]/.test(word) || word === "run") continue;
    else if (/[\s(]/.test(word)) break;
    else if (before === "-m" || !/^[-+]/.test(before) || (isFile(word) && !DATA.test(word)) || SCRIPT.test(word))
      return [...found, word];
  }
  return found;
}
