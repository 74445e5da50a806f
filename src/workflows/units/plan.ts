import { type Check, type Condition, type Duration, milliseconds, type Role, reversedIn } from "../../sdk/index.ts";
import { planOf } from "../loop/plan.ts";
import { type TestsFirstRoles, testsFirstRoles } from "../tests-first.ts";
import { problemInPlan } from "./jobs.ts";
import { needsTests, type Planned, planned, proofOf, type UnitsOptions } from "./unit.ts";

/** The options of `units()` with every default filled in. */
export interface UnitsPlan extends Pick<UnitsOptions, "abort" | "proof" | "taskFile"> {
  units: Planned[];
  checks: Check[];
  /** Absent when there is no top-level check. */
  done?: Condition;
  reversed: string[];
  cycle: Role[];
  testsFirst: TestsFirstRoles;
  splitter?: Role;
  /** No units were given, so the splitter plans them. */
  splitFirst: boolean;
  learner?: Role;
  parallel: number;
  attempts: number;
  poll: Duration;
  inOrder: boolean;
  action?: string;
}

export function unitsPlanOf(options: UnitsOptions): UnitsPlan {
  const {
    units: given = {},
    order = Object.keys(given),
    checks = [],
    abort,
    inOrder = false,
    taskFile,
    split,
  } = options;
  const {
    parallel = inOrder ? 1 : 4,
    attempts = 3,
    poll = "10s",
    learn = split !== undefined,
    cycle = [{ name: "builder" }],
  } = options;
  for (const [name, value] of Object.entries({ parallel, attempts })) {
    if (!Number.isInteger(value) || value < 1) throw new TypeError(`${name} must be a whole number, 1 or more`);
  }
  if (!(milliseconds(poll) > 0)) throw new TypeError(`poll must be a duration such as "10s", not "${poll}"`);

  const units = order
    .map((id) => planned(id, given[id] ?? {}))
    .map((unit) => ({ ...unit, proof: proofOf(unit, options.proof) }));
  const flaw = problemInPlan(units);
  if (flaw) throw new TypeError(flaw.message);
  if (!options.units && !split) throw new TypeError("there are no units, and no `split` to plan them");
  if (checks.length === 0 && options.units && units.length === 0)
    throw new TypeError("there is nothing to do: no unit or task is left, and there is no check for the whole");
  if (checks.length === 0 && units.every((unit) => unit.checks.length === 0)) {
    throw new TypeError(
      "there is no check, so nothing could say that the work is good. Give one for the whole, or give units their own",
    );
  }

  const unprovable = units.find((unit) => needsTests(unit) && unit.checks.length === 0 && !unit.group);
  if (checks.length === 0 && unprovable)
    throw new TypeError(
      `"${unprovable.id}" has to bring tests, and there is no check to run them. Give one for the whole`,
    );

  const done = checks.length > 0 ? planOf({ checks, done: options.done, abort, cycle }).done : undefined;
  const reversed = reversedIn({
    all: [...(done === undefined ? [] : [done]), ...(abort === undefined ? [] : [{ not: abort }])],
  });
  // Both only read, so they get a copy whose changes are thrown away.
  const splitter = split && { name: "splitter", ...split, review: true };
  const learner = learn
    ? { name: "learner", agent: split?.agent, ...(learn === true ? {} : learn), review: true }
    : undefined;
  return {
    units,
    checks,
    done,
    abort,
    reversed,
    cycle,
    proof: options.proof,
    testsFirst: testsFirstRoles(cycle, options),
    splitter,
    splitFirst: !options.units,
    learner,
    parallel,
    attempts,
    poll,
    inOrder,
    taskFile,
    action: options.then,
  };
}
