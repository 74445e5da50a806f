import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { within } from "../../../sandbox/paths.ts";
import type { Project, Suggestions } from "../../ecosystem.ts";
import { cannotStart, type MissingPackage } from "../../installed.ts";
import type { Reader } from "../../read.ts";
import { installed } from "./environments.ts";

interface Python extends Pick<Suggestions, "setup" | "setupIfMissing"> {
  run: string;
  environment?: string;
}

const LISTS = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];
const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", ...LISTS];

/** By the file that shows its use, each manager's command to install, and the words that run a program among its packages. */
const MANAGERS = [
  { file: "poetry.lock", setup: "poetry install --no-interaction", run: "poetry run python" },
  { file: "pdm.lock", setup: "PDM_CHECK_UPDATE=false pdm sync", run: "pdm run python" },
  { file: "Pipfile.lock", setup: "pipenv sync --dev", run: "pipenv run python" },
  { file: "Pipfile", setup: "pipenv install --dev --skip-lock", run: "pipenv run python" },
];

/** How to install the project's packages, and how to start Python among them. */
function installer(read: Reader): { setup?: string; run: string } {
  const manager = MANAGERS.find(({ file }) => read(file) !== undefined);
  if (manager) return manager;
  const declared = MANIFESTS.map(read).join("\n");
  const packaged = /^\[(project|build-system)\]|\bsetup\(/m.test(declared);
  // Editable, since `setup` does not run again when a source file changes.
  const wanted = [...LISTS.filter((name) => read(name)).map((name) => `-r ${name}`), ...(packaged ? ["-e ."] : [])];
  if (wanted.length === 0) return { run: "python3" };
  const tools = ["pytest", ...["pytest-cov", "ruff", "mypy"].filter((name) => declared.includes(name))];
  return {
    setup: `python3 -m venv .venv && .venv/bin/pip install -q ${[...wanted, ...tools].join(" ")}`,
    run: ".venv/bin/python",
  };
}

/** How to start Python, and the environment that this uses if it is not to be built afresh. */
function pythonOf({ read, setup: locked, env, users, isSetupOff }: Project): Python {
  if (locked?.includes("uv sync")) return { run: "uv run python" };
  const active = env.VIRTUAL_ENV ?? (env.CONDA_DEFAULT_ENV === "base" ? undefined : env.CONDA_PREFIX);
  if (active) return { run: "python", environment: active };
  const fresh = installer(read);
  const isManaged = / run /.test(fresh.run);
  const venv = installed(users)
    .map(({ path }) => path)
    .find((path) => existsSync(join(path, "pyvenv.cfg")) && (isManaged || within(path, users.root)));
  if (!venv && isSetupOff) return { run: "python3" };
  if (!venv || (isManaged && !cannotStart(fresh.setup ?? "", users))) return fresh;
  // Checks are told where an environment outside the checkout is.
  const place = within(venv, users.root) ? relative(users.folder, venv) : '"$VIRTUAL_ENV"';
  const run = `${place}/bin/python`;
  const canRebuild = !isManaged && fresh.setup && within(venv, users.folder);
  return canRebuild ? { run, setupIfMissing: fresh.setup?.replaceAll(".venv", place) } : { run, environment: venv };
}

export function suggest(project: Project): Suggestions | undefined {
  const { read, has } = project;
  const hasTests = has(/(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/);
  if (!hasTests && !["pyproject.toml", "setup.py", "Pipfile", ...LISTS].some((name) => read(name))) return undefined;
  const declared = MANIFESTS.map(read).join("\n");
  const { setup, setupIfMissing, run, environment } = pythonOf(project);
  const tool = (name: string, args: string): string | undefined =>
    new RegExp(`\\b${name}\\b`).test(declared) ? `${run} -m ${name} ${args}` : undefined;
  const pytest =
    (environment ? existsSync(join(environment, "bin/pytest")) : !/ run /.test(run)) || /\bpytest\b/.test(declared);
  return {
    setup,
    setupIfMissing,
    tests: hasTests ? `${run} -m ${pytest ? "pytest" : "unittest discover"}` : undefined,
    types: tool("mypy", "."),
    // A project's settings may turn fixing on.
    lint: tool("ruff", /^fix\s*=\s*true/m.test(`${declared}\n${read("ruff.toml")}`) ? "check --no-fix" : "check"),
    coverage: declared.includes("pytest-cov") ? `${run} -m pytest --cov --cov-report=term` : undefined,
    coveragePattern: String.raw`TOTAL.*\s([\d.]+)%`,
    sources: `${has(/^src\/.*\.py$/) ? "src/" : ""}**/*.py`,
    lintFile: tool("ruff", "check {}") ?? tool("mypy", "--follow-imports=silent {}"),
    installed: `${run} -c "import importlib.metadata as m; print(m.version('{package}'))"`,
  };
}

/** A module that no manifest asks for may be the very one that an agent is to write. */
export function missing(output: string, read: Reader): MissingPackage | undefined {
  const { setup = "python3 -m venv .venv && .venv/bin/pip install -q pytest", run } = installer(read);
  const found = (name: string): MissingPackage => ({ name, setup, run: run === "python3" ? ".venv/bin/python" : run });
  const [, runner] =
    /^\S*python[\d.]*: No module named (pytest|mypy|ruff|coverage|tox|nox|flake8|pylint)$/m.exec(output) ?? [];
  if (runner) return found(runner);
  const [, flag] = /^\S*(?:pytest|__main__\.py): error: unrecognized arguments: (--?[\w-]+)/m.exec(output) ?? [];
  if (flag) return found(`the plugin that gives pytest ${flag}`);
  const [, program] = /(\.?venv\/bin\/\w+): (?:not found|No such file)/.exec(output) ?? [];
  if (program && MANIFESTS.some((name) => read(name))) return found(program);
  const lists = [...LISTS, "Pipfile"].map(read).join("\n");
  const tables =
    (read("pyproject.toml") ?? "").match(
      /^dependencies\s*=\s*\[[\s\S]*?\]\s*$|^\[tool\.poetry\S*dependencies\][\s\S]*?(?=^\[|$(?![\s\S]))/gm,
    ) ?? [];
  const isRequired = (name: string): boolean =>
    new RegExp(String.raw`(^\s*|["'])${name.replaceAll("_", "[-_]")}(?![\w.-])`, "im").test(
      [lists, ...tables].join("\n"),
    );
  const module = [...output.matchAll(/ModuleNotFoundError: No module named '(\w+)'/g)]
    .map(([, name = ""]) => name)
    .find(isRequired);
  return module ? found(module) : undefined;
}
