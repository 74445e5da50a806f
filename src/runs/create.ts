import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { providerProblem } from "../agents/installed.ts";
import { pullRequestProblem } from "../delivery/pull-request.ts";
import { Merger } from "../delivery/whole-merge.ts";
import { Home } from "../engine/home.ts";
import { holdReserve } from "../engine/local/reserve.ts";
import { followMove } from "../engine/moved-project.ts";
import { stepOutsideWorkflow } from "../engine/outside-workflow.ts";
import { StoredRun, withRun } from "../engine/stored-run.ts";
import { agentsOf, resolveSettings, sandboxFor } from "../engine/terms.ts";
import { digest } from "../git/digest.ts";
import { remove } from "../git/files.ts";
import { gitProblem } from "../git/repository.ts";
import { SharedHistory } from "../git/shared-history.ts";
import { outermost } from "../git/sparse.ts";
import { Store } from "../git/store.ts";
import { copyTags } from "../git/tags.ts";
import { Transfer } from "../git/transfer.ts";
import type { Event, Started } from "../journal/events.ts";
import { Journal } from "../journal/journal.ts";
import { fileNamesIn } from "../judge/protection/goal-files.ts";
import { protectionOf } from "../judge/protection/of-run.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { everyCheck } from "../sdk/protocol.ts";
import type { Agent, RunSettings } from "../sdk/settings.ts";
import { quoted } from "../sdk/words.ts";
import { foldersOf } from "../sessions/agents.ts";
import { inProject, userPath } from "../workspace/confinement.ts";
import { exposedInProject } from "../workspace/hidden.ts";
import { type Places, RunContext } from "../workspace/run-context.ts";
import { copyIncluded, findIncluded, NONE_INCLUDED } from "./included-files.ts";
import { askAboutFailures, refuseUnsafeKnown } from "./known-failures.ts";
import { type Beginning, goOnFrom, startOver } from "./lineage.ts";
import type { RunSpec } from "./spec.ts";
import { unmergedRunAt } from "./unmerged-start.ts";
import { refuseUnseenCode, withheldFrom } from "./unstaged-secrets.ts";

export interface CreateOptions {
  env: NodeJS.ProcessEnv;
  /** No branch, and not listed among the project's runs. Its maker removes it. */
  scratch?: boolean;
  /** Asks whether a file that both the goal and a check name is the check. Without it, that is a usage error. */
  isCheck?: (path: string) => Promise<boolean>;
  /** Asks whether the tests that fail at the start are the goal. Without it, they are taken to be. */
  failures?: {
    signal: AbortSignal;
    onRunning(command: string): void;
    areTheGoal(names: string[], count: number): Promise<boolean>;
  };
}

