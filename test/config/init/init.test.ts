import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { plainFile } from "../../../src/config/init/plain.ts";
import { survey } from "../../../src/config/init/survey.ts";
import { Repository } from "../../../src/git/repository.ts";
import { DIST, project } from "../../support/project.ts";
import { terminal } from "../../support/terminal.ts";
import { has, WIDE_PATH } from "../../support/tools.ts";
import { BUGGY, MEND } from "./sum.ts";

test.for([
  [
    { "package.json": { scripts: { test: "x", lint: "y" } }, "pnpm-lock.yaml": "" },
    { tests: "pnpm test", lint: "pnpm run --silent lint" },
  ],
  [
    { "package.json": { scripts: { test: 'echo "Error: no test specified"' } }, "a.test.js": "" },
    { tests: "node --test" },
  ],
  [
    { "package.json": "{ broken", "go.mod": "" },
    { tests: "go test ./...", lint: "go vet ./..." },
  ],
  [
    { "pyproject.toml": "dev = ['pytest', 'ruff']", "uv.lock": "", "test_a.py": "" },
    { setup: undefined, tests: "uv run python -m pytest", lint: "uv run python -m ruff check" },
  ],
  [
    { "requirements.txt": "flask", "tests/test_a.py": "" },
    {
      setup: "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt pytest",
      tests: ".venv/bin/python -m pytest",
    },
  ],
  [{ "package.json": "{ broken" }, { fault: expect.stringMatching(/^package.json is not valid JSON: .*position 2/) }],
  [{ "package.json": { scripts: null }, "a.test.js": "" }, { tests: "node --test" }],
  [{ "Cargo.toml": "" }, { tests: "cargo test --workspace --no-fail-fast" }],
  [{ Makefile: "test := 1\ncheck:\n\ttrue" }, { tests: "make check" }],
  [{ "pom.xml": "<project/>", mvnw: "#" }, { tests: "./mvnw --batch-mode --fail-at-end test" }],
  [{ "build.gradle.kts": "" }, { tests: "gradle --no-daemon --continue test" }],
  [
    { Gemfile: "", "spec/a_spec.rb": "" },
    { tests: "bundle exec rspec", setupIfMissing: expect.stringContaining("bundle install") },
  ],
  [
    { "composer.json": { "require-dev": { "phpunit/phpunit": "*" } }, "phpunit.xml.dist": "" },
    { tests: "vendor/bin/phpunit" },
  ],
  [{ "CMakeLists.txt": "enable_testing()" }, { tests: expect.stringContaining("ctest") }],
  [
    { "pyproject.toml": "pytest", "poetry.lock": "", "test_a.py": "" },
    { setup: "poetry install --no-interaction", tests: "poetry run python -m pytest" },
  ],
  [{ "package.json": { scripts: { test: "x" } }, "bun.lock": "" }, { tests: "bun run test" }],
  [
    { "package.json": { scripts: { test: "x", lint: "npm run biome", biome: "biome lint --write" } } },
    { lint: undefined },
  ],
  [{ Makefile: "test:\n\ttrue\nlint: tidy\ntidy:\n\tblack ." }, { lint: undefined }],
] as const)("%j suggests its own commands", async ([files, expected]) => {
  const { dir, env } = project(files, { env: { PATH: WIDE_PATH } });
  expect(await survey(new Repository(dir, join(dir, ".git"), env), ".")).toMatchObject(expected);
});

test("init --yes writes a short file that runs, comments out a check that fails today, and replaces nothing", async () => {
  const scripts = { test: "node --test", lint: "exit 1", typecheck: "true" };
  const repo = project({ ...BUGGY, "package.json": { type: "module", scripts } });
  expect(await repo.pawl("init")).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  const { code, stdout } = await repo.pawl("init", "--yes");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/tests +fail +1\/2 tests.*lint does not pass today/s)]);
  const written = repo.read("pawl.yaml");
  expect(parse(written)).toEqual({ checks: { tests: "npm test", types: "npm run --silent typecheck" } });
  expect(written).toMatch(/# lint: npm run --silent lint.*changing them: test\/sum\.test\.js/s);
  expect([
    (await repo.pawl("init", "--yes")).code,
    repo.read("pawl.yaml"),
    readdirSync(join(repo.home, "runs")),
  ]).toEqual([2, written, []]);
  expect((await repo.run("--goal", "Mend it.", "--agent-command", MEND)).json.stop).toBe("satisfied");
});

