import { oneLine } from "../sdk/words.ts";
import { refuseWhenPaused } from "../sessions/budget.ts";
import { runCommand } from "../workspace/command.ts";
import type { Effect } from "../workspace/step.ts";
import { unconfined } from "../workspace/unconfined.ts";
import { text } from "./schemas/forms.ts";
import { validated } from "./schemas/mistakes.ts";

/** The exit code by which a probe says "not yet". It is EX_TEMPFAIL in sysexits.h. */
export const PENDING = 75;
const TIMEOUT = 60_000;

/** Runs a user's probe outside the sandbox. It sees the start's files, so no agent's edit can reach it. */
export const probe: Effect<"probe"> = (step, { command, unit = "", attempt = 1 }) => {
  const { runContext } = step;
  validated("the probe", text, command);
  refuseWhenPaused(step);
  // Probes run one at a time, since each needs a checkout and a hundred units may be waiting.
  return runContext.turns.take("probe", () =>
    runContext.workspace.clean("probe", runContext.stepLog(step), runContext.started.start.commit, async (room) => {
      const { host, policy } = await unconfined(step, room, { PAWL_UNIT: unit, PAWL_ATTEMPT: `${attempt}` });
      const options = { log: runContext.stepLog(step).begin("probe", command), timeout: TIMEOUT, signal: step.signal };
      const { code, evidence, failure } = await runCommand(host, command, policy, options);
      if (code === 0) return { state: "resolved", value: evidence };
      // A probe that did not answer has proved nothing.
      if (code === PENDING || failure?.startsWith("timed out")) return { state: "pending" };
      return {
        state: "missing",
        why: `\`${oneLine(command, 80)}\` exited ${code}${evidence ? `: ${oneLine(evidence, 300)}` : ""}`,
      };
    }),
  );
};
