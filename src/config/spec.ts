import { randomInt } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { bundleWorkflow, loopBundle } from "../engine/bundle.ts";
import { Home } from "../engine/home.ts";
import { followMove } from "../engine/moved-project.ts";
import { StoredRun } from "../engine/stored-run.ts";
import { Repository } from "../git/repository.ts";
import { declarationOf } from "../runs/declaration.ts";
import { proofToGoOnWith } from "../runs/inheritance.ts";
import type { RunSpec } from "../runs/spec.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Role } from "../sdk/nouns.ts";
import type { Proof } from "../sdk/proof.ts";
import type { RunSettings } from "../sdk/settings.ts";
import { type Arguments, hasUnits } from "../workflows/arguments.ts";
import { inProject, userPath } from "../workspace/confinement.ts";
import { argumentsOf } from "./arguments.ts";
import { type Configuration, readConfiguration } from "./file.ts";
import { applyFlags, engineOf, type Flags, withoutUndefined } from "./flags.ts";
import { describeOtherJob } from "./other-job.ts";

export interface Invocation {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** pawl.yaml or a workflow file. Looked for when absent. */
  file?: string;
  flags: Flags;
  /** For commands that only judge or draw. */
  goalOptional?: boolean;
  /** Asked when there is a goal and no check. */
  findChecks?(repository: Repository, dir: string): Promise<{ check: string[]; setup?: string } | undefined>;
}

const YAML_FILES = ["pawl.yaml", "pawl.yml"];
const CODE_FILES = ["pawl.ts", "pawl.mts", "pawl.js", "pawl.mjs"];

export function isCode(file: string): boolean {
  return /\.[cm]?[jt]s$/.test(file);
}

/** Turns a file and flags into all that a run is started from. */
export async function specOf(invocation: Invocation): Promise<RunSpec> {
  const { env, flags } = invocation;
  const cwd = realpathSync(invocation.cwd);
  const given = invocation.file === undefined ? undefined : resolve(cwd, invocation.file);
  if (given !== undefined && !existsSync(given))
    throw new UsageError(`there is no file ${invocation.file}. To give a goal, use --goal.`);
  const repository = await repositoryFor(cwd, given, env);
  const source = flags.from === undefined ? undefined : sourceOf(flags.from);
  if (source) await followMove(new Home(env), repository);
  const earlier = source && earlierRun(source.from, repository, env);
  const found =
    given ??
    nearest(cwd, repository.root, flags.check?.length || flags.tasks ? YAML_FILES : [...YAML_FILES, ...CODE_FILES]);
  const file = found ?? (earlier?.args === undefined && !flags.check?.length ? earlier?.origin.file : undefined);

  const folder = file === undefined ? undefined : inProject(repository, realpathSync(dirname(file)));
  const dir =
    (folder ?? (file === undefined ? earlier?.origin.dir : undefined) ?? relative(repository.root, cwd)) || ".";
  const shown = file === undefined ? "the flags" : relative(cwd, file);
  const seed = randomInt(2 ** 32);
  const common = { repository, dir, file, seed, engine: engineOf(flags), judgesChanges: true as const, ...source };

  if (file !== undefined && isCode(file)) {
    if (flags.check?.length) throw new UsageError(`--check cannot go with ${shown}: a workflow names its own checks.`);
    if (flags.tasks ?? flags.parallel)
      throw new UsageError(`--tasks and --parallel cannot go with ${shown}: give them to units() or loop() there.`);
    const bundle = await bundleWorkflow(file);
    const { settings, ...declared } = await declarationOf(bundle, undefined, seed, shown);
    const texts = [...declared.roles.map(({ briefFile }) => briefFile), ...declared.checks.map(({ rubric }) => rubric)];
    const inputs = [
      ...bundle.inputs,
      ...texts.flatMap((path) => (path ? userPath({ root: repository.root, dir }, path, env) : [])),
    ];
    return { ...common, bundle, declared, inputs, settings: applyFlags(settings, flags) };
  }

  const inherited = {
    settings: earlier?.settings ?? {},
    loop: {
      checks: [],
      ...(earlier?.args as Arguments | undefined),
      unfinished: undefined,
      ...(flags.goal !== undefined && { feedback: undefined }),
    },
    inputs: [],
  };
  const configuration: Configuration = file === undefined ? inherited : readConfiguration(file, shown);
  const { goal, inputs, ...made } = await argumentsOf(configuration, flags, { repository, cwd, dir, file });
  const settings = applyFlags({ ...configuration.settings, goal: configuration.settings.goal ?? goal }, flags);
  const args = { ...made.args, proof: settings.proof };
  const where = file === undefined ? "write a pawl.yaml" : `add it to ${shown}`;
  if (!settings.goal?.trim() && !invocation.goalOptional && !args.units)
    throw new UsageError(`there is no goal. Give one, as in: pawl "fix the parser" --check "npm test", or ${where}.`);
  if (args.checks.length === 0 && !hasUnits(args)) {
    const own = await invocation.findChecks?.(repository, dir);
    if (own)
      return specOf({ ...invocation, flags: { ...flags, check: own.check, setup: settings.setup ?? own.setup } });
    throw new UsageError(
      `there is no check, so nothing could say when the goal is met. Give one, as in --check "npm test", or ${where}.`,
    );
  }
  const bundle = await loopBundle();
  const { settings: _, ...declared } = await declarationOf(bundle, args, seed, shown);
  return {
    ...common,
    bundle,
    args,
    leftOut: made.leftOut,
    ofAnotherGoal:
      file !== undefined && given === undefined && !source ? describeOtherJob(configuration, flags, shown) : undefined,
    declared,
    settings,
    usualProof: settings.goal === earlier?.settings.goal && !hasUnits(args) ? earlier?.proofToGoOnWith : undefined,
    inputs: [...(file ? [file] : []), ...configuration.inputs, ...inputs],
  };
}

