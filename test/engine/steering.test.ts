/** People's messages that come at the worst moment. The effects post them, so that the moment is certain. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { EFFECTS } from "../../src/effects/index.ts";
import { bundleWorkflow } from "../../src/engine/bundle.ts";
import { LocalDriver } from "../../src/engine/local/driver.ts";
import { WorkflowContext } from "../../src/engine/workflow-context.ts";
import { Journal } from "../../src/journal/journal.ts";
import { Recorder } from "../../src/journal/recorder.ts";
import { pausedAt } from "../../src/workspace/park.ts";

async function drive(laps: number, effectsFor) {
  const folder = mkdtempSync(join(tmpdir(), "pawl-steering-"));
  const start = { commit: "c", tree: "t" };
  const started = { type: "started", run: "steered", origin: {}, start, settings: { limits: { laps } }, seed: 1 };
  const journal = Journal.create(folder, started);
  onTestFinished(() => {
    journal.close();
    rmSync(folder, { recursive: true });
  });
  const flow = await bundleWorkflow(fileURLToPath(new URL("steered-flow.ts", import.meta.url)));
  return new LocalDriver({
    recorder: new Recorder(journal),
    workflowContext: new WorkflowContext(flow),
    runContext: { abandoned: new Set(), started },
    effects: { ...EFFECTS, session: async () => ({ snapshot: start }), ...effectsFor(journal) },
    wait: false,
  }).drive();
}

test("a step that meets an old limit just after it was raised goes on", async () => {
  const { detail } = await drive(1, (journal) => ({
    async stop(step, input) {
      if (input.reason === "budget_exceeded") {
        journal.post({ type: "limits", limits: { laps: 2 } });
        await vi.waitUntil(() => step.ledger().limitChanges === 1, 60_000);
        await sleep(0);
      }
      return EFFECTS.stop(step, input);
    },
  }));
  expect(detail).toBe("both sessions ran");
});

test("a pause in the last moment of a session keeps the next from starting", async () => {
  const { detail } = await drive(2, (journal) => ({
    async session(step, { snapshot }) {
      if (step.paused()) throw pausedAt();
      journal.post({ type: "pause" });
      return { snapshot };
    },
  }));
  expect(detail).toBe("paused by a person");
});