/** Makes a run that is ready to be driven, or throws and leaves nothing behind. */
export async function createRun(
  spec: RunSpec,
  options: CreateOptions,
): Promise<{ run: StoredRun; runContext: RunContext }> {
  const { repository, dir, declared, bundle } = spec;
  const { env } = options;
  const engine = options.scratch ? undefined : spec.engine;
  const place = { root: repository.root, dir };
  const hidden = everyCheck(declared).flatMap((check) => (check.hidden ? [userPath(place, check.hidden, env)] : []));
  const [problem] = (
    await Promise.all([gitProblem(env), ...hidden.map((folder) => exposedInProject(repository, folder))])
  ).filter(Boolean);
  if (problem) throw UsageError.of(problem);
  const settings = resolveSettings(spec.settings, declared, env, engine);
  // On Temporal, the workers' own settings choose the provider.
  if (!options.scratch && !engine) refuseProviders(agentsOf(declared, settings), env, foldersOf(place));
  const sandbox = await sandboxFor(spec.settings, place, env, engine);

  const home = new Home(env).create();
  await followMove(home, repository);
  // If a merge was interrupted, the files on disk may be half merged.
  const merger = await Merger.of(repository, home.places("", repository.commonDir).project);
  if (await merger.wasInterrupted())
    throw new UsageError("a merge here was interrupted, and has not finished. Run it again: pawl merge");
  const branches = await repository.git.text(["for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/pawl"]);
  const name = home.claim(new Set(branches.split("\n")));
  const places = home.places(name, repository.commonDir);
  try {
    const beginning = await begin(spec, home, places, hidden);
    const branch = options.scratch ? undefined : `pawl/${name}`;
    const unpublishable =
      branch &&
      spec.settings.deliver === "pr" &&
      (await pullRequestProblem(repository, beginning.origin.base.delivered, beginning.origin.branch));
    if (unpublishable) throw UsageError.of(unpublishable);
    const { args, seed, from, fromLap, rebuilds, usualProof, judgesChanges, issue } = spec;
    const started: Started = {
      type: "started",
      run: name,
      branch,
      ...beginning,
      settings,
      declared,
      bundle: digest(bundle.code),
      args,
      seed,
      from,
      fromLap,
      rebuilds,
      engine,
      usualProof,
      judgesChanges,
      issue,
    };
    writeFileSync(join(places.run, "bundle.js"), bundle.code, { flush: true });
    if (bundle.map) writeFileSync(join(places.run, "bundle.js.map"), bundle.map);

    const runContext = new RunContext(started, settings, places, env, sandbox);
    await pin(runContext);
    started.settings = await disambiguate(runContext, options);
    await refuseUnsafeKnown(runContext);
    // On Temporal, checks run only on the workers.
    const judged = options.failures && !engine ? await settleFailures(runContext, options.failures) : [];
    if (engine) await (await import("../engine/temporal/client/launch.ts")).uploadNewRun(runContext);
    else if (branch) holdReserve(places.run);
    const unmoved = branch && (await runContext.delivery.moveBranch(branch, started.delivered, ""));
    if (unmoved) throw UsageError.of(unmoved);
    const journal = Journal.create(places.run, started);
    journal.append(judged);
    journal.close();
    if (branch) home.enrol(name, repository.commonDir);
    return { run: new StoredRun(home, name), runContext };
  } catch (error) {
    remove(places.run);
    throw error;
  }
}

function refuseProviders(agents: Agent[], env: NodeJS.ProcessEnv, project: string[]): void {
  const problem = agents.map((agent) => providerProblem(agent, { env, project })).find(Boolean);
  if (problem) throw UsageError.of(problem);
}

/** Returns what the checks gave, so that the run need not run them again. */
async function settleFailures(
  runContext: RunContext,
  { signal, onRunning, areTheGoal }: NonNullable<CreateOptions["failures"]>,
): Promise<Event[]> {
  const events: Event[] = [];
  const onEvent = (event: Event): void => {
    if (event.type === "began") onRunning(event.command);
    else events.push(event);
  };
  const step = stepOutsideWorkflow(runContext, signal, { onEvent });
  Object.assign(runContext.started, await askAboutFailures(step, areTheGoal));
  return events;
}

