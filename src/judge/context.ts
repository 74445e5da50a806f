import type { Inventory } from "../ecosystems/reports/inventory-file.ts";
import type { CheckResult, Inherited, JudgeEvent, JudgeState } from "../journal/judge-state.ts";
import type { Check, Snapshot, Verdict } from "../sdk/nouns.ts";
import type { Input } from "../sdk/protocol.ts";
import type { Protection } from "./protection/protection.ts";
import type { RunAllowance } from "./run-allowance.ts";
import type { Snapshots } from "./snapshots.ts";

/** One check on one snapshot. */
export interface CheckRequest {
  check: Check;
  snapshot: Snapshot;
  /** What tests are compared with, and the opponent under `against: best`. */
  best: Snapshot;
  /** Without the check's declared cache. */
  clean?: boolean;
  /** Runs the check again if it fails, so that a flaky test is not taken for a real failure. */
  confirm?: boolean;
  /** Reuses the latest result even if it is an error, so that the ratchet sees the same result as the workflow. */
  asJudged?: boolean;
  /**
   * Set where the snapshot is not the work but a version of it that pawl made, such as new tests on old code. That may
   * well hang, so it gets only as long as earlier runs suggest.
   */
  isTrial?: boolean;
  /** Set for the base of `pawl verify`. It may hang as a trial may, but it is real code, and gets at least `leastWait`. */
  asBase?: { leastWait: number };
  /** Goes on from a remembered first run, now that the result on `best` is known and may call for more. */
  isSecondLook?: boolean;
  /** Finds out what the project's code replaces while the check runs. */
  isWatched?: boolean;
  /** Has a watched run also find out how plain scripts end, and what hides their failures. */
  showsEndings?: boolean;
  /** Texts that take the place of some of a hidden check's files. They enter no snapshot, since agents can read those. */
  hiddenTexts?: [path: string, text: string][];
}

/** Runs a check once more on a snapshot, for its score alone. `reason` says why there is none. */
export type Sampler = (snapshot: Snapshot) => Promise<{ score?: number; reason: string; milliseconds: number }>;

/** The results of checks. Each check is run once on a tree, and its result is then remembered. */
export interface Results {
  of(request: CheckRequest): Promise<CheckResult>;
  /** Only if it has been run already. */
  recall(request: CheckRequest): CheckResult | undefined;
  /** Lets a task run a check on these snapshots as often as it needs. With `alone`, nothing else runs meanwhile. */
  sampling<Result>(
    check: Check,
    snapshots: Snapshot[],
    alone: boolean,
    task: (sample: Sampler) => Promise<Result>,
  ): Promise<Result>;
  /** The tests that a result names. It is empty if there are none. */
  inventory(result: CheckResult | undefined): Inventory;
  /** The paths in a hidden check's own folder, and one file of it. */
  hiddenPaths(check: Check): Promise<string[]>;
  hiddenFile(check: Check, name: string): Promise<Buffer | undefined>;
}

/** All that judging needs of a run. Real engines and the simulator each provide it, so every rule holds for them all. */
export interface JudgeContext {
  /** The step that is judging. */
  key: string;
  start: Snapshot;
  /** Where the work began. For a run that continues others, it is the start of the first of them. */
  originalStart: string;
  inherited?: Inherited;
  /** The commands of the checks that the workflow declared, whose files have been protected since the start. */
  declaredCommands: Pick<Set<string | undefined>, "has">;
  /** The checks that the ratchet uses until the workflow has run one. */
  standIns(): Check[];
  goal?: string;
  /** Set in the simulator, where a check's result does not come from running the files. */
  isScripted?: true;
  /** Set for a command such as `pawl check`, which does not spend runs on learning how noisy a score is. */
  isOutsideWorkflow?: boolean;
  /** Set for `pawl verify`. A person reads its result, so it asks less than a run that may merge by itself. */
  isVerifying?: true;
  /** Set where each check may be run only so many times. */
  allowance?: RunAllowance;
  snapshots: Snapshots;
  results: Results;
  state(): JudgeState;
  /** As it stands now, or as it would for a run that started from this commit. */
  protection(start?: string): Promise<Protection>;
  emit(event: JudgeEvent): void;
  find<Type extends JudgeEvent["type"]>(type: Type, key: string): Extract<JudgeEvent, { type: Type }> | undefined;
  /** The request behind a verdict. It is undefined for a verdict that this run did not give, or that was altered. */
  askedFor(verdict: Verdict): Input<"check"> | undefined;
  /** One step of the run at a time, for each name. */
  inTurn<Result>(name: string, task: () => Promise<Result>): Promise<Result>;
  /** Whether the run has reached its limit on time. Work that is done is still judged then, with fewer runs. */
  isOutOfTime(): boolean;
  warn(text: string): void;
}

/** What laps are compared with: the tests as they were last frozen. */
export async function frozenTests(context: JudgeContext): Promise<Snapshot> {
  const { frozen, frozenAt } = context.state();
  return frozen ?? (frozenAt ? context.snapshots.snapshot(frozenAt) : context.start);
}

export async function originalStartOf({ start, originalStart, snapshots }: JudgeContext): Promise<Snapshot> {
  return originalStart === start.commit ? start : snapshots.snapshot(originalStart);
}

export type VerifyingContext = JudgeContext & { allowance: RunAllowance };
