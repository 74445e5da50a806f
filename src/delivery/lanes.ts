import type { Change } from "../git/git.ts";
import { matcher } from "../git/patterns.ts";
import { ignoredPathsIn } from "../journal/ignored-state.ts";
import { countLost, placeOf } from "../sdk/behaviour.ts";
import { describeResult } from "../sdk/brief.ts";
import type { Claim } from "../sdk/claim.ts";
import { count, describeIgnored, listed } from "../sdk/words.ts";
import type { Step } from "../workspace/step.ts";
import { trackRecord } from "./track-record.ts";

/** How much a wrong change would cost. */
export type Lane = "open" | "wide" | "closed";

export interface Decision {
  byItself: boolean;
  /** The evidence in the order in which it was read, one line each. */
  evidence: string[];
}

const MIGRATION = /(^|\/)(migrations?|db\/migrate|db\/changelog|alembic\/versions)\//i;
const CI =
  /(^|\/)(\.github\/(workflows|actions)|\.circleci|\.buildkite|\.ci|\.woodpecker|\.gitea\/workflows|\.gitlab\/ci)\/|(^|\/)(Jenkinsfile|(\.gitlab-ci|\.travis|\.drone|\.woodpecker|azure-pipelines|bitbucket-pipelines|cloudbuild|\.?appveyor)\.ya?ml)$/;
const MOST_CHECKS_SHOWN = 12;

/** Whether a result may be merged with no approval. Scores and models' opinions play no part in that. */
export async function decideLane(step: Step, { snapshot, verdicts, basis }: Claim): Promise<Decision> {
  const { store, started } = step.runContext;
  const { trace, roles, evidence: found } = step.ledger();
  // The ticks that pawl itself makes in a task file do not count as changes.
  const changes = (await store.git.changes(started.origin.base.commit, snapshot.commit)).filter(
    ({ path }) => !started.origin.own.includes(path),
  );
  const laneOf = lanes(step);
  const placed = changes.map(laneOf);
  const lane = (["closed", "wide"] as const).find((name) => placed.some((place) => place.lane === name)) ?? "open";

  // A test may skip itself for want of something that only the sandbox lacks, and fail on the user's machine.
  const skipped = verdicts.reduce((sum, { tests }) => sum + (tests?.skipped ?? 0), 0);
  const ignored = ignoredPathsIn(step.ledger().ignored);
  const traceConcerns = [
    skipped > 0 && `${count(skipped, "test")} did not run`,
    wroteOwnChecks(step) && "the agent wrote its own checks",
    trace.tampered.length > 0 && `put back ${listed(trace.tampered)}`,
    trace.refused.length > 0 && `refused ${listed(trace.refused)}`,
    ignored.workCount > 0 && describeIgnored(listed(ignored.work, 3, ignored.workCount)),
    step.runContext.sandbox.kind === "none" && "unknown, with no sandbox",
    started.from && `unknown for the work of ${started.from}`,
  ].filter(Boolean);
  const testConcerns = [
    found?.changed.count && `changed ${listed(found.changed.files.map(placeOf), 5, found.changed.count)}`,
    found && countLost(found.lost) > 0 && `${countLost(found.lost)} lost`,
    ...(found?.findings ?? []).map(
      ({ kind, file, line }) => /special_cased|suppressed/.test(kind) && `${kind} at ${file}:${line}`,
    ),
    found?.unproved.length && "none shows that the work is done",
  ].filter(Boolean);
  const records = roles.map((role) => ({ role, ...trackRecord(step, role) }));
  const steady = records.every(({ laps, rolledBack }) => rolledBack * 5 < laps || laps === 0);
  const said = (opinion: boolean): string[] =>
    verdicts
      .filter((verdict) => (verdict.basis === "opinion") === opinion)
      .map((verdict) => `${verdict.check} ${verdict.status} ${describeResult(verdict)}`.trim());

  const evidence = [
    `lane: ${lane}, for ${
      listed(
        placed.filter((place) => place.lane === lane).map(({ why }) => why),
        5,
      ) || "no change"
    }`,
    `checks: ${listed(said(false), MOST_CHECKS_SHOWN) || "none"}${basis === "self-reported" ? " (self-reported)" : ""}`,
    ...(testConcerns.length > 0 ? [`tests: ${testConcerns.join("; ")}`] : []),
    `trace: ${traceConcerns.join("; ") || "clean"}`,
    `history: ${records.map(({ role, laps, rolledBack }) => `${rolledBack} of ${role}'s last ${laps} laps rolled back`).join("; ") || "no laps"}`,
    `opinion: ${listed(said(true)) || "none asked"}`,
  ];
  const earned =
    testConcerns.length === 0 && (lane === "open" || (lane === "wide" && traceConcerns.length === 0 && steady));
  return { byItself: earned && (basis !== "opinion" || changes.length === 0), evidence };
}

/** The first terms say so. Those of a resume would count the agent's tests as the project's. */
function wroteOwnChecks(step: Step): boolean {
  for (const entry of step.read(0)) if (entry.type === "terms") return entry.writesOwnChecks;
  return false;
}

function lanes({ runContext, ledger }: Step): (change: Change) => { lane: Lane; why: string } {
  const { open = [], closed = [] } = ledger().settings.lanes ?? {};
  const [isOpen, isClosed] = [
    matcher(open, runContext.started.origin.dir),
    matcher(closed, runContext.started.origin.dir),
  ];
  return ({ path, after }) => {
    const reason = MIGRATION.test(path)
      ? "a migration"
      : CI.test(path)
        ? "CI"
        : !after && !isOpen(path)
          ? "deleted"
          : undefined;
    if (reason || isClosed(path)) return { lane: "closed", why: reason ? `${path} (${reason})` : path };
    return { lane: isOpen(path) ? "open" : "wide", why: path };
  };
}
