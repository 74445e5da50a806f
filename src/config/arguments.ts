import { dirname, join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Arguments } from "../workflows/arguments.ts";
import { problemInPlan } from "../workflows/units/jobs.ts";
import { planned } from "../workflows/units/unit.ts";
import { inProject } from "../workspace/confinement.ts";
import { fanOut } from "./fan-out.ts";
import type { Configuration } from "./file.ts";
import type { Flags } from "./flags.ts";
import { countSpec, namedChecks } from "./units.ts";

export interface Place {
  repository: Repository;
  cwd: string;
  dir: string;
  file?: string;
}

/** The arguments of the built-in workflow: the file's, with the flags laid over them and tasks and `each` made into units. */
export async function argumentsOf(
  configuration: Configuration,
  flags: Flags,
  place: Place,
): Promise<{ args: Arguments; goal?: string; inputs: string[]; leftOut?: string[] }> {
  const { repository, cwd, dir, file } = place;
  const checks = flags.check?.length ? { checks: namedChecks(flags.check), done: undefined, abort: undefined } : {};
  const args: Arguments = { ...configuration.loop, ...checks, ...parallelOf(flags) };
  const source = flags.tasks ?? configuration.tasks;
  if (source === undefined && !configuration.units) return { args, inputs: [] };

  const folder = flags.tasks !== undefined ? cwd : file ? dirname(file) : join(repository.root, dir);
  const tasks =
    source === undefined
      ? undefined
      : await (await import("./tasks.ts")).tasksFrom(source, folder, repository, configuration.units ?? []);
  const units = await fanOut(tasks?.units ?? configuration.units ?? [], repository, dir);
  const flaw = problemInPlan(units.map(([id, unit]) => planned(id, unit)));
  if (flaw && tasks) throw new UsageError(`${source}  ${flaw.message}`);
  if (flaw) configuration.refuse?.([{ path: ["units", flaw.unit], message: flaw.message }]);
  return {
    args: {
      ...args,
      units: Object.fromEntries(units),
      order: units.map(([id]) => id),
      inOrder: tasks !== undefined,
      taskFile: tasks?.path && inProject(repository, tasks.path),
    },
    goal: tasks?.goal,
    leftOut: tasks?.leftOut,
    inputs: tasks?.path ? [tasks.path] : [],
  };
}

function parallelOf({ parallel }: Flags): { parallel?: number } {
  if (parallel === undefined) return {};
  const { data, error } = countSpec.safeParse(parallel);
  if (error) throw new UsageError(`--parallel ${error.issues[0]?.message} (found ${parallel})`);
  return { parallel: data };
}
