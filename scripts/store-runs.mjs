// Stores runs as a release leaves them, for every later release to open and resume: node scripts/store-runs.mjs NAME [CLI]
// An archive is never made again. More runs of the same format go into another, which `--only` names: --only tests,green
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const root = fileURLToPath(new URL("..", import.meta.url));
const { values, positionals } = parseArgs({ options: { only: { type: "string" } }, allowPositionals: true });
const [name, cli = join(root, "dist/cli.js")] = positionals;
const archive = join(root, `test/runs/stored/${name}.tar.gz`);
if (!name || existsSync(archive)) throw new Error("give a name that test/runs/stored does not have yet");

/** The tests put their own folder in place of this one. */
const TOP = "/tmp/pawl-stored";
const spend = `echo '{"type":"usage","tokens":100,"dollars":0.01}'`;
const TEST = `const test = require("node:test");
test("two", () => require("node:assert").equal(require("node:fs").readFileSync("n", "utf8").trim(), "2"));
`;
const PROJECTS = {
  // Long enough to pass an epoch. Every tenth lap is rolled back.
  loop: {
    goal: "Count to 85.",
    agent: {
      command: `echo "lap $PAWL_LAP" > $PAWL_NOTES/index.md; ${spend}; echo $((PAWL_LAP % 10 ? PAWL_LAP : 0)) > n`,
    },
    checks: { count: { run: "cat n", score: "higher", target: 85 } },
    protect: ["!n"],
    limits: { laps: 83 },
  },
  // Its agent always adds to an existing test file, and mends the code only in its second lap.
  tests: {
    goal: "Make n 2.",
    agent: { command: `echo 'test("more", () => {});' >> n.test.js; echo $PAWL_LAP > n` },
    checks: "node --test",
    limits: { laps: 1 },
  },
  // It has yet to judge its start, where the check passes.
  green: { goal: "Add more.", agent: { command: "touch more" }, checks: "missing-until-resumed" },
  units: {
    agent: { command: `${spend}; touch $PAWL_UNIT` },
    units: {
      first: { goal: "Make it.", checks: "test -e first" },
      second: { goal: "Make it.", checks: "test -e second", needs: ["first"], ask: "Which colour?" },
    },
  },
};

mkdirSync(TOP);
const env = { PATH: process.env.PATH, HOME: TOP, GIT_CONFIG_NOSYSTEM: "1" };
for (const [kind, yaml] of Object.entries(PROJECTS)) {
  if (values.only && !values.only.split(",").includes(kind)) continue;
  const cwd = join(TOP, kind);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "pawl.yaml"), JSON.stringify(yaml));
  writeFileSync(join(cwd, "n"), "0\n");
  if (kind === "tests") writeFileSync(join(cwd, "n.test.js"), TEST);
  const git =
    "git init -q -b main --template=; git add -A; git -c user.name=pawl -c user.email=pawl@localhost commit -qm Start";
  execFileSync("sh", ["-ec", git], { cwd, env });
  const pawl = (...args) => spawnSync(process.execPath, [resolve(cli), ...args], { cwd, env, encoding: "utf8" }).stdout;
  pawl("run");
  writeFileSync(join(TOP, `${kind}.status.json`), pawl("status", "--json"));
  execFileSync("git", ["gc", "--quiet"], { cwd, env });
}
for (const run of readdirSync(join(TOP, ".pawl/runs")))
  rmSync(join(TOP, ".pawl/runs", run, "trees"), { recursive: true });
execFileSync("tar", ["-czf", archive, "--owner=0", "--group=0", "--numeric-owner", "-C", TOP, "."]);
rmSync(TOP, { recursive: true });
