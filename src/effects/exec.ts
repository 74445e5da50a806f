import { milliseconds } from "../workflow/duration.ts";
import { inert, oneLine } from "../workflow/words.ts";
import { HOUR, type Outcome, runCommand } from "../workspace/command.ts";
import type { Tree } from "../workspace/tree.ts";
import { UNATTENDED } from "../workspace/workspace.ts";
import { withNotes } from "./memory/notes.ts";
import { accepted } from "./mistakes.ts";
import { refuseWhenPaused, timeLeft } from "./sessions/meter.ts";
import { duration, text } from "./specs/forms.ts";
import type { Effect } from "./step.ts";
import { type Account, explanationIn, inWorkTree, unitVariables } from "./work.ts";

/** A command as a step from snapshot to snapshot. It is confined like a check, and protection applies to it. */
export const exec: Effect<"exec"> = async (step, { command, snapshot, timeout, lap = 1, unit }) => {
  const { site } = step;
  accepted("the command", text, command);
  const longest = timeout === undefined ? HOUR : milliseconds(accepted("the timeout", duration, timeout));
  await site.vouchFor(snapshot);
  refuseWhenPaused(step);
  const left = timeLeft(step);
  let outcome: Outcome = { code: 0, evidence: "" };
  const perform = async (tree: Tree, partial: boolean, folder: string): Promise<Account> => {
    // Unlike an agent, a command cannot be told that it is looking at its own half-done work.
    if (partial) {
      tree.update({ dirty: true });
      await tree.moveTo(snapshot.commit);
      site.workspace.hold(tree, step.key);
    }
    const notes = { name: "notes", path: folder, writable: true };
    const place = {
      PAWL_RUN: site.started.run,
      PAWL_LAP: `${lap}`,
      PAWL_ROLE: "run",
      PAWL_NOTES: site.sandbox.inside(notes.name, notes.path),
    };
    const policy = site.workspace.policy(tree, {
      shares: [notes],
      env: { ...UNATTENDED, ...place, ...unitVariables(unit) },
    });
    const options = {
      log: site.errand(step).begin("exec", command),
      timeout: Math.min(longest, left),
      signal: step.signal,
    };
    outcome = await site.gate.pass(false, () => runCommand(site.sandbox, command, policy, options));
    if (outcome.failure) timeLeft(step);
    const body = `Made by: ${oneLine(inert(command), 500)}\n\nPawl-Run: ${site.started.run}`;
    return { body, explanation: explanationIn(folder) };
  };
  const work = await inWorkTree(step, snapshot, unit, (tree, partial) =>
    withNotes(step, (folder) => perform(tree, partial, folder)),
  );
  return { ...work, exitCode: outcome.code, output: outcome.evidence };
};
