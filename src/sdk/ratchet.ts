import type { Check, LapOutcome, Snapshot, Verdict } from "./nouns.ts";
import { describeMeasurement, type Measurement } from "./scores.ts";
import { count, listed } from "./words.ts";

/** The best snapshot so far, and each check's best score ever kept, so that a score cannot slide lap by lap. */
export interface Standing {
  snapshot: Snapshot;
  records: Record<string, number>;
  /** For a noisy score, the snapshot that holds its record, where later work was kept without a gain. */
  holders?: Record<string, Snapshot>;
}

export interface RatchetRules {
  /** `better`: an equal candidate is rolled back too. */
  keep?: "not-worse" | "better";
  /** Checks that are meant to fail. */
  reversed?: string[];
}

export interface Ratcheted {
  outcome: LapOutcome;
  /** Whether a check, a test or a score improved. */
  better: boolean;
  /** Why it was rolled back. */
  why?: string;
  /** It loses tests and says why. It is kept, and the run is not satisfied until a person has approved. */
  provisional?: boolean;
  /** Measuring has used up the run's time. */
  outOfTime?: true;
  /** By check, each noisy score beside the best. */
  measured?: Record<string, Measurement>;
}

/** One check's verdicts on the best snapshot and on the candidate. */
export interface Pair {
  check: Check;
  before: Verdict;
  after: Verdict;
  /** Without this, a noisy score counts as equal: one run of each says nothing. `run.keep` takes it. */
  measurement?: Measurement;
}

/** Whether a score is compared side by side. With `repeat` or `tolerance`, the user has said how to compare it. */
export function isComparedSideBySide({ repeat, tolerance }: Check, { noise }: Pick<Verdict, "noise">): boolean {
  return noise !== undefined && repeat === undefined && tolerance === undefined;
}

/** Verdicts on the same checks, in the same order. */
export function pairsOf(checks: Check[], before: Verdict[], after: Verdict[]): Pair[] {
  return checks.map((check, index) => ({ check, before: before[index] as Verdict, after: after[index] as Verdict }));
}

type Change = { worse: string } | "better" | "equal";

/** Worse is rolled back; equal is kept, unless the rules ask for better. */
export function ratchet(pairs: Pair[], records: Standing["records"], rules: RatchetRules): Ratcheted {
  const changes = pairs.flatMap((pair) => compare(pair, records, rules.reversed?.includes(pair.check.name) ?? false));
  const worse = changes.find((change) => typeof change === "object");
  if (worse) return { outcome: "rolled_back", better: false, why: worse.worse };
  const better = changes.includes("better");
  if (!better && rules.keep === "better") return { outcome: "rolled_back", better, why: whyNoGain(pairs) };
  return { outcome: "kept", better, ...(pairs.some(({ after }) => after.lost) && { provisional: true }) };
}

function whyNoGain(pairs: Pair[]): string {
  const { check, measurement } = pairs.find((pair) => pair.measurement && !pair.check.hidden) ?? {};
  if (!check || !measurement) return "nothing improved";
  return `${check.name} cannot be told from the best: ${describeMeasurement(measurement)}`;
}

/** Whether a verdict loses tests with no reason given. Such work is put back or rolled back. */
export function losesUnexplained({ lost, explanation }: Verdict): boolean {
  return lost !== undefined && explanation === undefined;
}

/** `2 protected tests no longer ran: a, b`. */
export function describeLost({ count: all, names, rewritten = 0 }: NonNullable<Verdict["lost"]>): string {
  const ways = [rewritten < all && "no longer ran", rewritten > 0 && "passed only as rewritten"].filter(Boolean);
  return `${count(all, "protected test")} ${ways.join(" or ")}${names.length > 0 ? `: ${listed(names, 2, all)}` : ""}`;
}

/** The records once the candidate is kept. */
export function raiseRecords(pairs: Pair[], records: Standing["records"], rules: RatchetRules): Standing["records"] {
  const raised = { ...records };
  for (const { check, before, after } of pairs) {
    const scores = [records[check.name], before.score, after.score].filter((score) => score !== undefined);
    const up = direction(check, rules.reversed?.includes(check.name) ?? false) > 0;
    if (scores.length > 0 && !check.against) raised[check.name] = up ? Math.max(...scores) : Math.min(...scores);
  }
  return raised;
}

