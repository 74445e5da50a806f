import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readConfiguration } from "../../src/config/file.ts";
import { laps, project } from "../support/project.ts";
import { CHECK, FIX_ALL, threeFiles } from "../support/three-files.ts";

const GOOD = "goal: Fix it.\nchecks:\n  tests: sh check.sh\n";

function read(text: string | Buffer) {
  const repo = project(null);
  repo.write({ "pawl.yaml": text });
  const { settings, loop } = readConfiguration(join(repo.dir, "pawl.yaml"), "pawl.yaml");
  return { settings, loop };
}

describe("a mistake in pawl.yaml is named with its place and its fix", () => {
  test.for([
    ["limits:\n  max_laps: 3", 'pawl.yaml:5:3  unknown key "max_laps" under limits. Did you mean "laps"?'],
    ["protcet: [a]", 'pawl.yaml:4:1  unknown key "protcet". Did you mean "protect"?'],
    [
      "limits:\n  time: 8",
      "pawl.yaml:5:3  limits.time must be a duration above zero with its unit, such as 90s, 20m or 1h30m (found 8)",
    ],
    ["limits: { silence: soon }", "pawl.yaml:4:11  limits.silence must be a duration"],
    ["limits:\n  laps: -1", "pawl.yaml:5:3  limits.laps must be a whole number, 0 or more, or none (found -1)"],
    ["limits:\n  dollars: -5", "pawl.yaml:5:3  limits.dollars must be a number of dollars, 0 or more"],
    ["  speed: { run: x, target: 3 }", "pawl.yaml:4:20  checks.speed.target needs `score: higher` or `score: lower`"],
    ["  speed: { run: x, scor: lower }", 'unknown key "scor" under checks.speed. Did you mean "score"?'],
    ["  speed: { run: x, score: lower, pattern: '(' }", "checks.speed.pattern must be a regular expression"],
    ["  more: { run: x, after: [test] }", 'there is no check named "test". Did you mean "tests"?'],
    ["  x: { run: x, after: y }\n  y: { run: y, after: x }", "these checks wait for each other: x -> y -> x"],
    ["done: { any: [tests, lint] }", 'pawl.yaml:4:1  there is no check named "lint"'],
    ["agent: cluade", "agent must be one of: claude"],
    ["roles: { a: { briefFile: gone.md } }", "pawl.yaml:4:15  there is no file gone.md"],
    ["cycle: [critic]", 'there is no role named "critic"'],
    ["sandbox: { network: ['https://example.com'] }", "must be a host"],
    ["protect:\n  - !test/**", "needs quotes"],
    ["protect: [*.js]", "needs quotes"],
    ["goal: again", "pawl.yaml:4:1  Map keys must be unique"],
    ["limits:\n\tlaps: 3", "Indent with spaces"],
    ["  more: npm test 2>&1 | tail -20", 'pawl.yaml:4:3  checks.more ends in "| tail", which exits 0'],
    ["  more: { run: pytest | tee 'a b' 2>&1, report: out.xml }", 'ends in "| tee"'],
    ["done: { atLeast: 2, of: [tests, tests] }", "would count it twice"],
    ["```", "pawl.yaml:4:1  this is a Markdown fence"],
    ["setup:\u00a0none\nbuild: make", "pawl.yaml:4:7  this is a no-break space"],
    [`# ${"x".repeat(2 ** 20)}`, "larger than 1 MB"],
  ])("%#", ([extra, message]) => {
    expect(() => read(GOOD + extra)).toThrow(message);
  });
});

test.for([
  { run: "grep -E 'dog|cat' a" },
  { run: 'test "$(ls | head -1)" = a' },
  { run: "make || cat log" },
  { run: "make | tee log | grep -q ok" },
  { run: "make | tail-check" },
  { run: "node bench.js | tail -1", score: "lower" },
])("a pipe that loses no verdict is accepted: %j", (check) => {
  expect(() => read(`${GOOD}  more: ${JSON.stringify(check)}`)).not.toThrow();
});

describe("a file as Windows saves it reads like a clean one", () => {
  const clean = "goal: |\n  Répare le\n  café.\nchecks:\n  tests: sh check.sh # why\nlimits:\n  time: 1h\n";
  const crlf = clean.replaceAll("\n", "\r\n");
  test.for([
    ["BOM", Buffer.from(`\uFEFF${clean}`)],
    ["CRLF", Buffer.from(crlf)],
    ["UTF-16LE", Buffer.from(`\uFEFF${crlf}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${crlf}`, "utf16le").swap16()],
    ["UTF-16 with no BOM", Buffer.from(crlf, "utf16le")],
    ["Windows-1252", Buffer.from(crlf, "latin1")],
  ] as const)("%s", ([, bytes]) => {
    expect(read(bytes)).toEqual(read(clean));
    expect(read(bytes).settings.goal).toBe("Répare le\ncafé.\n");
  });
});

