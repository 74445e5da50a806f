import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Git } from "../git/git.ts";
import { identityEnv } from "../git/repository.ts";
import { run } from "./run.ts";
import { print } from "./terminal.ts";

export async function demo(): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "pawl-demo-"));
  const project = join(folder, "project");
  cpSync(fileURLToPath(new URL("../../demo", import.meta.url)), folder, { recursive: true });
  const git = new Git(project, { PATH: process.env.PATH, ...identityEnv({ name: "pawl", email: "pawl@localhost" }) });
  for (const args of [
    ["init", "--quiet"],
    ["add", "--all"],
    ["commit", "--quiet", "-m", "Parse settings"],
  ])
    await git.bytes(args);

  print([
    "A real run on a sample project. The agent is SCRIPTED: no model is called, and its dollars are made up.",
    "",
  ]);
  process.chdir(project);
  process.env.DEMO_AGENT = join(folder, "scripted-agent.mjs");
  const code = await run(undefined, { wait: false, plain: true });
  print(["", `To look around, go to ${project} and try pawl log, pawl show 2, pawl diff --lap 2 and pawl merge.`]);
  return code;
}