/** What `pawl resume --reload` takes from the file. A new goal or new checks need a new run. */
export async function reloaded({ started, name }: StoredRun): Promise<(settings: RunSettings) => RunSettings> {
  const { root, dir } = started.origin;
  const file = started.origin.file ?? nearest(join(root, dir), root, YAML_FILES);
  if (!file)
    throw new UsageError(
      `${name} was started from flags, so there is no file to reload. Give new settings as flags, or write a pawl.yaml.`,
    );
  const { settings: fresh, roles } = isCode(file)
    ? await declarationOf(await bundleWorkflow(file), undefined, started.seed, file)
    : rolesAndSettings(readConfiguration(file, file));
  const roleLimits = Object.fromEntries(roles.map((role) => [role.name, role.limits ?? {}]));
  const { limits, prices, agent, mcp, sandbox, protect, scope, setup, services, reflect, curator, notify } = fresh;
  // What the file does not set stays as it is, since a flag may have set it.
  return (settings) => ({
    ...settings,
    ...withoutUndefined({
      prices,
      agent,
      mcp,
      sandbox,
      protect,
      scope,
      setup,
      services,
      reflect,
      curator,
      notify,
      roleLimits,
    }),
    limits: { ...settings.limits, ...withoutUndefined(limits ?? {}) },
  });
}

function rolesAndSettings({ settings, loop }: Configuration): { settings: RunSettings; roles: Role[] } {
  const { cycle = [], onStall = [], split, learn } = loop;
  const helpers = Object.entries({ splitter: split, learner: learn, tester: loop.tester, reviewer: loop.reviewer });
  const given = helpers.flatMap(([name, role]) => (typeof role === "object" ? { name, ...role } : []));
  return { settings, roles: [given, cycle, onStall].flat() };
}

/** The repository that pawl was started in, or failing that the one that holds the file. */
export async function repositoryFor(
  cwd: string,
  file: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Repository> {
  const here = await Repository.find(cwd, env);
  if (!("problem" in here)) return here;
  const there = file === undefined ? here : await Repository.find(dirname(file), env);
  if ("problem" in there) throw UsageError.of(here);
  return there;
}

/** `RUN`, or `RUN@3` for how it stood after lap 3. */
function sourceOf(given: string): { from: string; fromLap?: number } {
  const [, from, lap] = given.match(/^(?:pawl\/)?([^@]+)(?:@(\d+))?$/) ?? [];
  if (!from) throw new UsageError(`--from takes a run, or a run and a lap such as calm-otter@3 (found ${given})`);
  return { from, fromLap: lap === undefined ? undefined : Number(lap) };
}

function earlierRun(
  name: string,
  repository: Repository,
  env: NodeJS.ProcessEnv,
): StoredRun["started"] & { proofToGoOnWith?: Proof } {
  const run = new StoredRun(new Home(env), name);
  const [{ settings }, proof] = [run.ledger(), proofToGoOnWith(run)];
  run.close();
  if (run.started.origin.commonDir !== repository.commonDir)
    throw new UsageError(`${name} is a run of ${run.started.origin.root}. Go there to go on from it.`);
  return { ...run.started, settings, proofToGoOnWith: proof };
}

/** The file that a bare `pawl run` would use. */
export function configurationNear(cwd: string, root: string): string | undefined {
  return nearest(realpathSync(cwd), root, [...YAML_FILES, ...CODE_FILES]);
}

function nearest(folder: string, root: string, names: string[]): string | undefined {
  const found = names.map((name) => join(folder, name)).find((path) => existsSync(path));
  return found ?? (folder === root || folder === dirname(folder) ? undefined : nearest(dirname(folder), root, names));
}