test("init says what it cannot tell or run, and a refusal leaves the old file", async () => {
  const repo = project({ "pawl.yaml": "# mine\n" });
  const init = (...args: string[]) => repo.pawl("init", "--yes", "--force", ...args);
  expect((await init()).stderr).toContain("--set tests=...");
  expect((await init("--recipe", "fix-test")).stderr).toContain('Did you mean "fix-tests"?');
  expect((await init("--recipe", "upgrade", "--set", "tests=true", "--set", "package=a;b")).stderr).toContain(
    "will not do",
  );
  expect((await init("--recipe", "tasks", "--set", "tests=true", "--set", "tasks=absent.md")).code).toBe(2);
  expect(repo.read("pawl.yaml")).toBe("# mine\n");
  const awkward = `no-such-runner "a": b # c`;
  expect(await init("--recipe", "fix-tests", "--set", `tests=${awkward}`)).toMatchObject({ code: 5 });
  expect(parse(repo.read("pawl.yaml")).checks.tests).toBe(awkward);
});

test("init blames a failed setup on the setup, and shows why a check fails when all its tests pass", async () => {
  const scripts = { test: "echo 'ok 1 - a'; echo 1..1", posttest: "echo no network; exit 1", lint: "true" };
  const repo = project({ "package.json": { scripts } });
  const unready = await repo.pawl("init", "--yes", "--set", "setup=exit 3");
  expect([unready.code, unready.stdout]).toEqual([5, expect.stringContaining("The setup failed.")]);
  const checks = { tests: "npm test", lint: "npm run --silent lint" };
  expect(parse(repo.read("pawl.yaml"))).toEqual({ setup: "exit 3", checks });
  const { stdout } = await repo.pawl("init", "--yes", "--force", "--recipe", "fix-tests", "--set", "setup=none");
  expect(stdout).toMatch(/no network.*tests fails though no test does/s);
  expect(stdout).not.toContain("pawl run");
  expect(parse(repo.read("pawl.yaml")).setup).toBe("none");
});

test("init adds a setup only once the tests have shown that they need one", async () => {
  const manifest = { "require-dev": { "phpunit/phpunit": "*" } };
  const repo = project({ "composer.json": manifest, "phpunit.xml": "", ".gitignore": "vendor\n" });
  const programs = repo.shared("programs");
  writeFileSync(join(programs, "composer"), "mkdir -p vendor/bin; cp /bin/true vendor/bin/phpunit", { mode: 0o755 });
  repo.env.PATH += `:${programs}`;
  expect((await repo.pawl("init", "--yes")).stdout).toContain("Start with: pawl run");
  expect(parse(repo.read("pawl.yaml")).setup).toMatch(/^composer install/);
});

test("with consent, init and doctor name the tests that do worse in the sandbox, and the variable that they lack", async () => {
  const tests = `import test from "node:test";
    import { writeFileSync } from "node:fs";
    test("runs anywhere", () => writeFileSync("ran", ""));
    test("uses the database", { skip: !process.env.DATABASE_NAME }, () => {});`;
  const repo = project({ "package.json": {}, "a.test.mjs": tests }, { env: { DATABASE_NAME: "hunter2" } });
  await repo.pawl("init", "--yes");
  expect(readdirSync(repo.dir)).not.toContain("ran");
  for (const command of [["init", "--yes", "--force"], ["doctor"]]) {
    const { text } = await repo.pawl(...command, "--compare");
    expect(text).toMatch(/1 test passed in your environment and skipped in the sandbox: .*uses the database\n/);
    expect(text).toContain("sandbox: { env: [DATABASE_NAME] }");
    expect(text).not.toContain("hunter2");
  }
});

test("doctor does not call a check the same in both places when it came to nothing in both", async () => {
  const { code, text } = await project({ "pawl.yaml": { checks: "./absent" } }).pawl("doctor", "--compare");
  expect([code, text]).toEqual([1, expect.stringContaining("it failed in both, with no test passing")]);
});

