/** The files that hold a check's tests, and runs of the check with some of them changed. */
import { isTest, testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { CheckResult, Replacement } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import type { ComparedCheck } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { LARGEST_SOURCE, withTexts } from "../snapshots.ts";

/** Files' new texts, by path. */
export type Texts = Map<string, string>;

/** `view` is the candidate with the tests that had to fail. */
export interface Subversion {
  reason: string;
  view: Snapshot;
}

/** Those of a hidden check are in its own folder, and those of any other are in the candidate. */
export class TestFiles {
  /** What has been replaced in the runs with the candidate's code so far. */
  readonly replaced: Replacement[] = [];
  /** It is cleared where the watch may be what keeps the tests from running. */
  isWatched = true;
  /** Whether a run with the candidate's code has been watched. */
  wasWatched = false;
  readonly #context: JudgeContext;
  readonly #compared: ComparedCheck;

  constructor(context: JudgeContext, compared: ComparedCheck) {
    this.#context = context;
    this.#compared = compared;
  }

  /** The files of tests and of their helpers, with these `others`, in the languages that pawl can write. */
  async paths(others = new Set<string>()): Promise<string[]> {
    const { check, candidate } = this.#compared;
    if (check.hidden) return (await this.#context.results.hiddenPaths(check)).filter(testSyntaxOf);
    const all = await this.#context.snapshots.files(candidate.commit);
    return all.filter((path) => (isTest(path) || others.has(path)) && testSyntaxOf(path));
  }

  async read(path: string): Promise<string> {
    const [{ results, snapshots }, { check, candidate }] = [this.#context, this.#compared];
    const bytes = check.hidden
      ? results.hiddenFile(check, path)
      : snapshots.read(candidate.commit, path, LARGEST_SOURCE);
    return `${(await bytes) ?? ""}`;
  }

  async viewWith(on: Snapshot, texts: Texts): Promise<Snapshot> {
    return this.#compared.check.hidden ? on : withTexts(this.#context.snapshots, on, texts);
  }

  async resultWith(on: Snapshot, texts: Texts): Promise<CheckResult> {
    const [check, snapshot] = [{ ...this.#compared.check, repeat: undefined }, await this.viewWith(on, texts)];
    const hiddenTexts = check.hidden ? [...texts] : [];
    // With itself as the best, its failures are not run again to see whether they are flaky.
    const request = { check, snapshot, best: snapshot, hiddenTexts, isWatched: this.isWatched, isTrial: true };
    const result = await this.#context.results.of(request);
    if (on === this.#compared.candidate && result.replaced) this.noteWatched(result.replaced);
    return result;
  }

  noteWatched(replaced: Replacement[]): void {
    this.replaced.push(...replaced);
    this.wasWatched = true;
  }

  /** A score may miss its target by chance, which is no failure of a test. */
  isPass({ status, exitCode }: CheckResult): boolean {
    return this.#compared.check.score ? exitCode === 0 : status === "pass";
  }

  async passWith(on: Snapshot, texts: Texts): Promise<boolean> {
    return this.isPass(await this.resultWith(on, texts));
  }
}
