/** A small project with a branch, for `pawl verify` to judge. */
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { project } from "../support/project.ts";
import { pathFor, WIDE_PATH } from "../support/tools.ts";

export const HEAD =
  'import assert from "node:assert";\nimport test from "node:test";\nimport * as sums from "../sums.js";\n';
export const ADDS = '\ntest("adds", () => {\n  assert.equal(sums.add(20, 17), 37);\n});\n';
export const HALVES = '\ntest("halves", () => {\n  assert.equal(sums.half(84), 42);\n});\n';
export const ADD = "export function add(a, b) {\n  return a + b;\n}\n";
export const HALF = "\nexport function half(a) {\n  return a / 2;\n}\n";
export const TESTS = "test/sums.test.js";
export const BASE = {
  "package.json": { type: "module" },
  "pawl.yaml": "checks:\n  tests: node --test\n",
  "sums.js": ADD + HALF,
  [TESTS]: HEAD + ADDS + HALVES,
};
export const BROKEN = { "sums.js": ADD.replace("a + b", "a - b") + HALF };

export function branch(base, change) {
  const made = project({ ...BASE, ...base });
  made.git("checkout", "-qb", "work");
  made.write(change);
  made.git("add", "-A");
  made.git("commit", "-qm", "Change it");
  made.git("checkout", "-q", "main");
  return made;
}

export async function verified(made, ...args) {
  const { code, stdout, stderr } = await made.pawl("verify", "--json", ...args);
  expect(stdout, stderr).not.toBe("");
  const found = JSON.parse(stdout);
  return { code, ...found, places: found.findings.map(({ kind, file, line }) => `${kind} ${file}:${line}`) };
}

/** The check itself keeps a tally, so the count does not rest on pawl's word. */
export async function counted(check, base, change, budget) {
  const made = project(
    { ...BASE, ...base },
    { env: { PATH: check.includes("java") ? WIDE_PATH : pathFor(base, check) } },
  );
  const tally = `${made.shared()}/tally`;
  const config = { checks: { tests: `echo >> ${tally} && ${check}` }, sandbox: { write: [made.shared()] } };
  made.commit({ "pawl.yaml": config }, "Count the runs");
  made.write(change);
  const found = await verified(made, "--budget", budget);
  expect(readFileSync(tally, "utf8").length).toBe(found.runs);
  return found;
}
