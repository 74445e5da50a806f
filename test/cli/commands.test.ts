import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DIST, laps, type Project, project, say } from "../support/project.ts";
import { CHECK, FIX_ALL, threeFiles } from "../support/three-files.ts";

const timeless = (text: string): string => text.replace(/\b[\d.]+s\b */g, "T ").replace(/ +$/gm, "");

test("one command takes a repository from failing to passing, and the others read the run", async () => {
  const repo = project({ "check.sh": CHECK, a: "no\n" });
  const { command } = laps("echo ok > a", "echo broken > a", `${FIX_ALL}; : > check.sh`);
  const agent = `${command}; ${say({ type: "usage", tokens: 100, dollars: 0.25 })}`;
  const { code, stdout } = await repo.pawl("make each file say ok", "--check", "sh check.sh", "--agent-command", agent);
  const { json } = await repo.pawl("status", "--json");
  expect(code).toBe(0);
  expect(timeless(stdout).split("\n").toSpliced(1, 1)).toEqual([
    `run       ${json.run}, on branch pawl/${json.run}`,
    "protects  check.sh",
    "limits    30 laps, $25, 8h",
    "start     check  fail  0/3 tests",
    "proof     done when these 3 failing tests pass: a, b, c",
    "lap 1     check  fail  1/3      kept         $0.25  T",
    "lap 2     check  fail  0/3      rolled back  $0.25  T 1 passing test broke",
    "lap 3     check  pass  3/3      kept         $0.25  T put back check.sh",
    "proof     3 failures of the start are fixed: a, b, c",
    "satisfied after 3 laps, $0.75, T .  See it: pawl diff   Take it: pawl merge",
    "",
  ]);
  expect(json.spent).toMatchObject({ laps: 3, sessions: 3, tokens: 300, dollars: 0.75, toolCalls: 0 });
  expect((await repo.pawl("log")).stdout).toBe(stdout);
  expect((await repo.events("lap"))[2]).toMatchObject({
    type: "lap",
    lap: 3,
    outcome: "kept",
    commit: json.commit,
    tampered: ["check.sh"],
  });
  expect((await repo.pawl("status", json.run)).stdout).toContain("best      check  pass  3/3 tests");
  expect((await repo.pawl("list")).stdout).toMatch(
    new RegExp(`^${json.run} +satisfied +3 laps, \\$0.75.*make each file say ok\n$`),
  );
  expect((await repo.pawl("diff")).stdout.trimEnd()).toBe(repo.git("diff", "main", json.branch));
  expect((await repo.pawl("diff", "--lap", "2")).stdout).toContain("-ok\n+broken\n");
  expect((await repo.pawl("show")).stdout).toMatch(/lap 2 +session\/builder#2 +changed a/);
});

test("flags win over the file, and checks are named check, check2", async () => {
  const repo = threeFiles({ agent: { command: "false" }, limits: { laps: 0 } });
  const { json } = await repo.run(
    "--goal",
    "Other.",
    "--check",
    "test -e x",
    "--check",
    "test -e y",
    "--agent-command",
    "touch x y",
    "--max-laps",
    "none",
  );
  expect([json.stop, json.goal, json.verdicts.map(({ check }) => check)]).toEqual([
    "satisfied",
    "Other.",
    ["check", "check2"],
  ]);
});

test("goalFile gives the goal, and is protected", async () => {
  const repo = threeFiles(
    { goal: undefined, goalFile: "SPEC.md", agent: laps(`${FIX_ALL}; : > SPEC.md`) },
    { "SPEC.md": "The whole spec.\n" },
  );
  await repo.run();
  expect([(await repo.briefs())[0].includes("The whole spec."), (await repo.events("lap"))[0].tampered]).toEqual([
    true,
    ["SPEC.md"],
  ]);
});

test("pawl check judges the files as they are, with no agent and no trace", async () => {
  const repo = threeFiles({ agent: { command: "touch $SHARED/ran" } });
  expect(await repo.pawl("check")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/not ok 1 - a[\s\S]*tests {2}fail {2}0\/3 tests/),
  });
  repo.write({ a: "ok\n", b: "ok\n", c: "ok\n" });
  expect(await repo.pawl("check", "--json")).toMatchObject({
    code: 0,
    json: { done: true, verdicts: [{ status: "pass" }] },
  });
  expect((await repo.pawl("check", "--check", "no-such-runner")).code).toBe(5);
  expect([
    readdirSync(repo.shared()),
    readdirSync(join(repo.home, "runs")),
    repo.git("for-each-ref", "--format=%(refname)"),
  ]).toEqual([[], [], "refs/heads/main"]);
});

function onTerminal(repo: Project, env: object): string {
  const command = `node ${join(DIST, "cli.js")} run --proof checks`;
  return execFileSync("script", ["-qec", command, "/dev/null"], {
    cwd: repo.dir,
    env: { ...repo.env, TERM: "xterm", ...env },
    encoding: "utf8",
  });
}

test("a terminal gets colour and a live line for what the agent is doing, unless NO_COLOR is set", () => {
  const repo = threeFiles({
    agent: laps(`${say({ type: "tool", name: "shell", input: "make magic" })}; sleep 1.5; ${FIX_ALL}`),
  });
  const fancy = onTerminal(repo, {});
  expect([/lap 1 builder .* shell make magic/.test(fancy), fancy.includes("\x1b[32mkept")]).toEqual([true, true]);
  const plain = onTerminal(repo, { NO_COLOR: "1" });
  expect([plain.includes("satisfied after 1 lap"), plain.includes("\x1b")]).toEqual([true, false]);
});

test("the demo says that it is scripted, and adds a feature to a green project through a rollback and a put-back", async () => {
  const repo = project();
  repo.env.TMPDIR = repo.shared();
  const { code, stdout } = await repo.pawl("demo");
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /SCRIPTED[\s\S]*start +tests +pass[\s\S]*frozen[\s\S]*lap 1 .* kept[\s\S]*lap 2 .* rolled back[\s\S]*lap 3 .* put back test\/parse.test.mjs[\s\S]*satisfied after 4 laps/,
  );
});
