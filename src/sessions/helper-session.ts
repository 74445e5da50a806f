import { layOut } from "../notes/copy.ts";
import { currentNotes, withNotes } from "../notes/notes.ts";
import { updateRecord } from "../notes/record.ts";
import type { Role, Snapshot } from "../sdk/nouns.ts";
import { inert } from "../sdk/words.ts";
import type { Step } from "../workspace/step.ts";
import { SessionBudget } from "./budget.ts";
import { runAgent } from "./run-agent.ts";
import { inThrowawayCopy } from "./throwaway-copy.ts";

export interface HelperTask {
  role: Role;
  snapshot: Snapshot;
  brief(): string;
  lap?: number;
  /**
   * Whether its edits to the notes are kept. They are dropped if it does not finish, since it may have deleted pages.
   */
  editsNotes?: boolean;
}

/**
 * A session that pawl itself asks for. It has the notes, the record and a throwaway copy of the files.
 * It counts as spend, and never as a lap. Returns its final message, or nothing if it failed or was cut short.
 */
export async function runHelperSession(
  step: Step,
  { role, snapshot, brief, lap, editsNotes }: HelperTask,
): Promise<string> {
  const { key } = step;
  const budget = new SessionBudget(step, role, []);
  if (!step.find("session_ended", key)) budget.admit();
  const finished = (): boolean => {
    const { ending, cut } = step.find("session_ended", key) ?? {};
    return ending?.how === "finished" && ending.exitCode === 0 && !cut;
  };
  await updateRecord(step);
  return inThrowawayCopy(step, snapshot, (tree, scratch) => {
    const runOnce = async (notes: string): Promise<string> => {
      if (!step.find("session_ended", key)) {
        const { ending, reply, cut } = await runAgent(step, {
          ...{ role, budget, tree, notes, lap, ignoreAgentFiles: true, seesRecord: true },
          brief: async () => brief,
          // Nothing depends on this session, so one that fails at once is not tried again.
          didSomething: async () => true,
        });
        step.emit({ type: "session_ended", key, ending, reply, cut });
      }
      return finished() ? inert(step.find("session_ended", key)?.reply ?? "").trim() : "";
    };
    if (editsNotes) return withNotes(step, runOnce, finished);
    layOut(currentNotes(step), scratch);
    return runOnce(scratch);
  });
}
