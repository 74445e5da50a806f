/**
 * The outside programs that tests may run. `PATH` is a folder of links to exactly these, so that
 * no test can find an agent CLI that happens to be installed on the machine.
 */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findProgram } from "../../src/sandbox/paths.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));

const SHELL = `[ awk base64 basename bash cat chmod cmp comm cp cut date dd df diff dirname du echo env expr false find flock
  getconf getent getopt grep gzip head hostname id kill ln locale ls md5sum mkdir mkfifo mktemp mv nohup nproc od paste perl printenv
  printf ps pwd readlink realpath rm rmdir script sed seq setsid sh sha256sum sleep sort stat stty sync tac tail tar tee test
  timeout touch tr true truncate uname uniq wc which whoami xargs yes`;
const TOOLS = `git git-lfs bwrap curl make cc gcc g++ as ld ar npm npx python3 pytest uv go gofmt cargo rustc rustdoc
  psql pg_isready pg_config pg_virtualenv pg_createcluster pg_ctlcluster pg_dropcluster pg_lsclusters pg_conftool createdb
  rspec phpunit cmake ctest coqc ava playwright
  ruby php prove node24 git-reftable ssh-keygen unshare mount pnpm yarn jest mocha tape tap vitest chromium tmux temporal z3`;
/** Each toolchain on the PATH slows every sandbox, so only the tests of these get them. */
const SELDOM_USED = "java javac mvn gradle bun deno cargo-nextest gh glab";

const PINNED = ["test/tools/node_modules/.bin", ".tools/bin"].map((folder) => join(root, folder));
const searched = { PATH: [...PINNED, process.env.PATH, "/usr/bin", "/bin", join(root, "node_modules/.bin")].join(":") };

/** A version manager's shim needs the user's home and PATH, which tests do not pass on. */
function behindShim(name: string, path: string): string | undefined {
  const proxied = path.includes("/.cargo/bin/") && existsSync(join(path, "../rustup"));
  const manager = proxied ? "rustup" : /\/\.?(pyenv|asdf|mise)\/shims\//.exec(path)?.[1];
  if (!manager) return path;
  try {
    return execFileSync(manager, ["which", name], { cwd: homedir(), encoding: "utf8", stdio: "pipe" }).trim();
  } catch {
    return findProgram(name, { PATH: "/usr/bin" });
  }
}

function postgresServer(): [string, string][] {
  const versions = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
  const programs = versions.flatMap((version) =>
    ["initdb", "postgres", "pg_ctl"].map((name): [string, string] => [
      name,
      `/usr/lib/postgresql/${version}/bin/${name}`,
    ]),
  );
  return programs.filter(([, path]) => existsSync(path));
}

/** The plugins that happen to be installed beside pytest can take longer to load than all the rest of a run. */
const PLAIN_PYTEST = `#!/bin/sh\nPYTEST_DISABLE_PLUGIN_AUTOLOAD=1 exec "\${0%/*}/py.test" "$@"\n`;

/** Named for its content and made in one step, so that test files running side by side share it. */
function linkFolder(names: string): string {
  const programs = new Map([["node", realpathSync(process.execPath)], ...postgresServer()]);
  for (const name of names.split(/\s+/)) {
    const path = findProgram(name, searched);
    if (path) programs.set(name, path);
  }
  const digest = createHash("sha256")
    .update(JSON.stringify([...programs, PLAIN_PYTEST]))
    .digest("hex");
  const folder = join(tmpdir(), `pawl-test-tools-${process.getuid?.()}-${digest.slice(0, 12)}`);
  if (existsSync(join(folder, "node"))) return folder;
  const draft = mkdtempSync(`${folder}-`);
  mkdirSync(join(draft, "links"));
  for (const [name, path] of programs) {
    const target = behindShim(name, path);
    if (!target) continue;
    symlinkSync(target, join(draft, "links", name === "pytest" ? "py.test" : name));
    if (name === "pytest") writeFileSync(join(draft, "links", name), PLAIN_PYTEST, { mode: 0o755 });
  }
  try {
    renameSync(join(draft, "links"), folder);
  } catch (error) {
    if (!existsSync(join(folder, "node"))) throw error;
  }
  rmSync(draft, { recursive: true });
  return folder;
}

export const PATH = linkFolder(`${SHELL} ${TOOLS}`);
export const WIDE_PATH = linkFolder(`${SHELL} ${TOOLS} ${SELDOM_USED}`);

/** Each of these adds mounts to every sandbox, and pawl starts npm for its settings wherever there is a package.json. */
const COSTLY = `npm npx pnpm yarn, python3 pytest, cargo rustc rustdoc, uv, node24, git-reftable, temporal,
  jest, mocha, tape, tap, vitest, ava, playwright`
  .split(",")
  .map((group) => group.trim().split(" "));
const narrowed = new Map<string, string>();

/** `PATH`, less the costly tools that a project's files and settings do not name. */
export function pathFor(...fixture: unknown[]): string {
  const words = new Set(JSON.stringify(fixture).split(/\\[nt]|[^\w-]/));
  const unused = COSTLY.filter((group) => !group.some((name) => words.has(name))).flat();
  const names = TOOLS.split(/\s+/)
    .filter((name) => !unused.includes(name))
    .join(" ");
  if (!narrowed.has(names)) narrowed.set(names, linkFolder(`${SHELL} ${names}`));
  return narrowed.get(names) as string;
}

/** For `test.skipIf(!has("go"))`. CI has to run every test, so there a missing tool is an error. */
export function has(tool: string): boolean {
  if (existsSync(join(WIDE_PATH, tool))) return true;
  if (process.env.CI) throw new Error(`${tool} is missing, and CI may skip no test. Run: node scripts/setup.mjs test`);
  return false;
}
