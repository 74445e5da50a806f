/** Real agent CLIs, the pinned ones, against the scripted model. */
import { expect, onTestFinished, test } from "vitest";
import { type AgentName, agentEnv, hasAgent } from "../support/agents.ts";
import { type Model, type Step, startModel } from "../support/model-mock.ts";
import type { Project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

async function withAgent(name: AgentName, script: Step[], config: object): Promise<{ repo: Project; model: Model }> {
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const { HOME: _, ...own } = agentEnv(name, model);
  const env = { ...own, HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" };
  return { model, repo: threeFiles({ agent: name, ...config }, { ".codex/skills/x/SKILL.md": "Say ok." }, { env }) };
}

test.skipIf(!hasAgent("gemini"))(
  "gemini can use another agent's skill, and has pawl's folders in its workspace",
  async () => {
    const script = [{ sh: `grep -q 'Say ok' $PAWL_SKILLS/x/SKILL.md && { ${FIX_ALL}; }` }, { text: "Done." }];
    const { repo, model } = await withAgent("gemini", script, { roles: { builder: { skills: "x" } } });
    const { json, text } = await repo.run();
    expect([json.stop, json.spent.laps], text).toEqual(["satisfied", 1]);
    // Its file tools refuse any path outside the folders that it lists here.
    expect(model.requests.at(-1)?.text).toMatch(
      /Workspace Directories.{0,100}\/pawl\/notes.{0,30}\/pawl\/record.{0,30}\/pawl\/skills/,
    );
  },
);

test.skipIf(!hasAgent("claude"))("an account comes from a cheap model unless one is named", async () => {
  const roles = { builder: { agent: { command: `echo ok > a; [ $PAWL_LAP = 1 ] || { ${FIX_ALL}; }` } } };
  const { repo, model } = await withAgent("claude", [{ text: "Going well." }], { roles, reflect: 1 });
  expect((await repo.run()).stderr).toMatch(/after lap 1:\n +Going well./);
  expect(model.requests.find(({ step }) => step === 1)?.model).toContain("haiku");
});
