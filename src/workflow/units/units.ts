import { announce } from "../opening.ts";
import type { Run } from "../run.ts";
import { judgeStart } from "../start.ts";
import { Board, type UnitsState } from "./board.ts";
import { conclude } from "./conclude.ts";
import { declareUnits } from "./declaration.ts";
import { unitsPlanOf } from "./plan.ts";
import { split } from "./splitter.ts";
import { Sweep } from "./sweep.ts";
import type { UnitsOptions } from "./unit.ts";

/** Runs many small loops at once. Each unit starts when its needs have landed, and is done only once it has landed too. */
export async function units(run: Run, options: UnitsOptions): Promise<void> {
  announce(run, () => declareUnits(options));
  const plan = unitsPlanOf({ ...options, proof: options.proof ?? run.proof });
  const first: UnitsState = {
    planned: [],
    marks: {},
    notes: {},
    tip: run.start,
    landings: [],
    laps: 0,
    resumes: run.resumes,
    constraints: await run.constraints(),
    unlearned: [],
  };
  const opening = new Board(run, plan, first);
  if (!plan.splitFirst) await opening.show(plan.units);
  await judgeStart(run, plan);
  if (plan.splitFirst) await split(opening);

  await run.iterate(first, async (state) => {
    const board = new Board(run, plan, state);
    if (await new Sweep(board).run()) await conclude(board);
    return state;
  });
}
