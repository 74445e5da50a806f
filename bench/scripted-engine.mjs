import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { load } from "./stage.mjs";

/**
 * Runs the built-in workflow on the real driver and journal, with every process and git call scripted away.
 * A unit's command is how many milliseconds it takes. Returns the milliseconds from the plan to the stop.
 */
export async function onScriptedEngine(args) {
  const modules = [
    "engine/bundle",
    "engine/local/driver",
    "journal/journal",
    "journal/recorder",
    "engine/workflow-context",
    "effects/index",
    "workspace/step",
  ];
  const { loopBundle, LocalDriver, Journal, Recorder, WorkflowContext, EFFECTS, Park } = await load(...modules);
  let made = 0;
  const fresh = () => ({ commit: `${++made}`, tree: `${made}` });
  const effects = {
    ...EFFECTS,
    async exec(_step, { command }) {
      if (Number(command) > 0) await setTimeout(Number(command));
      return { snapshot: fresh(), changed: [], tampered: [], exitCode: 0, output: "" };
    },
    check: async ({ key }, { check, snapshot }) => ({
      kind: "verdict",
      id: key,
      check: check.name,
      ...snapshot,
      status: "pass",
      basis: "command",
      reason: "",
      evidence: "",
    }),
    merge: async () => ({ outcome: "merged", snapshot: fresh() }),
    commit: async () => fresh(),
    keep: async (_step, { snapshot }) => ({ outcome: "kept", better: true, standing: { snapshot, records: {} } }),
    constraints: async () => [],
    vouch: async (_step, { verdicts }) => ({ snapshot: verdicts[0], needsPerson: false }),
    done: () => Promise.reject(new Park("satisfied", "")),
  };

  const folder = mkdtempSync(join(tmpdir(), "pawl-bench-"));
  const started = { type: "started", run: "bench", origin: {}, start: fresh(), settings: {}, args, seed: 1 };
  const journal = Journal.create(folder, started);
  let [landed, began] = [0, 0];
  const recorder = new Recorder(journal, (entry) => {
    if (entry.type === "plan") began = performance.now();
    if (entry.type === "unit" && entry.state === "done") landed++;
  });
  const runContext = { started, store: { has: () => false }, abandoned: new Set() };
  const { stop, detail } = await new LocalDriver({
    recorder,
    workflowContext: new WorkflowContext(await loopBundle()),
    runContext,
    effects,
    wait: false,
  }).drive();
  const took = performance.now() - began;
  journal.close();
  rmSync(folder, { recursive: true });
  if (stop !== "satisfied" || landed !== Object.keys(args.units).length)
    throw new Error(`${stop}, with ${landed} landed: ${detail}`);
  return took;
}
