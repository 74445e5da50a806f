import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Repository } from "../git/repository.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { readTasks } from "../tasks/formats.ts";
import { readIssues } from "../tasks/github.ts";
import { type Task, type TaskList, Unclear } from "../tasks/task.ts";
import { needsNoTest } from "../tasks/title.ts";
import type { Unit } from "../workflows/units/unit.ts";
import { withoutUndefined } from "./flags.ts";
import { type GivenUnit, replaceNeeds } from "./units.ts";
import { readBytes } from "./yaml.ts";

export interface Tasks {
  goal: string;
  units: [string, GivenUnit][];
  /** The file, unless the tasks are GitHub's. */
  path?: string;
}

/** `source` is a file relative to `folder`, or `github:LABEL`. `extra` adds to the tasks of the same id. */
export async function tasksFrom(
  source: string,
  folder: string,
  repository: Repository,
  extra: [string, GivenUnit][],
): Promise<Tasks> {
  const label = source.match(/^github:(.+)/)?.[1];
  const path = label === undefined ? resolve(folder, source) : undefined;
  const { title, tasks } = path === undefined ? await fromGitHub(label ?? "", repository) : fromFile(path, source);

  const finished = new Set(tasks.filter(({ done }) => done).map(({ id }) => id));
  const more = new Map(extra.filter(([id]) => !finished.has(id)));
  const units = tasks
    .filter(({ done }) => !done)
    .map((task): [string, GivenUnit] => {
      const given = withoutUndefined(more.get(task.id) ?? {});
      more.delete(task.id);
      return [task.id, { ...unitOf(task), ...given }];
    });
  const unlessFinished = (need: string): string[] => (finished.has(need) ? [] : [need]);
  const where = path === undefined ? "" : `Finish the tasks in ${relative(repository.root, path)}`;
  return {
    goal: [where, title].filter(Boolean).join(": "),
    units: [...units, ...more].map(([id, unit]) => [id, replaceNeeds(unit, unlessFinished)]),
    path: path && realpathSync(path),
  };
}

function fromFile(path: string, shown: string): TaskList {
  const read = readTasks(readBytes(path, shown), path);
  if (!("problem" in read)) return read;
  const place = read.line ? `${shown}:${read.line}:1` : shown;
  throw new UsageError(`${place}  ${read.problem}.`, { located: Boolean(read.line) });
}

function fromGitHub(label: string, { root, env }: Repository): Promise<TaskList> {
  return readIssues(label, root, env).catch((error: unknown) => {
    throw error instanceof Unclear ? new UsageError(`${error.message}.`) : error;
  });
}

function unitOf({ title, body, needs, touches, red, group }: Task): Omit<Unit, "checks"> {
  const usualProof = !red && needsNoTest(title) ? "none" : "tests";
  return { goal: [title, body].filter(Boolean).join("\n\n"), needs, touches, red, group, usualProof };
}
