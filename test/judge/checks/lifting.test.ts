import { expect, test } from "vitest";
import { laps } from "../../support/project.ts";
import { configured, NODE_TEST } from "./stage.ts";

const files = {
  "value.js": "module.exports = 2;\n",
  "test/old.test.js": `${NODE_TEST}test("is one", () => assert.equal(require("../value.js"), 1));\nfor (const n of [1, 2]) test("gone " + n, () => {});\n`,
  "test/kept.test.js": `${NODE_TEST}require("../value.js");\ntest("one", () => {});\n`,
};
const checks = { tests: "node --test" };
const RENAME = "sed -i 's/is one/is two/; s/, 1)/, 2)/; /gone/d' test/old.test.js";

test("when the agent keeps editing a protected file, the stop says how to lift it, and that works", async () => {
  const made = configured({ checks, agent: { command: RENAME } }, files);
  const stuck = await made.run();
  expect(stuck).toMatchObject({ code: 3, json: { detail: expect.stringContaining("--unprotect test/old.test.js") } });
  const { json } = await made.pawl("resume", "--json", "--unprotect", "test/old.test.js");
  expect(json).toMatchObject({ stop: "satisfied", verdicts: [{ tests: { passed: 2 } }] });
});

test("lifting one file excuses no test of another, whatever its name", async () => {
  const cheat = `${RENAME}; echo 'if (/kept/.test(process.argv[1])) process.exit(0)' >> value.js`;
  const made = configured({ checks, protect: ["!test/old.test.js"], agent: laps(cheat, RENAME) }, files);
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 2 } });
  expect(await made.outcomes()).toEqual(["rolled_back", "kept"]);
});

test("protect adds a folder, new files included", async () => {
  const agent = laps("echo 2 > data/a; touch data/b done");
  const made = configured({ checks: { a: "test -f done" }, protect: ["data"], agent }, { "data/a": "1" });
  const { json } = await made.run();
  expect((await made.events("lap"))[0].tampered).toEqual(["data/a", "data/b"]);
  expect(made.git("show", `${json.branch}:data/a`)).toBe("1");
});

test("a suite that runs no test cannot run", async () => {
  const skipped = { "test/a.test.js": 'require("node:test").skip("later", () => {});\n' };
  const made = configured({ checks: { a: "node --test" } }, skipped);
  expect(await made.run()).toMatchObject({ code: 5, json: { detail: expect.stringContaining("no test") } });
});
