import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { laps, say } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const SPEND = say({ type: "usage", dollars: 1 });

test("--from starts at any lap, carries the notes, and adds up the whole line", async () => {
  const repo = threeFiles({
    agent: laps(`${SPEND}; echo ok > a`, `${SPEND}; echo ok > b; echo 'b was easy' > $PAWL_NOTES/index.md`),
  });
  const { json: first } = await repo.run("--max-laps", "2");
  expect(await repo.run("--from", `${first.run}@7`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has no lap 7: it had 2 laps"),
  });
  const command = `${SPEND}; cat a b $PAWL_NOTES/index.md > seen; ${FIX_ALL}`;
  const { json, stderr } = await repo.run("--from", `${first.run}@1`, "--agent-command", command);
  expect(repo.git("show", `${json.branch}:seen`)).toBe("ok\nno\nb was easy");
  expect(json).toMatchObject({
    spent: { dollars: 1 },
    line: { runs: [first.run, json.run], spent: { laps: 3, dollars: 3 } },
  });
  expect(stderr).toMatch(/from \S+ after lap 1[\s\S]*in all +3 laps, \$3.00, \S+ over 2 runs/);
});

test("an explanation is paid for once, --again replaces it, and a failed try leaves it", async () => {
  const repo = threeFiles({ agent: { command: FIX_ALL } });
  await repo.run();
  const explain = (command: string, ...flags: string[]) => repo.pawl("explain", "--agent-command", command, ...flags);
  await explain("echo First account.");
  expect((await explain("echo Second account.", "--again")).stdout).toContain("\nSecond account.");
  expect((await explain("true", "--again")).stderr).toContain("gave no explanation");
  expect((await explain("echo Third account.")).stdout).toContain("\nSecond account.");
});

test("a rebuild has the goal and the explanation, cannot reach the first result, and is compared with it", async () => {
  // Written in halves, so that only what a session made of it holds the whole word.
  const mark = "$(printf 'FIRST%s' RESULT)";
  const build = `echo ${mark} | tee first $PAWL_NOTES/index.md; ${FIX_ALL}`;
  const search = `{ cat; git log --all -p; git cat-file --batch-all-objects --batch; grep -rs '' . ~ $PAWL_NOTES $PAWL_RECORD $SHARED/../pawl-home $SHARED/../project; } > $SHARED/$PAWL_ROLE.found`;
  const explain = `${SPEND}; ${search}; echo 'Each file was made to say ok.'`;
  const repo = threeFiles({
    agent: { command: `if [ $PAWL_ROLE = explainer ]; then ${explain}; else ${build}; fi` },
    units: { all: { goal: "Do all three.", checks: "sh check.sh" } },
    limits: { sessions: 1 },
  });
  const { json: first } = await repo.run();
  const [projectFolder = ""] = readdirSync(join(repo.home, "projects"));
  repo.write({ "constraints.md": "- Keep FIRSTRESULT.\n" }, join(repo.home, "projects", projectFolder));
  const { stdout } = await repo.pawl("explain");
  expect(stdout).toMatch(/A model's account[\s\S]*Each file was made to say ok.[\s\S]*4 files, \+4 -3/);
  // The same search does find it from a session that may see it.
  expect(repo.read("../shared/explainer.found")).toMatch(/\+FIRSTRESULT[\s\S]*index.md:FIRSTRESULT/);

  await repo.pawl("merge");
  repo.commit({ "check.sh": "true\n" });
  const again = `${search}; ${FIX_ALL}; echo more >> c; touch second`;
  const { json, stderr } = await repo.pawl("rebuild", "--json", "--agent-command", again);
  const found = repo.read("../shared/builder.found");
  expect(found).toMatch(/Make each file say ok.[\s\S]*Each file was made to say ok./);
  expect(found).not.toContain("FIRSTRESULT");
  expect(json).toMatchObject({ stop: "satisfied", rebuilds: first.run, spent: { sessions: 1 } });
  expect(json.verdicts[0].tests.passed).toBe(3);
  expect(json.comparison.files).toEqual({
    identical: ["a", "b"],
    different: ["c"],
    onlyFirst: ["first"],
    onlyRebuilt: ["second"],
  });
  // The explanation was paid for once, by the first run.
  expect(stderr).toMatch(/^first +\S+ satisfied;.*1 lap, \$1.00.*\nrebuilt +\S+ satisfied;/m);
});
