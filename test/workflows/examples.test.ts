/** The examples, as they are, through the CLI. Every agent here is a script, and no model is called. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Files, type Project, project, ROOT, say } from "../support/project.ts";
import { SOLVE, UNSOLVED } from "./flows.ts";

const sourceOf = (name: string): string => readFileSync(join(ROOT, "examples", name), "utf8");
const NPM_TEST = { ...UNSOLVED, "package.json": { scripts: { test: "sh check.sh" } } };

function example(name: string, files: Files): Project {
  return project({ "pawl.ts": sourceOf(name), ...files });
}

const rolesRun = async (repo: Project): Promise<string> =>
  (await repo.events("session")).map(({ role }) => role).join(" ");

test("with scripted agents, only the checker ends the prover's run, however sure the others are", async () => {
  expect(sourceOf("prover.ts").split("\n").length).toBeLessThan(40);
  const repo = example("prover.ts", { "check-proof.sh": "#!/bin/sh\ngrep -q induction proof.txt\n" });
  const agent = `case $PAWL_ROLE in
    prover) cat APPROACH.md > proof.txt; echo "The proof is complete." ;;
    researcher) echo induction > APPROACH.md ;;
    critic) ${say({ approved: true })} ;;
  esac`;
  const { json } = await repo.run("--agent-command", agent);
  expect([json.stop, json.detail]).toEqual(["satisfied", "proof holds"]);
  expect(await rolesRun(repo)).toBe(`${"prover critic ".repeat(3)}researcher critic prover`);
});

test("with scripted agents, plan, implement and check retries twice and then asks a person", async () => {
  const repo = example("plan-implement-check.ts", NPM_TEST);
  const agent = `if [ $PAWL_ROLE = planner ]; then echo "First, guess."; elif grep -q "Try 42"; then ${SOLVE}; fi`;
  const { json } = await repo.run("--agent-command", agent);
  expect([json.stop, json.at]).toEqual(["needs_human", "help/request/question#1"]);
  expect(await rolesRun(repo)).toBe("planner implementer implementer implementer");
  expect((await repo.briefs())[3]).toMatch(/tests: fail[\s\S]*First, guess/);
  await repo.pawl("answer", "Try 42");
  expect((await repo.pawl("resume")).code).toBe(0);
});

test("with scripted agents, best of three runs at once and delivers the fastest that is correct", async () => {
  const bench = "console.log(require('fs').readFileSync('cost', 'utf8'));";
  const repo = example("best-of-three.ts", { ...NPM_TEST, answer: "42\n", cost: "100", "bench.js": bench });
  const shared = repo.shared();
  // Each waits for the other two, so this ends only if they run at the same time.
  const agent = `mktemp -p ${shared}; until [ $(ls ${shared} | wc -l) = 3 ]; do sleep 0.05; done
    case $(cat) in *algorithm*) echo 50 > cost ;; *caching*) echo 1 | tee answer > cost ;; *) echo 20 > cost ;; esac`;
  const { json } = await repo.run("--agent-command", agent, "--sandbox", "none");
  expect([json.stop, repo.git("show", `${json.branch}:cost`)]).toEqual(["satisfied", "20"]);
});
