import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import { readInside } from "../git/files.ts";
import { words } from "../sandbox/command-words.ts";

export interface Setup {
  command: string;
  /** The file that it was found from. Absent when the user gave the command. */
  from?: string;
  /** Where it runs, relative to the tree. */
  dir: string;
}

type Reader = (name: string) => string | undefined;

/** For each ecosystem, the first file that exists decides. */
const ECOSYSTEMS: [file: string, command: (text: string) => string | undefined][][] = [
  [
    ["pnpm-lock.yaml", () => "pnpm install --frozen-lockfile"],
    [
      "yarn.lock",
      (text) => (text.includes("__metadata:") ? "yarn install --immutable" : "yarn install --frozen-lockfile"),
    ],
    ["package-lock.json", () => "npm ci"],
    ["npm-shrinkwrap.json", () => "npm ci"],
  ],
  [["uv.lock", () => "uv sync --locked"]],
  [["Cargo.lock", () => "cargo fetch --locked"]],
  [["go.sum", () => "go mod download"]],
];

/** For a project with dependencies and no lockfile. */
const UNLOCKED: typeof ECOSYSTEMS = [
  [
    [
      "package.json",
      (text) => (/"(dev)?dependencies"\s*:\s*\{\s*"/i.test(text) ? "npm install --no-package-lock" : undefined),
    ],
  ],
  [],
  [["Cargo.toml", (text) => (/^\[.*dependencies\]\s*^\w/m.test(text) ? "cargo fetch" : undefined)]],
  [],
];

/** A change to one of these runs `setup` again. */
const INPUTS = [
  ...ECOSYSTEMS.flat().map(([file]) => file),
  ...[
    "package.json",
    "pnpm-workspace.yaml",
    ".npmrc",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Cargo.toml",
    "go.mod",
  ],
  ...["requirements.txt", "requirements-dev.txt", "poetry.lock", "Pipfile.lock", "Gemfile.lock", "pom.xml"],
];

export function isSetupInput(name: string): boolean {
  return INPUTS.includes(name);
}

const LARGEST_INPUT = 256 * 1024 * 1024;

export function readerOf(root: string, dir: string): Reader {
  return (name) => readInside(root, join(dir, name), LARGEST_INPUT)?.toString();
}

/** The user's command, or what the nearest lockfiles at or above `dir` call for. */
export function findSetup(root: string, dir: string, given: string | undefined): Setup | undefined {
  if (given !== undefined) return given === "none" ? undefined : { command: given, dir };
  for (let at = dir; ; at = dirname(at)) {
    const read = readerOf(root, at);
    const locked = ECOSYSTEMS.map((files) => firstOf(files, read));
    if (locked.some(Boolean))
      return combine(
        locked.map((found, index) => found ?? firstOf(UNLOCKED[index] ?? [], read)),
        at,
      );
    if (at === "." || at === "")
      return combine(
        UNLOCKED.map((files) => firstOf(files, readerOf(root, dir))),
        dir,
      );
  }
}

function firstOf(files: (typeof ECOSYSTEMS)[number], read: Reader): Omit<Setup, "dir"> | undefined {
  for (const [from, commandFor] of files) {
    const text = read(from);
    const command = text === undefined ? undefined : commandFor(text);
    if (command) return { command, from };
  }
  return undefined;
}

function combine(parts: (Omit<Setup, "dir"> | undefined)[], dir: string): Setup | undefined {
  const found = parts.filter((part) => part !== undefined);
  if (found.length === 0) return undefined;
  return {
    command: found.map(({ command }) => command).join(" && "),
    from: found.map(({ from }) => from).join(", "),
    dir,
  };
}

/** Changes when `setup` has to run again. */
export function setupDigest(root: string, dir: string, setup: Setup | undefined): string {
  if (!setup) return "none";
  const hash = createHash("sha256").update(setup.command);
  const named = words(setup.command).filter((word) => !word.startsWith("/") && !word.includes(".."));
  for (const read of [...new Set([setup.dir, dir])].map((folder) => readerOf(root, folder))) {
    for (const name of [...INPUTS, ...named]) hash.update(`\0${name}\0${read(name) ?? ""}`);
  }
  return hash.digest("hex");
}

/** For a disk that cannot show what `setup` read: whether it may build the project, as downloading alone does not. */
export function mayBuild(root: string, { command, from, dir }: Setup): boolean {
  const manifest = readerOf(root, dir)("package.json") ?? "";
  return (
    !from ||
    /\buv\b/.test(command) ||
    /"((pre|post)?(install|prepare)|workspaces)"\s*:|"(file|link|workspace):/.test(manifest)
  );
}