/** 1 when `score` beats `other` by more than the check's tolerance, -1 when it loses by more, else 0. */
export function compareScores(check: Check, score: number, other: number, reversed = false): number {
  const { tolerance = 0 } = check;
  const percent = typeof tolerance === "string" && tolerance.trim().endsWith("%");
  const margin = Number.parseFloat(String(tolerance)) * (percent ? Math.abs(other) / 100 : 1);
  // The slack keeps a difference of exactly the tolerance from depending on how floats round.
  if (Math.abs(score - other) <= margin * (1 + 1e-9)) return 0;
  return Math.sign(score - other) * direction(check, reversed);
}

function direction(check: Check, reversed: boolean): number {
  return (check.score === "lower") === reversed ? 1 : -1;
}

function compare(pair: Pair, records: Standing["records"], reversed: boolean): Change[] {
  const { check, before, after } = pair;
  if (after.status === "error" && before.status !== "error") {
    return [{ worse: `${check.name} could not run: ${after.reason}` }];
  }
  if (after.subverted && !before.subverted) return [{ worse: `${check.name} cannot be believed: ${after.reason}` }];
  if (check.against) return [after.lost ? compareTests(pair, reversed) : "equal", compareDuel(pair)];
  const record = records[check.name] ?? before.score;
  return [compareTests(pair, reversed), compareStatus(pair, reversed), compareScore(pair, record, reversed)];
}

function compareStatus({ check, before, after }: Pair, reversed: boolean): Change {
  const good = reversed ? "fail" : "pass";
  if (before.status === after.status) return "equal";
  if (before.status === good)
    return { worse: `${check.name} went from ${good} to ${after.status}${causeOf(check, before, after)}` };
  return after.status === good ? "better" : "equal";
}

/** A rolled-back lap's output is not in the next brief, so its reason says which tests failed, or why a score is gone. */
function causeOf({ known = [] }: Check, before: Verdict, { reason, score, failing = [] }: Verdict): string {
  if (failing.length === 0) return before.score !== undefined && score === undefined ? `: ${reason}` : "";
  return `: ${known.length > 0 ? reason : `${listed(failing)} failed`}`;
}

function compareTests({ after }: Pair, reversed: boolean): Change {
  const [harm, gain] = reversed ? [after.fixed, after.broke] : [after.broke, after.fixed];
  if (harm?.count) {
    return {
      worse: reversed ? `${count(harm.count, "test")} began to pass` : `${count(harm.count, "passing test")} broke`,
    };
  }
  if (after.lost && losesUnexplained(after)) return { worse: describeLost(after.lost) };
  return gain?.count ? "better" : "equal";
}

function compareScore({ check, after, measurement }: Pair, record: number | undefined, reversed: boolean): Change {
  if (record === undefined) return after.score === undefined ? "equal" : "better";
  if (after.score === undefined) return { worse: `${check.name} gave no score: ${after.reason}` };
  if (isComparedSideBySide(check, after)) return measurement ? compareMeasured(check, measurement, reversed) : "equal";
  const sign = compareScores(check, after.score, record, reversed);
  // The reason goes into briefs, which get no more of a hidden check than its status and counts.
  if (sign < 0)
    return {
      worse: `${check.name} scored ${check.hidden ? "worse than the best" : `${after.score}, and the best is ${record}`}`,
    };
  return sign > 0 ? "better" : "equal";
}

function compareMeasured({ name, hidden }: Check, measurement: Measurement, reversed: boolean): Change {
  const { outcome, failure } = measurement;
  if (failure) return { worse: `${name} gave no score when it was run again${hidden ? "" : `: ${failure}`}` };
  if (outcome === "same") return "equal";
  if ((outcome === "better") !== reversed) return "better";
  return { worse: `${name} scored worse than the best${hidden ? "" : `: ${describeMeasurement(measurement)}`}` };
}

/** A duel's score is relative to the best, so it has no record. With no target, the bar is the best against itself. */
function compareDuel({ check, before, after }: Pair): Change {
  if (after.status === "skipped" && before.status === "skipped") return "equal";
  const { score } = after;
  if (score === undefined && check.score && after.status === "fail")
    return { worse: `${check.name} gave no score: ${after.reason}` };
  const beatsSelfPlay =
    score !== undefined && (before.score === undefined || compareScores(check, score, before.score) > 0);
  const won = after.status === "pass" && (check.target !== undefined || beatsSelfPlay);
  return won
    ? "better"
    : { worse: `${check.name} did not beat the best${score === undefined || check.hidden ? "" : ` (${score})`}` };
}