test.for([
  [["run", "gone.yaml"], "there is no file gone.yaml"],
  [["run", "bad.yaml"], 'bad.yaml:1:1  unknown key "gaol"'],
  [["run", "--max-laps", "-1"], "--max-laps must be a whole number"],
  [["run", "--max-time", "soon"], "--max-time must be a duration"],
  [["run", "--max-tool-calls", "1.5"], "--max-tool-calls must be a whole number"],
  [["run", "--agent", "nobody"], "--agent must be one of"],
  [["run", "--sandbox", "jail"], "--sandbox must be one of"],
  [["run", "--from", "no-run"], 'there is no run named "no-run"'],
  [["run", "--max-lap", "3"], "--max-laps"],
  [["run", "--goal", " "], "--goal must not be empty"],
  [["run", "empty.yaml"], "there is no goal"],
  [["run", "empty.yaml", "--goal", "Fix it."], "there is no check"],
  [["run", "unreadable.yaml"], "which does not exist"],
  [["run", "--check", "sh check.sh | tee log"], 'ends in "| tee"'],
  [["run", "root.yaml"], "cannot be the whole file system"],
  [["run", "port.yaml"], "cannot listen below 1024"],
  [["run", "above.yaml"], "holds the project"],
  [["run", "."], "is a folder"],
  [["stauts"], "Did you mean status"],
  [["status"], "has no run yet"],
  [["resume", "../x"], "there is no run named"],
] as const)("pawl %j exits 2 and starts nothing", async ([args, message]) => {
  const repo = threeFiles(
    { agent: laps(FIX_ALL) },
    {
      "bad.yaml": "gaol: x\n",
      "empty.yaml": "",
      "unreadable.yaml": `${GOOD}sandbox: { read: /no/such/folder }`,
      "root.yaml": `${GOOD}sandbox: { read: / }`,
      "port.yaml": `${GOOD}sandbox: { ports: 80 }`,
      "above.yaml": `${GOOD}  more: { run: x, hidden: .. }`,
    },
  );
  expect(await repo.pawl(...args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  const runs = join(repo.home, "runs");
  expect([repo.git("branch", "--list", "pawl/*"), existsSync(runs) ? readdirSync(runs) : []]).toEqual(["", []]);
});

test("a repository that this git cannot read is not called missing", async () => {
  const repo = project();
  repo.write({ ".git/config": "[core]\nrepositoryformatversion = 1\n[extensions]\nmadeUp = true\n" });
  expect(await repo.pawl("fix it", "--check", "true")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("unknown repository extension"),
  });
});

test("outside a repository, pawl says what to type", async () => {
  const repo = project();
  repo.cwd = repo.shared();
  expect(await repo.pawl("fix it", "--check", "true")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("git init"),
  });
});

test.for([
  [[], "no coding agent is installed"],
  [["--agent", "claude"], "claude"],
  [["--agent-command", "./not-executable"], "not-executable"],
])("an agent that cannot start blocks the run with nothing spent: %j", async ([flags, message]) => {
  const { code, json } = await threeFiles({}, { "not-executable": "" }).run(...flags);
  expect([code, json.detail, json.spent.sessions, json.spent.laps]).toEqual([
    5,
    expect.stringContaining(message),
    0,
    0,
  ]);
});

test("a check whose program is missing is an error, and one whose file is missing is a fail", async () => {
  const repo = threeFiles({ agent: laps("echo 'exit 0' > later.sh; chmod +x later.sh") });
  expect((await repo.run("--check", "no-such-runner")).json).toMatchObject({
    stop: "blocked",
    detail: expect.stringContaining('"no-such-runner" is not on the PATH'),
  });
  expect((await repo.run("--check", "./later.sh")).json).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
});

test("a check that is written for bash says so, where sh is not bash", async () => {
  const { json } = await threeFiles({ agent: laps(FIX_ALL) }).run(
    "--check",
    "echo 'sh: 1: source: not found'; exit 127",
  );
  expect(json).toMatchObject({ stop: "blocked", detail: expect.stringContaining('"source" needs bash') });
});

test("a goal and an agent's words stay text: no shell runs them, and no control character reaches the terminal", async () => {
  const repo = project({ "check.sh": CHECK });
  const marker = join(repo.outside, "ran");
  const goal = `fix "$(touch ${marker})" \`touch ${marker}\`; \x1b]0;title\x07 \x1b[2J \x9b31m it`;
  const words = `printf '\\033[2Jsaid \\302\\233 \\007 $(touch ${marker})\\n'`;
  const agent = `cat > brief; ${words} | tee "$(printf 'name\\033[31m')" $PAWL_NOTES/BLOCKED.md; echo ok > a`;
  const outputs = [await repo.pawl(goal, "--check", `${words}; sh check.sh`, "--agent-command", agent)];
  for (const args of ["status", "status --json", "list", "log", "log --json", "show", "show 1", "diff", "diff --stat"])
    outputs.push(await repo.pawl(...args.split(" ")));
  const { branch } = outputs[2].json;
  expect(repo.git("show", `${branch}:brief`)).toContain(goal);
  for (const text of [...outputs.map((output) => output.text), repo.git("log", "--format=%B", branch)])
    expect(text).not.toMatch(/[^\P{Cc}\n\t]/u);
  expect([outputs[0].text.includes("said"), existsSync(marker)]).toEqual([true, false]);
});

test("a PAWL_HOME that cannot be written is named, with the fix", async () => {
  const repo = threeFiles();
  repo.env.PAWL_HOME = join(repo.dir, "a/below-a-file");
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("Set PAWL_HOME") });
});

test("a run with no agent is not sent to the background", async () => {
  const { code, text } = await threeFiles({}).run("--detach");
  expect([code, text.includes("in the background")]).toEqual([5, false]);
});

test("an agent's script that the sandbox hides is named, and a new pawl.yaml lets the run go on", async () => {
  const repo = project({ "README.md": "" });
  const folder = repo.shared("agents");
  repo.write({ "agent.sh": "touch done" }, folder);
  const { json, text } = await repo.run(
    "--goal",
    "Do.",
    "--check",
    "test -e done",
    "--agent-command",
    `sh ${folder}/agent.sh`,
  );
  expect([json.stop, text]).toEqual(["blocked", expect.stringContaining(`the sandbox hides ${folder}/agent.sh`)]);
  repo.write({ "pawl.yaml": { sandbox: { read: [folder] } } });
  expect((await repo.pawl("resume", "--reload", "--json")).json.stop).toBe("satisfied");
});
