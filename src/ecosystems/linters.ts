/** Programs that read the files that they are given, and never run them. */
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
