import { excerpt, listed, section, sections } from "../../sdk/index.ts";
import type { Board } from "./board.ts";
import type { Stuck } from "./job.ts";
import type { Job } from "./jobs.ts";
import { planSchema } from "./plan-schema.ts";
import { needsTests, type Planned, proofOf } from "./unit.ts";
import { describeConstraints } from "./unit-brief.ts";

const HOW =
  "Each unit is done by a fresh session that sees only its own goal, so make each goal complete, and small enough " +
  "for one session. Units run in parallel unless one needs another or their scopes overlap. A unit may change nothing " +
  "outside its scope, so include its tests there. Give it checks that fail now and will pass when it is done. Change no files.";

/** The first plan, from the run's goal. */
export async function split(board: Board): Promise<void> {
  const units = await ask(board, `Split the goal into units. ${HOW}`);
  await board.add(units.map((unit) => ({ ...unit, proof: proofOf(unit, board.plan.proof) })));
}

/** When a unit's attempts run out, the plan is suspect. Once, the splitter may replace the unit's work with smaller parts. */
export async function splitAgain(board: Board, job: Job, { unit, why }: Stuck): Promise<boolean> {
  const details = board.detailsOf(unit.id);
  if (!board.plan.splitter || details.wasSplit || unit.part || unit.run || job.units.length > 1) return false;
  details.wasSplit = true;
  await board.mark(unit.id, { state: "running", why: "back with the splitter" });
  const failure = sections(
    `The unit ${unit.id} used all its attempts. Split its work, and no other, into smaller units. ${HOW}`,
    `Its goal: ${unit.goal}`,
    ...unit.scopes.map((scope) => `Its scope, which its parts cannot leave: ${listed(scope, 20)}`),
    ...unit.checks.map(
      ({ name, run, hidden }) => `Its check, which still has to pass: ${hidden ? name : (run ?? name)}`,
    ),
    needsTests(unit)
      ? "Each part that changes code has to bring tests that fail without its change and pass with it."
      : undefined,
    (details.corrections ?? [{ reason: why }]).map(({ reason }) => `- ${reason}`).join("\n"),
    excerpt(details.corrections?.at(-1)?.evidence ?? "", 3000),
  );
  const parts = (await ask(board, failure, unit)).map((part) => ({
    ...part,
    needs: [...part.needs, ...unit.needs],
    scopes: [...part.scopes, ...unit.scopes],
    unprotect: unit.unprotect,
    // A model's checks do not stand in for what the unit that was split had to show.
    proof: unit.proof === "checks" ? proofOf(part) : unit.proof,
    touches: unit.touches,
    part: true,
  }));

  if (parts.length === 0) return false;

  // The unit stays, behind its parts, so that a model's plan can never drop the checks that it was given.
  await board.add([...parts, { ...unit, needs: [...unit.needs, ...parts.map(({ id }) => id)], skipIfMet: true }]);
  for (const part of parts) board.detailsOf(part.id).told = details.told;
  details.corrections = undefined;
  await board.afresh(unit.id);
  return true;
}

async function ask(board: Board, task: string, parent?: Planned): Promise<Planned[]> {
  const { run, plan, state } = board;
  const context = sections(describeConstraints(state.constraints), section("Your task", task));
  const role = { name: "splitter", ...plan.splitter };
  const schema = planSchema(parent ? `${parent.id}.` : "", [...board.units.keys()]);
  if (!parent) return (await run.agent(role, state.tip, { context, output: schema })).output;
  // With no valid plan for its parts, the unit fails and the others go on.
  return (await run.scope(parent.id).agent(role, state.tip, { context, output: schema, optional: true })).output ?? [];
}
