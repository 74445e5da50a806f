import { type Planned, UNIT_ID } from "./unit.ts";

/** What is scheduled, and lands as one: a unit, or the units of a group in order. */
export interface Job {
  units: Planned[];
  needs: Job[];
  dependents: Job[];
  /** Lower starts first. */
  priority: number;
  /** The paths that it may change; `undefined` when nobody has said. */
  reach?: string[];
}

/** A plan that cannot be run. `unit` is where to look. */
export interface PlanProblem {
  unit: string;
  message: string;
}

export function problemInPlan(units: Planned[]): PlanProblem | undefined {
  const ids = new Set<string>();
  for (const { id, goal, run, checks } of units) {
    if (!UNIT_ID.test(id))
      return { unit: id, message: `"${id}" cannot be a unit's id: use letters, digits and _ . / -` };
    if (ids.has(id)) return { unit: id, message: `there are two units named "${id}"` };
    if (!goal === !run) return { unit: id, message: `the unit "${id}" needs exactly one of goal and run` };
    // A check's unit is read from its name, up to the last slash.
    if (checks.some(({ name }) => name.includes("/", id.length + 1)))
      return { unit: id, message: `in the unit "${id}", a check's name cannot hold a slash` };
    ids.add(id);
  }
  for (const { id, needs } of units) {
    const unknown = needs.find((need) => !ids.has(need));
    if (unknown !== undefined)
      return { unit: id, message: `the unit "${id}" needs "${unknown}", and there is no such unit` };
  }
  const alone = cycleIn(
    link(
      units.map((unit) => [unit]),
      true,
    ),
  );
  const cycle = alone ?? cycleIn(link(grouped(units), false));
  if (!cycle) return redAtTheEnd(units);
  const names = cycle.map((job) => job.units.map(({ id }) => id).join(" + "));
  const advice = alone ? "" : ". A group lands as one, so put what lies between its units into it";
  return { unit: cycle[0]?.units[0]?.id ?? "", message: `these units need each other: ${names.join(" -> ")}${advice}` };
}

/**
 * A red unit with no check of its own makes the top-level checks fail, so it could never land as the last of its group.
 */
function redAtTheEnd(units: Planned[]): PlanProblem | undefined {
  if (!units.some(({ red }) => red)) return undefined;
  const { id } =
    grouped(units)
      .map((group) => group.at(-1))
      .find((unit) => unit?.red && unit.checks.length === 0) ?? {};
  if (id === undefined) return undefined;
  return {
    unit: id,
    message: `the unit "${id}" is red, and no unit after it makes its tests pass. Add one that needs it`,
  };
}

/** The jobs of a plan that has no flaw. The longest path goes first, unless the plan's own order is its priority. */
export function jobsOf(units: Planned[], inOrder: boolean): Job[] {
  const jobs = link(grouped(units), false);
  const lengths = new Map<Job, number>();
  for (const job of sorted(jobs).reverse()) {
    lengths.set(
      job,
      job.units.length + job.dependents.reduce((most, other) => Math.max(most, lengths.get(other) ?? 0), 0),
    );
  }
  for (const [index, job] of jobs.entries())
    job.priority = index - (inOrder ? 0 : (lengths.get(job) ?? 0) * jobs.length);
  return jobs;
}

/** The units of these jobs, and of every job that needs one of them, however indirectly. */
export function withDependents(jobs: Job[]): Planned[] {
  const all = new Set(jobs);
  for (const { dependents } of all) for (const dependent of dependents) all.add(dependent);
  return [...all].flatMap(({ units }) => units);
}

/** A red unit cannot land alone, so with no group of its own it joins the units that need it. */
function grouped(units: Planned[]): Planned[][] {
  const leaders = new Map<string, string>();
  const leaderOf = (name: string): string => {
    let leader = name;
    for (let next = leaders.get(leader); next !== undefined; next = leaders.get(leader)) leader = next;
    return leader;
  };
  const join = (one: string, other: string): void => {
    if (leaderOf(one) !== leaderOf(other)) leaders.set(leaderOf(one), leaderOf(other));
  };
  const red = new Set(units.filter((unit) => unit.red && !unit.group).map(({ id }) => id));
  for (const { id, group, needs } of units) {
    if (group) join(id, `group\n${group}`);
    for (const need of needs) if (red.has(need)) join(id, need);
  }
  const groups = new Map<string, Planned[]>();
  for (const unit of units) groups.set(leaderOf(unit.id), [...(groups.get(leaderOf(unit.id)) ?? []), unit]);
  return [...groups.values()].map(inNeedOrder);
}

function inNeedOrder(units: Planned[]): Planned[] {
  const next = units.find(({ needs }) => !units.some(({ id }) => needs.includes(id)));
  return next && units.length > 1 ? [next, ...inNeedOrder(units.filter((unit) => unit !== next))] : units;
}

function link(groups: Planned[][], keepLoops: boolean): Job[] {
  const jobs = groups.map((units): Job => {
    const reaches = units.map(({ scopes, touches }) => scopes[0] ?? touches);
    const reach = reaches.some(Boolean) ? reaches.flatMap((paths) => paths ?? []) : undefined;
    return { units, needs: [], dependents: [], priority: 0, reach };
  });
  const jobOf = new Map(jobs.flatMap((job) => job.units.map(({ id }) => [id, job] as const)));
  for (const job of jobs) {
    const needed = new Set(job.units.flatMap(({ needs }) => needs.flatMap((id) => jobOf.get(id) ?? [])));
    job.needs = [...needed].filter((other) => keepLoops || other !== job);
    for (const need of job.needs) need.dependents.push(job);
  }
  return jobs;
}

/** Needs before their dependents. Jobs on or behind a cycle are left out. */
function sorted(jobs: Job[]): Job[] {
  const unmet = new Map(jobs.map((job) => [job, job.needs.length]));
  const order = jobs.filter(({ needs }) => needs.length === 0);
  for (const job of order) {
    for (const dependent of job.dependents) {
      unmet.set(dependent, (unmet.get(dependent) ?? 0) - 1);
      if (unmet.get(dependent) === 0) order.push(dependent);
    }
  }
  return order;
}

function cycleIn(jobs: Job[]): Job[] | undefined {
  const sound = new Set(sorted(jobs));
  const path = new Set<Job>();
  let job = jobs.find((candidate) => !sound.has(candidate));
  while (job && !path.has(job)) {
    path.add(job);
    job = job.needs.find((need) => !sound.has(need));
  }
  return job && [...[...path].slice([...path].indexOf(job)), job];
}