/** Fills the store with the start: the files on disk, or an earlier run's best. */
async function begin(spec: RunSpec, home: Home, places: Places, hidden: string[]): Promise<Beginning> {
  const runDir = places.run;
  const { repository, dir, file } = spec;
  const { root, commonDir, env } = repository;
  const identity = await repository.identity();
  const store = new Store(join(runDir, "store.git"), identity, env);
  const own = spec.inputs.flatMap((path) => inProject(repository, path) ?? []);
  const withheld = await withheldFrom(spec, home);
  const { included, secretFiles } = spec.rebuilds
    ? NONE_INCLUDED
    : await findIncluded(repository, hidden, { trusted: spec.base?.root, withheld });
  await refuseUnseenCode(spec, secretFiles, withheld);
  copyIncluded(root, included, runDir);
  const common = {
    root,
    commonDir,
    trusted: spec.base?.root,
    dir,
    identity,
    included,
    secretFiles,
    own,
    file,
    branch: await repository.branch(),
  };

  let beginning: Beginning;
  const source = spec.rebuilds?.run ?? spec.from;
  if (source) {
    beginning = await withRun(home, source, (earlier) =>
      spec.rebuilds ? startOver(earlier, spec, store, runDir) : goOnFrom(earlier, spec, common, store, runDir),
    );
  } else {
    const checkout = spec.base ?? repository;
    const capture = await checkout.capture(identity, withheld).catch((error: Error) => {
      throw new UsageError(`git cannot read the files in ${root}: ${error.message}`);
    });
    await store.create(repository, capture.commit.length);
    await store.fill(commonDir, capture.commit, new SharedHistory(places.project), capture.head);
    await copyTags(repository, store);
    const start = await store.import(capture);
    const absent = [...outermost(capture.leftOut, [...capture.files, ...capture.withheld]), ...withheld];
    const leftOut = absent.length > 0 ? absent : undefined;
    const { converts, submodules, commit: delivered } = capture;
    const unmergedRun = spec.base ? undefined : await unmergedRunAt(repository);
    beginning = {
      origin: { ...common, base: { delivered, commit: start.commit }, unmergedRun, converts, submodules, leftOut },
      start,
      delivered,
    };
  }
  if (dir !== "." && !(await store.git.maybe(["rev-parse", "--verify", `${beginning.start.commit}:${dir}`]))) {
    throw new UsageError(
      `${join(root, dir)} holds no file that git would commit, so commands cannot run there. Start from the project's own folder.`,
    );
  }
  const { converts, base } = beginning.origin;
  const delivery = new Transfer(store, repository, converts);
  delivery.markSent(base.commit, base.delivered);
  delivery.markSent(beginning.start.commit, beginning.delivered);
  return beginning;
}

/** Copies briefs, rubrics, skills and hidden folders, so that the run goes by them as they stand now. */
async function pin(runContext: RunContext): Promise<void> {
  const [{ roles }, checks] = [runContext.started.declared, everyCheck(runContext.started.declared)];
  const texts = [...roles.map(({ briefFile }) => briefFile), ...checks.map(({ rubric }) => rubric)];
  const pinned = [
    ...texts.map((path) => path && runContext.pinText(path)),
    ...roles.flatMap(({ skills = [] }) => skills.map((name) => runContext.pinSkill(name))),
    ...(await Promise.all(checks.map(({ hidden }) => hidden && runContext.pinHidden(hidden)))),
  ];
  const problem = pinned.find((result) => typeof result === "object" && "problem" in result);
  if (problem) throw UsageError.of(problem);
}

/** A file that a check names is protected. If the goal names it too, it may be the artefact, and only the user knows. */
async function disambiguate(runContext: RunContext, { isCheck }: CreateOptions): Promise<RunSettings> {
  const { settings, declared, origin, issue } = runContext.started;
  // Anybody may have written an issue, so a file that it names stays protected.
  if (issue) return settings;
  const protection = await protectionOf(runContext, { settings, checks: [] });
  const named = await Promise.all(
    declared.checks.map(async ({ run }) => (run ? (await protection.filesOf(run)).onlyByName : [])),
  );
  const words = fileNamesIn(settings.goal);
  const protect = [...(settings.protect ?? [])];
  for (const path of new Set(named.flat().filter((file) => words.has(basename(file))))) {
    const pattern = inProject({ root: join(origin.root, origin.dir) }, join(origin.root, path)) ?? path;
    if (!isCheck) {
      throw new UsageError(
        `both the goal and a check name ${pattern}, so pawl cannot tell whether the agent may edit it.\n` +
          `  If it is the check:            --protect ${quoted(pattern)}\n  If it is the thing to improve: --unprotect ${quoted(pattern)}`,
      );
    }
    protect.push((await isCheck(pattern)) ? pattern : `!${pattern}`);
  }
  return { ...settings, protect };
}
