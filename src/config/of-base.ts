/** What `pawl verify` starts from. Every setting is the base's, so a change cannot choose how it is judged. */
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Repository } from "../git/repository.ts";
import type { RunSpec } from "../runs/spec.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { inProject } from "../workspace/confinement.ts";
import type { Flags } from "./flags.ts";
import { survey } from "./init/survey.ts";
import { specOf } from "./spec.ts";

/** `base` is a checkout of the base, and `cwd` the user's folder in their own `repository`. */
export async function specOfBase(
  repository: Repository,
  base: Repository,
  cwd: string,
  flags: Flags,
): Promise<RunSpec> {
  let folder = join(base.root, relative(repository.root, cwd));
  while (!existsSync(folder)) folder = dirname(folder);
  const spec = await nearestSpec(base, folder, repository.env, flags);
  const checks = spec.declared.checks.filter(({ run }) => run);
  if (checks.length === 0)
    throw new UsageError('the base\'s settings have no check that is a command. Give one, as in: --check "npm test"');
  const own = (path: string): string =>
    inProject(base, path) === undefined ? path : join(repository.root, relative(base.root, path));
  return {
    ...{ ...spec, repository, base, inputs: spec.inputs.map(own), file: spec.file && own(spec.file) },
    declared: { ...spec.declared, checks, roles: [], unitChecks: [] },
    // No session is run, so no agent and no login is looked for.
    settings: { ...spec.settings, agent: { command: "false" }, goal: undefined, scope: undefined },
  };
}

class NoTests extends UsageError {}

/** With no settings and no check, it is that of the nearest folder, upwards, in which tests are found. */
async function nearestSpec(base: Repository, cwd: string, env: NodeJS.ProcessEnv, flags: Flags): Promise<RunSpec> {
  try {
    return await specOf({
      ...{ cwd, env, flags, goalOptional: true },
      async findChecks(_, dir) {
        const { tests, setup, fault } = await survey(base, dir, flags.setup);
        if (tests) return { check: [tests], setup };
        const fix = 'Name the check, as in: --check "npm test"';
        if (fault) throw new UsageError(`${fault}. ${fix}`);
        throw new NoTests(`the base has no pawl.yaml, and pawl finds no tests in it. ${fix}`);
      },
    });
  } catch (error) {
    if (error instanceof NoTests && inProject(base, dirname(cwd)) !== undefined)
      return nearestSpec(base, dirname(cwd), env, flags);
    throw error;
  }
}
