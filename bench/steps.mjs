import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { median, stage } from "./stage.mjs";

const STEPS = 3000;
const ROUNDS = 5;

const FLOW = `import { workflow } from "pawl";
export default workflow({ agent: { command: "true" } }, async (run) => {
  await run.iterate(0, async (n) => (n < ${STEPS} ? run.sleep("0s").then(() => n + 1) : undefined));
});`;

/** Steps that do nothing but reach the journal, epochs included, beside appends of the same size to the same disk. */
export default function* durableSteps() {
  const project = stage([["flow.ts", FLOW]]);
  const [bare, pawl] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const steps = project.pawl("run", "flow.ts").events.filter(({ name }) => name === "sleep");
    if (steps.length !== STEPS) throw new Error(`only ${steps.length} of ${STEPS} steps ran`);
    pawl.push(((STEPS - 1) * 1000) / (steps.at(-1).time - steps[0].time));

    const file = openSync(join(project.root, `appends-${round}`), "a");
    const began = performance.now();
    for (const step of steps) {
      writeSync(file, `${JSON.stringify(step)}\n`);
      fsyncSync(file);
    }
    bare.push((STEPS * 1000) / (performance.now() - began));
    closeSync(file);
  }
  project.remove();
  const share = median(pawl) / median(bare);
  const figure = `${median(pawl).toFixed(0)}/s beside ${median(bare).toFixed(0)}/s, ${(share * 100).toFixed(0)}%`;
  yield { what: "durable no-op steps", figure, target: "30%", met: share >= 0.3 };
}
