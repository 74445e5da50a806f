/** Programs that read the files that they are given, and never run them. */
import { isCode, testSyntaxOf } from "./conventions.ts";
import { PACKAGE_MANAGERS } from "./languages/node/package-scripts.ts";

const LINTERS = new Set(
  `biome @biomejs/biome eslint oxlint prettier standard stylelint tsc xo
  black flake8 isort mypy pylint pyright ruff rubocop shellcheck`.split(/\s+/),
);

/** Whether these programs of a command are linters, formatters and type checkers, and the package manager that starts them. */
export function areLinters(programs: string[]): boolean {
  const started = programs.filter((name) => !PACKAGE_MANAGERS.test(name));
  return started.length > 0 && started.every((name) => LINTERS.has(name));
}

/** A flag whose value may be code that the linter loads. */
const LOADS_CODE = /^-([cfr]|-[\w-]*(config|format|parser|plugin|require|rule)[\w-]*)$/;

/** A linter's command without the code that it is to read, which is the work and no part of the check. */
export function withoutLinted(command: string[]): string[] {
  const isLinted = (word: string): boolean => isCode(word) && testSyntaxOf(word) !== undefined && !word.includes("=");
  return command.filter((word, at) => !isLinted(word) || LOADS_CODE.test(command[at - 1] ?? ""));
}
