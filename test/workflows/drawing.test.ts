import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { laps, project, say } from "../support/project.ts";
import { flow, placeOf, projectWith, SOLVE, UNSOLVED } from "./flows.ts";

const GRAPH = `export default graph({
  start: "split",
  nodes: {
    split: { fork: ["solve", "document"], next: "meet" },
    solve: { loop: { checks: [solved], cycle: [solver] }, next: "meet", onFail: "meet" },
    document: { code: "echo text > docs", next: "meet", onFail: "meet" },
    meet: { join: "all", next: "test", onFail: "blocked" },
    test: { check: solved, next: "sign", onFail: [{ to: "split", max: 2, when: ({ failures }) => failures.test < 2 }, "no_progress"] },
    sign: { approve: "Good?", next: "satisfied", onFail: "no_progress" },
  },
});`;

const LOOP = {
  goal: "Solve it.",
  agent: laps("echo 1 > answer", SOLVE),
  checks: { solved: "sh check.sh" },
  roles: { builder: {}, person: { review: true, agent: { command: say({ approved: true }) } }, researcher: {} },
  onStall: "researcher",
};

test("a graph is drawn without a run, and its run with the path that it took", async () => {
  const repo = projectWith(GRAPH);
  const drawn = await repo.pawl("graph");
  expect(drawn.stdout).toContain("split  (fork)  start\n");
  expect(drawn.stdout).toMatch(/-> split +fail, if failures.test<2, at most 2\n/);
  expect(existsSync(repo.home)).toBe(false);

  const { json } = await repo.run();
  expect([json.stop, json.at]).toEqual(["needs_human", "sign/request/approval#1"]);
  await repo.pawl("reject", "Not yet");
  const stopped = await repo.pawl("resume", "--json");
  expect(stopped.json).toMatchObject({ stop: "no_progress", at: "sign", detail: expect.stringContaining("Not yet") });
  await repo.pawl("resume");
  await repo.pawl("approve");
  const resumed = await repo.pawl("resume");
  expect([resumed.code, repo.git("show", `${json.branch}:answer`, `${json.branch}:docs`)]).toEqual([0, "42\ntext"]);

  const { stdout } = await repo.pawl("graph", json.run);
  expect(stdout).toMatch(/solve {2}\(loop: solved\)\n {2}-> meet +pass {2}x1\n {2}-> meet +fail\n/);
  expect(stdout).toContain("[branch 2] document: pass -> meet");
  expect(stdout).toContain("  test: pass -> sign\n  sign: fail -> no_progress\n  sign: pass -> satisfied\n");
  const mermaid = (await repo.pawl("graph", json.run, "--mermaid")).stdout;
  expect(mermaid).toMatch(/^flowchart TD\n[\s\S]*n4 ==>\|"pass x1"\| n5\n {2}n4 -->/);
});

test("a faulty graph is refused at its line, by run and by graph, before anything is spent", async () => {
  const repo = projectWith(GRAPH.replace("max: 2, ", ""));
  for (const command of ["run", "graph"]) {
    const { code, text } = await repo.pawl(command);
    expect([code, text]).toEqual([2, expect.stringContaining("split -> solve -> meet -> test -> split has no cap")]);
    expect(text).toContain(placeOf(repo, "export default graph"));
  }
  expect(existsSync(repo.home)).toBe(false);
});

test("pawl.yaml is drawn as its loop, and a run of it by its laps", async () => {
  const repo = project({ ...UNSOLVED, "pawl.yaml": LOOP });
  const drawn = (await repo.pawl("graph", "pawl.yaml", "--json")).json;
  const names = drawn.nodes.map(({ name }: { name: string }) => name);
  expect(names).toEqual(["checks", "builder", "person (role)", "researcher", "person"]);
  expect(drawn.edges).toContainEqual({ from: "checks", to: "researcher", label: "stall 1" });

  const { stdout } = await repo.pawl("graph", (await repo.run()).json.run);
  expect(stdout).toMatch(
    /-> satisfied +solved {2}x1\n {2}-> builder +keep or roll back {2}x2\n {2}-> researcher +stall 1\n/,
  );
  expect(stdout).toContain(
    "  builder -> person (role)\n  person (role) -> checks\n  checks: lap 2 kept -> satisfied\n",
  );
});

test("a plain workflow has no drawing, and its run is shown as its steps", async () => {
  const repo = projectWith(
    flow("return run.done(await run.check(solved, (await run.agent(solver, run.start)).snapshot));"),
  );
  const refused = await repo.pawl("graph");
  expect([refused.code, refused.text]).toEqual([2, expect.stringContaining("pawl graph RUN")]);
  const { stdout } = await repo.pawl("graph", (await repo.run()).json.run);
  expect(stdout).toBe("path\n  session/solver#1 -> check/solved#1\n  check/solved#1: pass -> satisfied\n");
});

test("names stay text in Mermaid and on a terminal", async () => {
  const name = 'end"] --> x; <b>`%%\u001b[31m\nclick';
  const repo = projectWith(GRAPH.replaceAll(/"sign"|sign(?=:)/g, JSON.stringify(name)));
  const { stdout } = await repo.pawl("graph", "--mermaid");
  expect(stdout).toContain('n5[/"end#34;#93; --#62; x#59; #60;b#62;#96;#37;#37; click<br/>Good?"/]');
  expect((await repo.pawl("graph")).stdout).toContain('\nend"] --> x; <b>`%% click  (person: Good?)\n');
});
