import { declareNeeds, type Run } from "../sdk/index.ts";
import { judgeStart } from "./stops.ts";
import { Board, type UnitsState } from "./units/board.ts";
import { conclude } from "./units/conclude.ts";
import { declareUnits } from "./units/declaration.ts";
import { unitsPlanOf } from "./units/plan.ts";
import { Scheduler } from "./units/scheduler.ts";
import { split } from "./units/splitter.ts";
import type { UnitsOptions } from "./units/unit.ts";

/** Runs many small loops at once. Each unit starts when its needs have landed, and is done only once it has landed too. */
export async function units(run: Run, options: UnitsOptions): Promise<void> {
  declareNeeds(run, () => declareUnits(options));
  const plan = unitsPlanOf({ ...options, proof: options.proof ?? run.proof });
  const first: UnitsState = {
    planned: [],
    marks: {},
    details: {},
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
    if (await new Scheduler(board).run()) await conclude(board);
    return state;
  });
}
