/** The built-in workflows have no private doors, so a user can start from a copy of one. */
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { feature, GREEN, moduleOf, roles, testOf } from "../judge/text-project.ts";
import { project, ROOT } from "../support/project.ts";

test.each([
  ["loop", "loop(run, { checks: [tests] })"],
  ["units", 'units(run, { checks: [tests], units: { shout: { goal: "Add shout.", proof: "tests" } } })'],
])("a copy of %s.ts and its helpers runs as a user's own workflow", async (name, call) => {
  const made = project(GREEN);
  const folder = join(made.dir, "copy");
  cpSync(join(ROOT, "src/workflows"), folder, { recursive: true });
  for (const path of readdirSync(folder, { recursive: true }).filter((file) => `${file}`.endsWith(".ts"))) {
    const file = join(folder, `${path}`);
    writeFileSync(file, readFileSync(file, "utf8").replace(/"[./]+sdk\/index\.ts"/, '"pawl"'));
  }
  made.commit({
    "pawl.ts": `import { check, workflow } from "pawl";
      import { ${name} } from "./copy/${name}.ts";
      const tests = check({ name: "tests", run: "node --test" });
      export default workflow({ goal: "Add shout." }, (run) => ${call});`,
  });
  const agent = roles({ tester: testOf("shout"), builder: name === "loop" ? moduleOf("shout") : feature("shout") });
  const { json, text } = await made.run("--agent-command", agent.command);
  expect(json, text).toMatchObject({ stop: "satisfied", evidence: { added: { names: ["shout"] } } });
  const { sources } = JSON.parse(readFileSync(join(made.home, "runs", json.run, "bundle.js.map"), "utf8"));
  expect(sources).toContainEqual(expect.stringContaining(`copy/${name}.ts`));
});
