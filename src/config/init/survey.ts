/** What a project's own files say about how it is installed and tested. Adding an ecosystem is one function and one line. */
import { join } from "node:path";
import { findSetup, readerOf } from "../../ecosystems/setup.ts";
import { decode } from "../../git/git.ts";
import type { Repository } from "../../git/repository.ts";
import { inert, oneLine } from "../../sdk/words.ts";

/** Commands. Each is a guess until it has been run. */
export interface Survey {
  setup?: string;
  tests?: string;
  types?: string;
  lint?: string;
  /** Prints a percentage that `coveragePattern` finds. */
  coverage?: string;
  coveragePattern?: string;
  bench?: string;
  /** A glob of the source files, and a command that lints the one called `{}`. */
  sources?: string;
  lintFile?: string;
  /** Prints the installed version of `{package}`. */
  installed?: string;
  /** Why the project's manifest said nothing. */
  fault?: string;
}

interface Project {
  read(name: string): string | undefined;
  /** Whether any path matches. */
  has(pattern: RegExp): boolean;
  /** What pawl would run by itself. */
  setup?: string;
}

const ECOSYSTEMS: ((project: Project) => Survey | undefined)[] = [node, python, go, rust, make];

/** `dir` is the folder that commands will run in. Where there are several ecosystems, the first with tests wins. */
export async function survey(repository: Repository, dir: string): Promise<Survey> {
  const git = repository.git.with({}, join(repository.root, dir));
  const files = (await git.fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).map(decode);
  const project: Project = {
    read: readerOf(repository.root, dir),
    has: (pattern) => files.some((path) => pattern.test(path)),
    setup: findSetup(repository.root, dir, undefined)?.command,
  };
  const found = ECOSYSTEMS.flatMap((ecosystem) => ecosystem(project) ?? []);
  return found.find(({ tests }) => tests) ?? found[0] ?? {};
}

function node({ read, has, setup = "" }: Project): Survey | undefined {
  const text = read("package.json");
  if (text === undefined) return undefined;
  const manifest = manifestOf(text);
  if (manifest instanceof Error)
    return { fault: `package.json is not valid JSON: ${oneLine(inert(manifest.message), 200)}` };
  const { scripts, dependencies, devDependencies } = manifest;
  const uses = (name: string): boolean => name in { ...dependencies, ...devDependencies };
  const manager = /^(pnpm|yarn)\b/.exec(setup)?.[1] ?? "npm";
  const script = (...names: string[]): string | undefined => {
    const name = names.find((one) => scripts?.[one] && !`${scripts[one]}`.includes("no test specified"));
    return name && (name === "test" ? `${manager} test` : `${manager} run --silent ${name}`);
  };
  const own = (name: string, args: string): string | undefined => (uses(name) ? `npx --no -- ${args}` : undefined);
  const tests = script("test") ?? (has(/[._-]test\.[cm]?js$|(^|\/)test\/.*\.[cm]?js$/) ? "node --test" : undefined);
  return {
    tests,
    types:
      script("typecheck", "type-check", "check-types", "types") ??
      (read("tsconfig.json") && own("typescript", "tsc --noEmit")),
    lint: script("lint"),
    coverage:
      own("@vitest/coverage-v8", "vitest run --coverage --coverage.reporter=text") ??
      own("jest", "jest --coverage --coverageReporters=text") ??
      own("c8", `c8 --all --reporter=text ${tests}`) ??
      (/\bnode\b.* --test\b/.test(scripts?.test ?? tests ?? "")
        ? "node --test --experimental-test-coverage"
        : undefined),
    coveragePattern: String.raw`[Aa]ll files\s*\|\s*([\d.]+)`,
    bench: script("bench", "benchmark"),
    sources: `${has(/^src\//) ? "src/" : ""}**/*.{js,jsx,mjs,cjs,ts,tsx}`,
    lintFile:
      own("eslint", "eslint --max-warnings 0 {}") ?? own("@biomejs/biome", "biome check --error-on-warnings {}"),
    installed: `node -p "require('./node_modules/{package}/package.json').version"`,
  };
}

function manifestOf(
  text: string,
): Partial<Record<"scripts" | "dependencies" | "devDependencies", Record<string, string>>> | Error {
  try {
    return JSON.parse(text.replace(/^\ufeff/, "")) ?? {};
  } catch (error) {
    return error as Error;
  }
}

function python({ read, has, setup: locked }: Project): Survey | undefined {
  const lists = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"].filter((name) => read(name));
  const hasTests = has(/(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/);
  if (!hasTests && lists.length === 0 && !read("pyproject.toml") && !read("setup.py")) return undefined;
  const declared = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", ...lists].map(read).join("\n");
  const uv = locked?.includes("uv sync");
  const packaged = /^\[(project|build-system)\]|\bsetup\(/m.test(declared);
  // Editable, since `setup` does not run again when a source file changes.
  const wanted = [...lists.map((name) => `-r ${name}`), ...(packaged ? ["-e ."] : [])];
  const venv = !uv && wanted.length > 0;
  const run = uv ? "uv run python" : venv ? ".venv/bin/python" : "python3";
  const tool = (name: string, args: string): string | undefined =>
    new RegExp(`\\b${name}\\b`).test(declared) ? `${run} -m ${name} ${args}` : undefined;
  const pytest = venv || !uv || /\bpytest\b/.test(declared);
  const tools = ["pytest", ...["pytest-cov", "ruff", "mypy"].filter((name) => declared.includes(name))];
  return {
    setup: venv ? `python3 -m venv .venv && .venv/bin/pip install -q ${[...wanted, ...tools].join(" ")}` : undefined,
    tests: hasTests ? `${run} -m ${pytest ? "pytest" : "unittest discover"}` : undefined,
    types: tool("mypy", "."),
    lint: tool("ruff", "check"),
    coverage: declared.includes("pytest-cov") ? `${run} -m pytest --cov --cov-report=term` : undefined,
    coveragePattern: String.raw`TOTAL.*\s([\d.]+)%`,
    sources: `${has(/^src\/.*\.py$/) ? "src/" : ""}**/*.py`,
    lintFile: tool("ruff", "check {}") ?? tool("mypy", "--follow-imports=silent {}"),
    installed: `${run} -c "import importlib.metadata as m; print(m.version('{package}'))"`,
  };
}

function go({ read }: Project): Survey | undefined {
  if (read("go.mod") === undefined) return undefined;
  return {
    tests: "go test ./...",
    lint: "go vet ./...",
    coverage: "go test -coverpkg=./... -coverprofile=/tmp/cover ./... && go tool cover -func=/tmp/cover",
    coveragePattern: String.raw`total:.*\s([\d.]+)%`,
    sources: "**/*.go",
    installed: "go list -m -f '{{.Version}}' {package}",
  };
}

function rust({ read }: Project): Survey | undefined {
  if (read("Cargo.toml") === undefined) return undefined;
  return {
    tests: "cargo test --workspace --no-fail-fast",
    sources: "**/src/**/*.rs",
    installed: "cargo pkgid {package} | sed 's/.*[@#]//'",
  };
}

function make({ read }: Project): Survey | undefined {
  const text = read("Makefile") ?? read("makefile") ?? read("GNUmakefile");
  const target = (...names: string[]): string | undefined => {
    const name = names.find((one) => new RegExp(`^${one}\\s*:(?!=)`, "m").test(text ?? ""));
    return name && `make ${name}`;
  };
  return text === undefined
    ? undefined
    : { tests: target("test", "check"), lint: target("lint"), bench: target("bench") };
}
