/** Each recipe, written by `pawl init` and then run as it is. Every agent here is a script, and no model is called. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RECIPES } from "../../../src/config/init/recipes.ts";
import { type Files, laps, project, ROOT, say } from "../../support/project.ts";
import { startRegistry } from "../../support/registry.ts";
import { BUGGY, GREEN, MEND, testOf } from "./sum.ts";

async function cook(recipe: string, files: Files, agent: string, set: string[] = [], env = {}) {
  const repo = project(files, { env });
  const init = await repo.pawl("init", "--yes", "--recipe", recipe, ...set.flatMap((pair) => ["--set", pair]));
  expect(init).toMatchObject({ code: 0 });
  const { json } = await repo.run("--agent-command", agent);
  expect(json).toMatchObject({ stop: "satisfied" });
  return { repo, json, result: (path: string) => repo.git("show", `${json.branch}:${path}`) };
}

const writes = (path: string, text: string) => `cat > ${path} <<'END'\n${text}END\n`;
const REPRODUCES = writes("test/bug.test.js", testOf("bug", "assert.equal(m.sum(2, 2), 4)"));

test("every recipe is listed", () => {
  expect(readdirSync(join(ROOT, "recipes")).sort()).toEqual(
    Object.keys(RECIPES)
      .map((name) => `${name}.yaml`)
      .sort(),
  );
});

test("fix-tests", async () => {
  expect((await cook("fix-tests", BUGGY, MEND)).result("src/sum.js")).toContain("a + b");
});

test("fix-bug wants a test that fails, and then keeps the agent from changing it", async () => {
  const agent = `case $PAWL_UNIT$PAWL_ATTEMPT in
    reproduce1) ${writes("test/bug.test.js", testOf("bug", ""))} ;; reproduce2) ${REPRODUCES} ;;
    fix1) ${writes("test/bug.test.js", testOf("bug", ""))} ;; fix2) ${MEND} ;; esac`;
  const { json, result } = await cook("fix-bug", { ...GREEN, "ISSUE.md": "2 + 2 is 0." }, agent);
  expect(json.units).toMatchObject({
    reproduce: { attempts: 2 },
    fix: { attempts: 2, proof: "tests that failed before" },
  });
  expect([result("test/bug.test.js").includes("m.sum(2, 2)"), result("src/sum.js").includes("a + b")]).toEqual([
    true,
    true,
  ]);
});

test("a recipe that is left from another job is pointed out, and its plan says what each unit has to show", async () => {
  const repo = project({ ...GREEN, "ISSUE.md": "2 + 2 is 0." });
  await repo.pawl("init", "--yes", "--recipe", "fix-bug");
  const dryRun = async (...args) => (await repo.pawl("run", ...args, "--agent-command", "true", "--dry-run")).text;
  expect(await dryRun("--goal", "Add a feature")).toMatch(/written for another goal.*its units \(reproduce, fix\)/);
  expect(await dryRun()).not.toContain("another goal");
  expect((await repo.pawl("plan")).stdout).toMatch(/must bring tests.*\n.*must make those tests pass/);
});

test("coverage rises by tests, and not by deleting code", async () => {
  const writer = laps(
    "sed -i '4,$d' src/sum.js",
    writes("test/twice.test.js", testOf("twice", "assert.equal(m.twice(2), 4)")),
  );
  const agent = `if [ $PAWL_ROLE = critic ]; then ${say({ approved: true })}; else ${writer.command}; fi`;
  expect(await (await cook("coverage", GREEN, agent)).repo.outcomes()).toEqual(["rolled_back", "kept"]);
});

test("faster keeps only what is faster and still right", async () => {
  const files = { ...GREEN, "bench.sh": "cat src/cost", "src/cost": "100\n" };
  const agent = laps("echo 10 > src/cost; echo > src/sum.js", "echo 101 > src/cost", "echo 50 > src/cost").command;
  const { repo, result } = await cook("faster", files, agent, ["bench=sh bench.sh"]);
  expect([(await repo.outcomes()).slice(0, 3), result("src/cost")]).toEqual([
    ["rolled_back", "rolled_back", "kept"],
    "50",
  ]);
});

test("clear-errors spends a session on each file that has any", async () => {
  const files = { ...GREEN, "src/a.js": "var a;", "src/b.js": "var b;" };
  const { json } = await cook("clear-errors", files, "sed -i s/var/let/ $(echo $PAWL_UNIT | cut -d/ -f2-)", [
    "lint=! grep -w var {}",
  ]);
  expect([Object.keys(json.units).length, json.spent.sessions]).toEqual([3, 2]);
});

test("upgrade holds once a fresh install has the version", async () => {
  const { url } = await startRegistry();
  const files = { ...GREEN, "package.json": { ...GREEN["package.json"], dependencies: { "ansi-regex": "5" } } };
  const agent = laps("echo 'It is upgraded.' > NOTES.md", `sed -i 's/"5"/"6"/' package.json`).command;
  const { json } = await cook("upgrade", files, agent, ["package=ansi-regex", "version=6"], {
    npm_config_registry: url,
  });
  expect(json.spent.laps).toBe(2);
});

test("tasks ticks what has landed with its test", async () => {
  const { result } = await cook("tasks", { ...GREEN, "TODO.md": "- [ ] Make sum add\n" }, `${REPRODUCES}${MEND}`);
  expect(result("TODO.md")).toBe("- [x] Make sum add");
});
