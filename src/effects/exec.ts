import type { Tree } from "../git/tree.ts";
import { withNotes } from "../notes/notes.ts";
import { milliseconds } from "../sdk/duration.ts";
import { inert, oneLine } from "../sdk/words.ts";
import { refuseWhenPaused, timeLeft, withinTime } from "../sessions/budget.ts";
import { pawlVariables } from "../sessions/variables.ts";
import { HOUR, type Outcome, runCommand } from "../workspace/command.ts";
import type { Effect } from "../workspace/step.ts";
import { duration, text } from "./schemas/forms.ts";
import { validated } from "./schemas/mistakes.ts";
import { explanationIn, inWorkTree, type WorkMessage } from "./work.ts";

/** A command as a step from snapshot to snapshot. It is confined like a check, and protection applies to it. */
export const exec: Effect<"exec"> = async (step, { command, snapshot, timeout, lap = 1, unit }) => {
  const { runContext } = step;
  validated("the command", text, command);
  const longest = timeout === undefined ? HOUR : milliseconds(validated("the timeout", duration, timeout));
  await runContext.requireOwnSnapshots(snapshot);
  refuseWhenPaused(step);
  timeLeft(step);
  let outcome: Outcome = { code: 0, evidence: "" };
  const perform = async (tree: Tree, partial: boolean, folder: string): Promise<WorkMessage> => {
    // After a crash the tree may hold this command's half-done work. An agent is told so, but a command starts clean.
    if (partial) {
      tree.update({ dirty: true });
      await tree.moveTo(snapshot.commit);
      runContext.workspace.hold(tree, step.key);
    }
    const shares = [{ name: "notes", path: folder, writable: true }];
    const env = {
      ...runContext.workspace.commandEnv,
      ...pawlVariables(runContext, { role: "run", lap, unit, shares }),
    };
    const policy = runContext.workspace.policy(tree, { shares, env });
    const options = {
      log: runContext.stepLog(step).begin("exec", command),
      timeout: longest,
    };
    outcome = await runContext.gate.pass(false, () =>
      withinTime(step, (signal) => runCommand(runContext.sandbox, command, policy, { ...options, signal })),
    );
    if (outcome.failure) timeLeft(step);
    const body = `Made by: ${oneLine(inert(command), 500)}\n\nPawl-Run: ${runContext.started.run}`;
    return { body, explanation: explanationIn(folder) };
  };
  const work = await inWorkTree(step, snapshot, unit, (tree, partial) =>
    withNotes(step, (folder) => perform(tree, partial, folder)),
  );
  return { ...work, exitCode: outcome.code, output: outcome.evidence };
};
