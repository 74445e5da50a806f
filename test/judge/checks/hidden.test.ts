import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { laps, project } from "../../support/project.ts";
import { configure, diary, NODE_TEST } from "./stage.ts";

const SECRET = "zebra-7731";
const HOLDOUT = `${NODE_TEST}test("${SECRET}", () => assert.equal(require("../add.js")(20, 22), 42, "${SECRET}"));\n`;
const files = { "add.js": "module.exports = () => 3;\n" };
const checks = { holdout: { run: "node --test holdout/*.test.js", hidden: "../secret" } };

test.each(["bubblewrap", "srt"])("in %s, hidden files reach no agent, brief, store or other check", async (kind) => {
  const made = project(files);
  made.write({ "secret/holdout/a.test.js": HOLDOUT }, made.outside);
  const { path, sandbox, lines } = diary(made);
  const look = `grep -rs ${SECRET.replace("-", "[-]")} . ~ $PAWL_NOTES ${made.outside}/secret ${made.home} >> ${path}; echo looked >> ${path}`;
  const leak = `try { require("fs").appendFileSync("${path}", require("fs").readFileSync("holdout/a.test.js")) } catch {}`;
  const agent = laps(`${look}; echo '${leak}' >> add.js`, `${look}; echo 'module.exports = (a, b) => a + b' > add.js`);
  configure(made, { checks: { ...checks, other: "test ! -e holdout" }, agent, sandbox: { ...sandbox, kind } });
  const { json, text } = await made.run();

  expect(json, text).toMatchObject({ stop: "satisfied", spent: { laps: 2 } });
  expect(lines()).toEqual(["looked", "looked"]);
  const briefs = (await made.briefs()).join("\n");
  expect(briefs).toContain("holdout: fail, 0/1 tests");
  expect(briefs).not.toContain(SECRET);
  const store = join(made.home, "runs", json.run, "store.git");
  const objects = execFileSync("git", ["-C", store, "cat-file", "--batch-all-objects", "--batch"], { env: made.env });
  expect(`${objects}`).toContain("a + b");
  expect(`${objects}`).not.toContain(SECRET);
});

test("a hidden test that vanishes is missed, and is not named", async () => {
  const made = project(files);
  made.write({ "secret/holdout/a.test.js": HOLDOUT }, made.outside);
  const agent = laps("echo 'process.exit(0)' > add.js", "true");
  configure(made, { checks, agent, limits: { laps: 2 } });
  expect((await made.run()).json.stop).toBe("budget_exceeded");
  expect(await made.outcomes()).toEqual(["rolled_back", "unchanged"]);
  expect((await made.briefs()).join("\n")).not.toContain(SECRET);
});

test("a hidden test that never loaded cannot be passed by exiting early", async () => {
  const made = project({ "add.js": "throw new Error('not written');\n" });
  made.write({ "secret/holdout/a.test.js": `require("../add.js");\n${HOLDOUT}` }, made.outside);
  configure(made, {
    checks,
    agent: laps("echo 'process.exit(0)' > add.js", "echo 'module.exports = (a, b) => a + b' > add.js"),
  });
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 2 } });
});

test.each([
  ["once committed in place", "holdout/a.test.js", "holdout"],
  ["once committed under another name", "old.js", "../secret"],
])("a hidden folder that was %s is refused", async (_, committed, hidden) => {
  const made = project({ ...files, [committed]: HOLDOUT });
  made.git("rm", "-q", committed);
  made.commit({ ".gitignore": "holdout\n" });
  made.write({ "a.test.js": HOLDOUT }, join(made.dir, hidden));
  configure(made, { checks: { holdout: { run: "node --test", hidden } } });
  expect(await made.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("git history holds") });
});

test("a hidden check may have no cache", async () => {
  const made = project(files);
  configure(made, { checks: { holdout: { ...checks.holdout, cache: "out" } } });
  expect(await made.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("could leak") });
});