test("check finds the project's tests, and with --setup none it uses the Python that is there", async () => {
  const repo = project({ "pyproject.toml": '[project]\nname = "a"\n', "test_a.py": "def test_a(): pass\n" });
  const { code, text } = await repo.pawl("check", "--setup", "none");
  expect([code, text]).toEqual([0, expect.stringMatching(/1\/1 test.*found +python3 -m pytest/s)]);
});

test("each key that init comments out is right once its # is gone", () => {
  const text = plainFile({ foundSetup: "npm ci", checks: [{ name: "tests", run: "x" }], protects: [] });
  expect(parse(text.replace(/^# (?=\w+:)/gm, ""))).toMatchObject({ setup: "npm ci", limits: { laps: 30 } });
});

test.skipIf(!has("tmux"))("on a terminal, a goal with no check takes the tests, and init asks", async () => {
  const repo = project(BUGGY);
  const { shows, press } = terminal(repo, `run --plain --goal Mend --agent-command "$MEND"; $PAWL init`, { MEND });
  await shows("found     npm test");
  await shows("fails already");
  press("Enter");
  expect(await shows("Which command runs the tests?")).toContain("satisfied after 1 lap");
  press("Enter");
  await shows("What is the agent to do?");
  press("Add: numbers", "Enter");
  await shows("List them as known");
  press("Enter");
  await shows("exit 0");
  expect(parse(repo.read("pawl.yaml"))).toEqual({ goal: "Add: numbers", checks: { tests: "npm test" } });
});

test("the JSON Schema takes each form of a key, refuses what pawl would, and uses every description", () => {
  const text = readFileSync(join(DIST, "pawl.schema.json"), "utf8");
  const valid = new Ajv().compile(JSON.parse(text));
  const good = [
    "{ goal: x, checks: npm test, agent: claude, limits: { dollars: none, time: 2h }, sandbox: none }",
    "{ checks: { a: x, b: { run: y, score: lower, after: a, tolerance: 2% } }, done: { any: [a, { not: b }] } }",
    "{ agent: { name: codex, fallback: [gemini, { command: x, args: [1] }] }, notify: [x, { urlFrom: Y }] }",
    "{ units: { a: Do it., 2: { needs: [a, 1], each: { command: x }, checks: [y] } }, split: true, reflect: 5 }",
  ];
  const bad = [
    "{ max_laps: 1 }",
    "{ limits: { laps: -1 } }",
    "{ checks: { a: { score: best } } }",
    "{ done: { al: [a] } }",
  ];
  expect([...good, ...bad].map((yaml) => valid(parse(yaml)))).toEqual([
    ...good.map(() => true),
    ...bad.map(() => false),
  ]);
  const keysIn = (node) =>
    typeof node === "object" ? [...Object.entries(node.properties ?? {}), ...Object.values(node).flatMap(keysIn)] : [];
  expect(keysIn(JSON.parse(text)).length).toBeGreaterThan(100);
  expect(keysIn(JSON.parse(text)).filter(([, { description }]) => !description)).toEqual([]);
});

test("bash completes commands, flags, their values and the names of runs", async () => {
  const repo = project(BUGGY);
  const { json } = await repo.run("--goal", "x", "--check", "true", "--agent-command", "true");
  symlinkSync(join(DIST, "cli.js"), join(repo.shared(), "pawl"));
  const lines = ["sta", "run --max-d", "init --recipe fix", "merge ''", "'a goal' --sandbox b", "compl"];
  const typed = lines.map(
    (line) => `COMP_WORDS=(pawl ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _pawl; echo \${COMPREPLY[*]}`,
  );
  const env = { ...repo.env, PATH: `${repo.shared()}:${repo.env.PATH}` };
  const printed = execFileSync("bash", ["-c", `eval "$(pawl completion bash)"; ${typed.join("; ")}`], {
    cwd: repo.dir,
    env,
  });
  expect(`${printed}`.trim().split("\n")).toEqual([
    "status",
    "--max-dollars",
    "fix-tests fix-bug",
    json.run,
    "bubblewrap",
    "completion",
  ]);
});
