import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";
import { GREEN, RENAME, SHOUT, TEST_SHOUT } from "./text-project.ts";

test("the replay benchmark tells commits that are delivered from those that ask, are altered or are not green", () => {
  const made = project(GREEN);
  const commits = [
    `${TEST_SHOUT}; ${SHOUT}`,
    RENAME,
    "echo save-exact=true > .npmrc; touch README.md",
    "echo > words.js",
  ];
  for (const change of commits) {
    execFileSync("sh", ["-c", change], { cwd: made.dir, env: made.env });
    made.commit();
  }
  const args = [join(ROOT, "bench/replay/index.mjs"), made.dir, "--check", "node --test", "--json"];
  const env = { ...made.env, PAWL_DIST: process.env.PAWL_DIST };
  const { results, totals } = JSON.parse(
    execFileSync(process.execPath, args, { env, encoding: "utf8", stdio: "pipe" }),
  );
  expect(results.map(({ outcome }) => outcome)).toEqual(["delivered", "asked", "altered", "not green"]);
  expect(totals).toMatchObject({ green: 3, whole: 2, askedAboutBehaviour: 1, alteredSilently: 0 });
});
