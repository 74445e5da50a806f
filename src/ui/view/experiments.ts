/** Every attempt of a run, with what it built on and how it scored. */
import { secretsOf } from "../../engine/run-secrets.ts";
import type { StoredRun } from "../../engine/stored-run.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import type { Estimate, Measurement } from "../../sdk/scores.ts";
import { inert, listed, oneLine } from "../../sdk/words.ts";
import { type ReportedAttempt, RunHistory } from "./report/history.ts";

export interface Experiment {
  /** The lap; or the session, where a workflow has no laps. The start is 0. */
  attempt: number;
  /** The attempt that it began on. */
  parent: number | null;
  /** The attempts whose gains it was tried together with. */
  joined?: number[];
  branch?: number;
  unit?: string;
  /** The agent's own words. */
  idea: string;
  scores: Record<string, Estimate>;
  outcome: ReportedAttempt["outcome"] | "start";
  why?: string;
  dollars: number;
  commit?: string;
}

export interface Experiments {
  run: string;
  /** The checks that gave a score. */
  scores: { name: string; better: "higher" | "lower" }[];
  experiments: Experiment[];
  /** By check, the result beside the start, once the run is satisfied. */
  gains: Record<string, Measurement>;
}

export function experimentsOf(run: StoredRun, env: NodeJS.ProcessEnv, history = new RunHistory(run)): Experiments {
  const { tries, atStart, state } = history;
  const secrets = secretsOf(run, env);
  const shown = (text: string, most: number): string => oneLine(inert(secrets.hide(text)), most);
  const start = { attempt: 0, parent: null, idea: "", scores: scoresIn(atStart), dollars: 0 };
  const experiments: Experiment[] = [{ ...start, outcome: "start", commit: run.started.delivered }];

  const byCommit = new Map([[run.started.start.commit, 0]]);
  let lastKept = 0;
  for (const [index, tried] of tries.entries()) {
    const lap = tried.lapNumber === undefined ? undefined : state.laps.all[index];
    const { lapNumber: attempt = index + 1, unit, outcome, why, commit, idea, changed } = tried;
    experiments.push({
      ...{ attempt, parent: lap?.parent ?? byCommit.get(tried.from) ?? lastKept, joined: lap?.joined },
      ...{ branch: lap?.branch, unit },
      idea: shown(idea || (changed.length > 0 ? `changed ${listed(changed)}` : ""), 120),
      scores: outcome === "unchanged" ? {} : scoresIn(tried.verdicts),
      ...{ outcome, why: why && shown(why, 400), dollars: lap?.dollars ?? tried.dollars, commit },
    });
    if (!byCommit.has(tried.to)) byCommit.set(tried.to, attempt);
    if (outcome === "kept") lastKept = attempt;
  }

  const checks = [...state.ledger.checks, ...run.started.declared.checks];
  const names = new Set(experiments.flatMap(({ scores }) => Object.keys(scores)));
  const gains = (state.stop?.result?.verdicts ?? []).flatMap(({ check, gain }) => (gain ? [[check, gain]] : []));
  return {
    run: run.name,
    scores: [...names].map((name) => ({
      name,
      better: checks.find((check) => check.name === name)?.score ?? "higher",
    })),
    experiments,
    gains: Object.fromEntries(gains),
  };
}

function scoresIn(verdicts: VerdictSummary[]): Experiment["scores"] {
  return Object.fromEntries(
    verdicts.flatMap(({ check, score, interval }) =>
      score === undefined ? [] : [[check, { value: score, interval }]],
    ),
  );
}
