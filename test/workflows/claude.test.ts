/** Workflows that name a real agent CLI. It is the pinned one, and its model is the scripted mock. */
import { expect, onTestFinished, test } from "vitest";
import { agentEnv, hasAgent } from "../support/agents.ts";
import { type Model, startModel } from "../support/model-mock.ts";
import { type Files, type Project, project } from "../support/project.ts";
import { UNSOLVED } from "./flows.ts";

const FIX = "echo 'module.exports = 42;' > answer.js; echo 42 > answer";

async function withClaude(files: Files): Promise<{ repo: Project; model: Model }> {
  const model = await startModel([({ text }) => (text.includes('"tool_result"') ? { text: "Fixed." } : { sh: FIX })]);
  onTestFinished(() => model.close());
  const { HOME: _, ...env } = agentEnv("claude", model);
  return { model, repo: project(files, { env: { ...env, HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" } }) };
}

test.skipIf(!hasAgent("claude"))(
  "three attempts at once, in a file that installs nothing, satisfy the run",
  async () => {
    const source = `import { check, role, workflow } from "pawl";

const fixer = role({ name: "fixer", brief: "Fix the failing tests.", agent: "claude" });
const tests = check({ name: "tests", run: "npm test" });

export default workflow({ limits: { dollars: 5 } }, async (run) => {
  const attempts = await Promise.all([1, 2, 3].map(() => run.agent(fixer, run.start)));
  for (const { snapshot } of attempts) {
    const verdict = await run.check(tests, snapshot);
    if (verdict.status === "pass") return run.done(verdict);
  }
  await run.stop("no_progress", "three attempts failed");
});
`;
    const { repo } = await withClaude({
      "pawl.ts": source,
      "package.json": { scripts: { test: "node test/answer.js" } },
      "test/answer.js": "process.exit(require('../answer.js') === 42 ? 0 : 1);",
      "answer.js": "module.exports = 0;",
    });
    const { json, text } = await repo.run();
    expect([json.stop, json.spent.sessions], text).toEqual(["satisfied", 3]);
  },
);

test.skipIf(!hasAgent("claude"))("each role's sessions go to its own model", async () => {
  const roles = { builder: {}, polisher: { model: "claude-opus-4-6" } };
  const agent = { name: "claude", model: "claude-sonnet-4-6" };
  const { repo, model } = await withClaude({
    ...UNSOLVED,
    "pawl.yaml": { goal: "Solve it.", agent, roles, checks: "sh check.sh" },
  });
  expect((await repo.run()).json.stop).toBe("satisfied");
  const models = model.requests.filter(({ step }) => step > 0).map((request) => request.model);
  expect([...new Set(models)]).toEqual(["claude-sonnet-4-6", "claude-opus-4-6"]);
});
