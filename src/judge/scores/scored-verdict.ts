/** What a verdict says of a score beyond one run of its check: its noise, whether its target is really met, and its gain. */
import type { Check, Snapshot, Verdict } from "../../sdk/nouns.ts";
import { compareScores, isComparedSideBySide } from "../../sdk/ratchet.ts";
import { describeEstimate, type Measurement } from "../../sdk/scores.ts";
import type { CheckRequest, JudgeContext } from "../context.ts";
import { measure, recallMeasurement } from "./measure.ts";
import { isMeasurable, learnNoise, noiseAt } from "./noise.ts";
import { plainEstimate, rounded } from "./statistics.ts";

type Scored = Partial<Pick<Verdict, "status" | "reason" | "score" | "noise" | "interval" | "gain">>;

/** The fields to lay over a verdict whose check gave this score. With `since`, it is measured afresh, as a result is. */
export async function scoreMeasured(
  context: JudgeContext,
  request: CheckRequest & { since?: Snapshot },
  score: number | undefined,
): Promise<Scored> {
  const { check, snapshot, since } = request;
  if (score === undefined || !isMeasurable(check)) return {};
  const noise = await learnNoise(context, check, { snapshot, score, doubtSteady: since !== undefined });
  const gain = since && (await gainSince(context, request, since, { score, noise }));
  if (noise === undefined) return { gain };

  const againstTarget = await besideTarget(context, request, noise);
  const spread = noiseAt(context, check, score);
  const once = rounded(plainEstimate(score, spread, check.repeat ?? 1), spread);
  // A median of repeats is compared with a tolerance and a target as it is.
  const estimate = (againstTarget ?? gain)?.score ?? {
    ...once,
    ...(!isComparedSideBySide(check, { noise }) && { value: score }),
  };
  const known = { noise, score: estimate.value, interval: estimate.interval, gain };
  const failure = againstTarget?.failure ?? gain?.failure;
  if (failure) return { noise, score: undefined, status: "fail", reason: `when it was run again, ${failure}` };
  if (!againstTarget) return known;
  const stated = `scored ${describeEstimate(estimate)} over ${againstTarget.runs} runs, and the target is ${check.target}`;
  if (againstTarget.outcome === "better") return { ...known, status: "pass", reason: stated };
  const doubt = againstTarget.outcome === "same" ? ", which cannot be told from it" : "";
  return { ...known, status: "fail", reason: stated + doubt };
}

/** A final measurement stands from then on, so a target that it found unmet is not met by an earlier, luckier one. */
async function besideTarget(
  context: JudgeContext,
  { check, snapshot, since }: CheckRequest & { since?: Snapshot },
  noise: number,
): Promise<Measurement | undefined> {
  if (check.target === undefined || check.report === "verdict") return undefined;
  const comparison = { check, snapshot, other: check.target, noise };
  const final = { ...comparison, isFinal: true };
  if (since || recallMeasurement(context, final)) return measure(context, final);
  return isComparedSideBySide(check, { noise }) ? measure(context, comparison) : undefined;
}

async function gainSince(
  context: JudgeContext,
  { check, snapshot }: CheckRequest,
  since: Snapshot,
  { score, noise }: { score: number; noise?: number },
): Promise<Measurement | undefined> {
  const known = context.results.recall({ check, snapshot: since, best: since, asJudged: true });
  if (!known || since.tree === snapshot.tree) return undefined;
  const other = known.score ?? (await scoreAfterAll(context, check, since));
  if (other === undefined) return undefined;
  if (noise !== undefined) return measure(context, { check, snapshot, other: since, noise, isFinal: true });
  const outcome = (["worse", "same", "better"] as const)[compareScores(check, score, other) + 1] ?? "same";
  return { outcome, score: { value: score }, other, change: { value: score - other }, runs: 0 };
}

/** Any score beats a start that gives none, so a start that failed by chance must not be taken for one. */
function scoreAfterAll({ results }: JudgeContext, check: Check, start: Snapshot): Promise<number | undefined> {
  return results.sampling(check, [start], check.exclusive ?? false, async (sample) => {
    for (let tries = 0; tries < 2; tries++) {
      const { score } = await sample(start);
      if (score !== undefined) return score;
    }
    return undefined;
  });
}
