import { readdirSync } from "node:fs";
import { testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { Inventory } from "../../ecosystems/reports/inventory-file.ts";
import type { UnstableName } from "../../ecosystems/reports/tests.ts";
import { digest } from "../../git/digest.ts";
import { readInside } from "../../git/files.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { CheckRequest, Results, Sampler } from "../context.ts";
import type { RunAllowance } from "../run-allowance.ts";
import { median } from "../scores/statistics.ts";
import { LARGEST_SOURCE, type Snapshots, textOf } from "../snapshots.ts";
import { type CheckPlace, runCheck, scored } from "./command.ts";
import { runUntilSure } from "./reruns.ts";
import { samplerOf } from "./sampler.ts";

const MOST_FILES_READ = 30;

/** What a real run provides so that its checks can be run and their results stored. */
export interface Runner extends CheckPlace {
  snapshots: Snapshots;
  byRubric(request: CheckRequest): Promise<CheckResult>;
  /** Lets a command in once the run has room for it, or with `alone` once nothing else is running. */
  admit<Result>(alone: boolean, task: () => Promise<Result>): Promise<Result>;
  /** One at a time for each key. */
  inTurn<Result>(key: string, check: Check, task: () => Promise<Result>): Promise<Result>;
  remembered(key: string): CheckResult | undefined;
  remember(key: string, check: Check, result: CheckResult): Promise<void>;
}

export function ran({ tests }: Pick<CheckResult, "tests"> = {}): number {
  return tests ? tests.passed + tests.failed : 0;
}

/** Results that come from running checks in clean copies. */
export class RealResults implements Results {
  readonly #runner: Runner;
  readonly #allowance?: RunAllowance;

  constructor(runner: Runner, allowance?: RunAllowance) {
    this.#runner = runner;
    this.#allowance = allowance;
  }

  of(request: CheckRequest): Promise<CheckResult> {
    const [runner, { check }] = [this.#runner, request];
    const key = this.#keyOf(request, request.clean ?? false);
    return runner.inTurn(key, check, async () => {
      const known = this.recall(request);
      // Tests may fail twice by chance, so work that is offered again is given a fresh run.
      const isOfferedAgain = known?.brokenAt !== undefined && known.brokenAt !== request.snapshot.commit;
      const stands = request.asJudged || !isOfferedAgain || request.snapshot.tree === request.best.tree;
      if (known && stands && !request.isSecondLook) return known;
      const result = await (check.rubric
        ? repeated(check, () => runner.byRubric(request))
        : runner.admit(check.exclusive ?? false, () => this.#run(request, known)));
      await runner.remember(key, check, result);
      return result;
    });
  }

  /** A result from a run without the cache can stand in for one with it, but not the other way round. */
  recall(request: CheckRequest): CheckResult | undefined {
    const find = (clean: boolean): CheckResult | undefined => this.#runner.remembered(this.#keyOf(request, clean));
    const result = find(true) ?? (request.clean ? undefined : find(false));
    const ranNothing = result?.exitCode === 0 && result.tests !== undefined && ran(result) === 0;
    const needsLonger = result?.gaveUp && !request.isTrial;
    return request.asJudged || (result?.status !== "error" && !ranNothing && !needsLonger) ? result : undefined;
  }

  sampling<Result>(
    check: Check,
    snapshots: Snapshot[],
    alone: boolean,
    task: (sample: Sampler) => Promise<Result>,
  ): Promise<Result> {
    return this.#runner.admit(alone, async () => task(await samplerOf(this.#runner, check, snapshots)));
  }

  inventory(result: CheckResult | undefined, more: UnstableName[] = []): Inventory {
    if (!result?.inventory) return [];
    const unstable = [...(this.#runner.state().unstable ?? []), ...(result.unstable ?? []), ...more];
    const path = this.#runner.path(result.inventory);
    return unstable.length > 0 ? { path, unstable } : path;
  }

  async hiddenPaths({ hidden }: Check): Promise<string[]> {
    const folder = hidden === undefined ? undefined : await this.#runner.pinHidden(hidden);
    return typeof folder === "string" ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  }

  async hiddenFile({ hidden }: Check, name: string): Promise<Buffer | undefined> {
    const folder = hidden === undefined ? undefined : await this.#runner.pinHidden(hidden);
    return typeof folder === "string" ? readInside(folder, name, LARGEST_SOURCE) : undefined;
  }

  /** Results are remembered by tree, check and opponent, and by the settings and included files that shape the sandbox. */
  #keyOf({ check, snapshot, best, hiddenTexts = [], isWatched, showsEndings }: CheckRequest, clean: boolean): string {
    const { settings, includedVersion } = this.#runner.state();
    const { setup, build, services, sandbox } = settings;
    return digest([
      snapshot.tree,
      // Many units may have the same check under their own names.
      { ...check, name: undefined, after: undefined, known: undefined },
      check.against && best.tree,
      clean || !check.cache,
      setup,
      build,
      services,
      sandbox,
      // Without it, the key is the one that an earlier release stored.
      ...(includedVersion ? [includedVersion] : []),
      ...hiddenTexts,
      ...(isWatched ? ["watched"] : []),
      ...(showsEndings ? ["endings"] : []),
    ]);
  }

  #run(request: CheckRequest, known: CheckResult | undefined): Promise<CheckResult> {
    return runUntilSure({
      request,
      ...(request.isSecondLook ? { first: known } : { earlier: known }),
      run: (asked) => {
        this.#allowance?.take(asked.check);
        return repeated(asked.check, () => runCheck(this.#runner, asked));
      },
      mayRunAgain: () => this.#allowance?.hasRoom(request.check) ?? true,
      inventory: (result, more) => this.inventory(result, more),
      replacedText: () => replacedText(this.#runner.snapshots, request),
      best: this.recall({ ...request, snapshot: request.best, clean: false }),
      flaky: this.#runner.state().flaky ?? [],
    });
  }
}

async function replacedText(snapshots: Snapshots, { best, snapshot }: CheckRequest): Promise<string> {
  const changes = (await snapshots.changes(best.commit, snapshot.commit)).filter(({ path }) => testSyntaxOf(path));
  const texts: string[] = [];
  for (const { before } of changes.slice(0, MOST_FILES_READ)) texts.push(await textOf(snapshots, before));
  return texts.join("\n");
}

/** Every repeat has to give a result; the median score counts. */
async function repeated(check: Check, run: () => Promise<CheckResult>): Promise<CheckResult> {
  const results: CheckResult[] = [];
  while (results.length < (check.repeat ?? 1)) {
    const result = await run();
    if (result.score === undefined && result.status !== "pass") return result;
    results.push(result);
  }
  const scores = results.flatMap(({ score }) => score ?? []);
  const sorted = results.toSorted((a, b) => (a.score ?? 0) - (b.score ?? 0));
  const middle = sorted[Math.floor(results.length / 2)] as CheckResult;
  if (scores.length < 2) return middle;
  const statesItsOwn = check.report === "verdict" || (check.rubric !== undefined && check.target === undefined);
  return { ...middle, ...(statesItsOwn ? { score: median(scores) } : scored(check, median(scores))) };
}
