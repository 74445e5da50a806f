import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Home } from "../../src/engine/home.ts";
import { StoredRun } from "../../src/engine/stored-run.ts";
import { stateOf } from "../../src/ui/view/follow.ts";
import { FOLD_VERSION, RunState } from "../../src/ui/view/state.ts";
import { project } from "../support/project.ts";

test("a long run opens from its saved state, which equals the whole fold, and a damaged one is passed over", async () => {
  const workflow = `import { workflow } from "pawl";
    export default workflow({ agent: { command: "true" } }, async (run) => {
      for (let n = 0; n < 700; n++) await run.record({ type: "note", text: "note " + n });
    });`;
  const repo = project({ "pawl.ts": workflow });
  const { json } = await repo.run();
  const run = new StoredRun(new Home(repo.env), json.run);
  const cache = join(run.places.run, `state-${FOLD_VERSION}.cache`);
  const whole = new RunState(run.started);
  for (const entry of run.journal.read(1)) whole.apply(entry);
  expect([whole.seq > 1000, existsSync(cache)]).toEqual([true, true]);

  const read = vi.spyOn(run.journal, "read");
  expect(stateOf(run)).toEqual(whole);
  expect(read.mock.calls).toEqual([[1000]]);
  writeFileSync(cache, "damaged");
  expect(stateOf(run)).toEqual(whole);
  run.close();
});
