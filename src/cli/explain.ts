import { applyFlags, type Flags } from "../config/flags.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import type { EventOf } from "../journal/events.ts";
import { createRun } from "../runs/create.ts";
import { explanationOf } from "../runs/explain.ts";
import { rebuildSpec } from "../runs/lineage.ts";
import { retrospective } from "../ui/view/report/report.ts";
import { findRun } from "./find-run.ts";
import { launch, type RunOptions } from "./launch.ts";
import { interruption, print } from "./terminal.ts";

export async function explain(name: string | undefined, options: Flags & { again?: boolean }): Promise<number> {
  const run = await findRun(name);
  print(await retrospective(run, await explained(run, options, options.again), process.env));
  return 0;
}

export async function rebuild(name: string | undefined, options: RunOptions): Promise<number> {
  const { env } = process;
  const first = await findRun(name);
  // Bad flags are found before an explanation is paid for. The limits among them are the new run's.
  applyFlags({}, options);
  const { agent, agentCommand, model, sandbox } = options;
  const { text } = await explained(first, { agent, agentCommand, model, sandbox });
  const spec = rebuildSpec(first, text, env);
  first.close();
  const created = await createRun({ ...spec, settings: applyFlags(spec.settings, options) }, { env });
  if (created.runContext.sandbox.kind === "none")
    print(`With no sandbox, nothing keeps the agent from finding the result of ${first.name}.`, process.stderr);
  return launch(created, options);
}

function explained(run: StoredRun, flags: Flags, again?: boolean): Promise<EventOf<"explained">> {
  return explanationOf(run, {
    env: process.env,
    signal: interruption(),
    amend: (settings) => applyFlags(settings, flags),
    again,
    onAsk: () => print(`Asking an agent to explain ${run.name}...`, process.stderr),
  });
}
