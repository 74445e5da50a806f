import { expect, test } from "vitest";
import { laps, type Project, project, say } from "../support/project.ts";
import { SOLVE, UNSOLVED } from "./flows.ts";

function configured(configuration: object, files = {}): Project {
  const yaml = { goal: "Solve it.", checks: { solved: "sh check.sh" }, ...configuration };
  return project({ ...UNSOLVED, ...files, "pawl.yaml": yaml });
}

const rolesRun = async (repo: Project): Promise<string[]> => (await repo.events("session")).map(({ role }) => role);
const reviewer = (command: string): object => ({ review: true, agent: { command } });
const APPROVE = say({ approved: true, findings: [] });
const OBJECT = say({ approved: false, findings: ["It needs a comment"] });

test("the cycle runs each role in turn, on the work so far, with its own brief and agent", async () => {
  const repo = configured(
    {
      agent: { command: "cp draft answer" },
      roles: {
        finisher: { briefFile: "finish.md" },
        drafter: { brief: "Write a draft.", agent: { command: "[ $PAWL_ROLE = drafter ] && echo 42 > draft" } },
      },
      cycle: ["drafter", "finisher"],
    },
    { "finish.md": "Finish the draft." },
  );
  expect((await repo.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 1, sessions: 2 } });
  const [drafter, finisher] = await repo.briefs();
  expect([drafter, finisher]).toEqual([
    expect.stringContaining("Write a draft."),
    expect.stringContaining("Finish the"),
  ]);
  expect(finisher).not.toContain("Write a draft.");
});

test("a role's own limit stops the run, and can be raised in the file", async () => {
  const agent = laps(`${say({ type: "usage", dollars: 1 })}`, SOLVE);
  const repo = configured({ agent, roles: { builder: { limits: { dollars: 1 } } } });
  const { code, json } = await repo.run();
  expect([code, json.spent.sessions, json.detail]).toEqual([4, 1, expect.stringContaining("for role builder")]);
  repo.write({ "pawl.yaml": repo.read("pawl.yaml").replace("dollars: 1\n", "dollars: 5\n") });
  expect((await repo.pawl("resume", "--reload")).code).toBe(0);
});

test("a reviewer changes no files, and its findings hold back a pass and reach the next brief", async () => {
  const critic = reviewer(
    `echo 0 > answer; echo mine > meddled; if [ -e comment ]; then ${APPROVE}; else ${OBJECT}; fi`,
  );
  const repo = configured({ agent: laps(SOLVE, "echo why > comment"), roles: { builder: {}, critic } });
  const { json } = await repo.run();
  expect([json.stop, await rolesRun(repo)]).toEqual(["satisfied", ["builder", "critic", "builder", "critic"]]);
  expect((await repo.briefs())[2]).toContain("It needs a comment");
  expect(repo.git("diff", "--name-only", "main", json.branch)).toBe("answer\ncomment");
});

test("a reviewer who always objects gets a bounded number of rounds, and then a person sees both sides", async () => {
  const agent = { command: `${SOLVE}; echo $PAWL_LAP > lap; echo It is clear enough.` };
  const repo = configured({ agent, roles: { builder: {}, critic: reviewer(OBJECT) }, limits: { reviews: 2 } });
  const { code, json } = await repo.run();
  expect([code, json.spent.laps]).toEqual([6, 3]);
  expect(json.requests[0].text).toMatch(/solved: pass[\s\S]*It is clear enough[\s\S]*critic: It needs a comment/);
  await repo.pawl("approve");
  expect((await repo.pawl("resume", "--json")).json).toMatchObject({ stop: "satisfied", spent: { laps: 3 } });
});

test.each([
  ["nothing", "true"],
  ["no valid verdict", `echo LGTM; ${say({ approved: "yes" })}`],
])("a reviewer that prints %s and exits 0 is never the pass edge", async (_, command) => {
  const repo = configured({ agent: laps(SOLVE), roles: { builder: {}, critic: reviewer(command) } });
  const { code, json } = await repo.run();
  expect([code, json.requests[0].text]).toEqual([6, expect.stringContaining("no valid review")]);
});

test("a reviewer's approval cannot end a run whose checks fail", async () => {
  const repo = configured({ agent: laps(), roles: { builder: {}, critic: reviewer(APPROVE) }, limits: { stall: 1 } });
  expect((await repo.run()).json.stop).toBe("no_progress");
});

test.each([
  [SOLVE, "satisfied", ["builder", "strong", "strongest"]],
  ["true", "no_progress", ["builder", "strong", "strongest"]],
])("onStall climbs its ladder a rung at each stall (the last runs `%s`: %s)", async (command, stop, expected) => {
  const roles = { builder: {}, strong: {}, strongest: { agent: { command } } };
  const repo = configured({ agent: laps(), roles, onStall: ["strong", "strongest"], limits: { stall: 1 } });
  expect([(await repo.run()).json.stop, await rolesRun(repo)]).toEqual([stop, expected]);
});
