import { oneLine, type Snapshot } from "../../sdk/index.ts";
import type { Board } from "./board.ts";
import { jobsOf, withDependents } from "./jobs.ts";

/**
 * After a person has rejected the result, and the run has gone back. The units that needed the approval are done
 * afresh, with those that need them. Any other unit that landed later has its change made again, with no session.
 */
export async function reopen(board: Board, returnedTo: Snapshot, reason: string): Promise<void> {
  const { state } = board;
  const standing = state.landings.findLastIndex(({ snapshot }) => snapshot.commit === returnedTo.commit) + 1;
  const landings = state.landings.splice(standing);
  const undone = new Set(landings.flatMap(({ ids }) => ids));
  state.tip = returnedTo;

  const landed = board.having("done");
  const asking = landed.filter(
    (id) => board.statusOfUnit(id).unproved || (undone.has(id) && board.statusOfUnit(id).provisional),
  );
  // If only the final comparison found the loss, it is blamed on the first landing that was undone.
  const rejected = asking.length > 0 ? asking : (landings[0]?.ids ?? []);
  const jobs = jobsOf([...board.units.values()], false);
  const rejectedJobs = jobs.filter(({ units }) => units.some(({ id }) => rejected.includes(id)));
  const afresh = new Set(withDependents(rejectedJobs).map(({ id }) => id));

  const marks = landed.flatMap((id) => {
    const { change, proof } = board.statusOfUnit(id);
    if (!afresh.has(id) && !undone.has(id)) return [];
    const details = board.detailsOf(id);
    if (afresh.has(id)) {
      const whose = rejected.includes(id) ? "this unit's earlier work" : "work that this unit built on";
      board.correct(id, {
        reason: `A person rejected ${whose}, and it is undone. Their reason: ${oneLine(reason, 600)}`,
        evidence: reason.length > 600 ? reason : undefined,
      });
      Object.assign(details, { attemptsBeforeReset: board.statusOfUnit(id).attempts, conflicts: 0 });
    } else details.replay = change && proof && { ...change, proof };
    return board.mark(id, {
      state: "pending",
      undone: undone.has(id) || undefined,
      why: afresh.has(id) ? "a person rejected the result" : undefined,
    });
  });
  await Promise.all(marks);
}
