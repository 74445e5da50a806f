import { oneLine } from "../../sdk/index.ts";
import type { Board } from "./board.ts";
import type { Planned } from "./unit.ts";

/** Why a unit cannot go on. */
export interface Obstacle {
  state: "blocked" | "failed";
  why: string;
  at: string;
}

export function hasPreconditions(board: Board, { id, requires = {}, ask }: Planned): boolean {
  return (Object.keys(requires).length > 0 || ask !== undefined) && board.detailsOf(id).told === undefined;
}

/**
 * Waits for a unit's probes and for the answer to its question. It returns an obstacle if a resource is missing or the
 * question was declined.
 */
export async function awaitPreconditions(
  board: Board,
  { id, requires = {}, ask }: Planned,
): Promise<Obstacle | undefined> {
  const run = board.run.scope(id);
  const told: string[] = [];
  const pending = new Map(Object.entries(requires));
  for (let poll = 1; pending.size > 0; poll++) {
    const before = [...pending.keys()].join(", ");
    for (const [name, command] of [...pending]) {
      const found = await run.scope(`requires/${name}`).probe(command, { unit: id, attempt: poll });
      if (found.state === "missing")
        return { state: "blocked", why: `${name} is missing: ${found.why}`, at: `${id}/requires/${name}` };
      if (found.state === "pending") continue;
      pending.delete(name);
      if (found.value) told.push(`${name} is available: ${oneLine(found.value, 1000)}`);
    }
    if (pending.size === 0) break;
    const now = [...pending.keys()].join(", ");
    if (poll === 1 || now !== before) await board.mark(id, { state: "waiting", why: `for ${now}` });
    await run.sleep(board.plan.poll);
  }
  board.detailsOf(id).told = ask === undefined ? told : undefined;
  return ask === undefined ? undefined : askFor(board, id, ask, told);
}

/** Puts a question to a person, and the answer into the unit's briefs. */
export async function askFor(
  board: Board,
  id: string,
  question: string,
  told = board.detailsOf(id).told ?? [],
): Promise<Obstacle | undefined> {
  await board.mark(id, { state: "waiting", why: "for an answer" });
  const answer = await board.run.scope(id).ask(`${id}: ${question}`);
  if (answer !== undefined) {
    board.detailsOf(id).told = [
      ...told,
      `Asked: ${oneLine(question, 600)}\nA person answered: ${answer.slice(0, 4000)}`,
    ];
    return undefined;
  }
  board.detailsOf(id).declined = true;
  return { state: "blocked", why: `a person declined to answer: ${oneLine(question, 200)}`, at: `${id}/ask` };
}
