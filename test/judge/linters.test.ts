/** A linter reads the files that it is given. It does not run them, and they are no part of it. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { areLinters, withoutLinted } from "../../src/ecosystems/linters.ts";
import { project, ROOT } from "../support/project.ts";
import { WIDE_PATH } from "../support/tools.ts";
import { ADD, BASE, verified } from "./branches.ts";

test("the code that a linter reads is no part of its check, and what it loads is", () => {
  const command = "eslint -c rules.js --fix lib.js --parser=own.js lint.json".split(" ");
  expect(withoutLinted(command).join(" ")).toBe("eslint -c rules.js --fix --parser=own.js lint.json");
});

const LINT = "biome lint --only=suspicious/noDebugger";

test.each(["npm run lint", `${LINT} sums.js`])("%s takes two runs to verify a change", async (check) => {
  const made = project(
    { ...BASE, "package.json": { scripts: { lint: `${LINT} *.js test/*.js` } } },
    { env: { PATH: `${join(ROOT, "node_modules/.bin")}:${WIDE_PATH}` } },
  );
  made.write({ "sums.js": ADD });
  const found = await verified(made, "--budget", "0", "--check", check, "--setup", "none");
  expect(found).toMatchObject({ result: "verified", runs: 2 });
});

test.each([
  [["npm", "eslint", "prettier"], true],
  [["npm", "eslint", "node"], false],
  [["npm"], false],
])("%s are only linters: %s", (programs, expected) => {
  expect(areLinters(programs)).toBe(expected);
});
