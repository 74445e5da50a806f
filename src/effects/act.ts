import { HOUR, runCommand } from "../workspace/command.ts";
import { refuseWhenPaused } from "./sessions/meter.ts";
import { blocked, type Effect, Refusal } from "./step.ts";
import { unconfined } from "./unconfined.ts";

/**
 * Runs an approved command outside the sandbox, in a clean copy of the commit. It is the one effect that
 * is never repeated: the approval is used up before the command starts.
 */
export const act: Effect<"act"> = async (step, { command, snapshot, approval }) => {
  const { site } = step;
  const asked = step.find("request", approval);
  if (
    step.find("reply", approval)?.outcome !== "approved" ||
    asked?.command !== command ||
    asked.commit !== snapshot.commit
  ) {
    throw new Refusal("nobody approved this command on this commit");
  }
  if (step.find("acting", approval)) return { outcome: "unknown" };
  await site.vouchFor(snapshot);
  refuseWhenPaused(step);

  const { branch = "", start } = site.started;
  const commit = await site.delivery.send(snapshot.commit, [start.commit]);
  return site.workspace.clean("check", site.errand(step), snapshot.commit, async (room, unready) => {
    if (unready) throw blocked({ problem: unready.failure ?? "" });
    const { host, policy } = await unconfined(step, room, { PAWL_BRANCH: branch, PAWL_COMMIT: commit });
    const log = site.errand(step).begin("act", command);
    step.signal.throwIfAborted();
    step.emit({ type: "acting", key: approval, command });
    await step.fleet?.flush();
    const { code, evidence } = await runCommand(host, command, policy, {
      log,
      timeout: 24 * HOUR,
      signal: step.signal,
    });
    return { outcome: "ran", exitCode: code, output: evidence };
  });
};
