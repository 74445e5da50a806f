/** A run as Markdown, from its journal alone. Every list is bounded, so that it fits the body of a pull request. */

import { basename } from "node:path";
import { secretsOf } from "../../../engine/run-secrets.ts";
import type { StoredRun } from "../../../engine/stored-run.ts";
import type { EventOf, Started, Stop } from "../../../journal/events.ts";
import { fenced, sections } from "../../../sdk/brief.ts";
import type { Spend } from "../../../sdk/budget.ts";
import { formatDuration } from "../../../sdk/duration.ts";
import type { VerdictSummary } from "../../../sdk/protocol.ts";
import { describeMeasurement } from "../../../sdk/scores.ts";
import { dollars, inert } from "../../../sdk/words.ts";
import type { Arguments } from "../../../workflows/arguments.ts";
import type { LineCounts } from "../diff.ts";
import { EventFormatter } from "../event-formatter.ts";
import { describeLineage } from "../lineage.ts";
import type { RunState } from "../state.ts";
import { describeUnknownAction, phaseOf, statusOf } from "../status.ts";
import { verdictsOn } from "../step-details.ts";
import { reproducing } from "../verification.ts";
import { changesOf, describeSize } from "./changes.ts";
import { comparisonLines, comparisonOf } from "./comparison.ts";
import { RunHistory } from "./history.ts";
import { bullets, code, heading, names, table } from "./markdown.ts";
import {
  accounts,
  deadEnds,
  failingFirst,
  leftOut,
  pathTaken,
  putBack,
  remarks,
  standing,
  steering,
  unitsLeft,
} from "./path.ts";
import { evidenceDocument, ownAccount } from "./tests.ts";

const RESTS_ON: Record<VerdictSummary["basis"], string> = {
  command: "the command",
  "self-reported": "a program that the agent could edit:",
  opinion: "a model's opinion, by the rubric",
};

/** `ending` is the stop that a live run is about to make, as when it opens its pull request. */
export async function reportOf(run: StoredRun, env: NodeJS.ProcessEnv, ending?: Stop): Promise<string> {
  const driven = run.live;
  const history = new RunHistory(run);
  const { state } = history;
  state.stop = ending ?? state.stop;
  const live = driven && !state.stop;
  const [changes, comparison] = await Promise.all([changesOf(run, env), comparisonOf(run, env)]);
  const report = sections(
    opening(state, live),
    heading("Goal", fenced(inert(state.ledger.settings.goal ?? ""), 8000)),
    heading(
      "What a person asked to change",
      fenced(inert((state.started.args as Arguments | undefined)?.feedback ?? ""), 4000),
    ),
    ownAccount(history),
    evidenceDocument(state.ledger.evidence, reproducing(verifyArgumentsOf(state.started))),
    remarks(history),
    verdicts(history),
    failingNow(run, history),
    unitsLeft(history, live),
    changed(changes),
    comparison &&
      heading("Beside the first build", fenced(inert(comparisonLines(comparison).map(pair).join("\n")), 4000)),
    pathTaken(history),
    deadEnds(history),
    putBack(history),
    leftOut(history),
    steering(history),
    spend(state, live),
    accounts(history),
  );
  return secretsOf(run, env).hide(report);
}

/** What `pawl explain` prints: a model's words, and then the facts to hold them against. */
export async function retrospective(
  run: StoredRun,
  { agent, text }: EventOf<"explained">,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const history = new RunHistory(run);
  return sections(
    `# ${run.name}, explained`,
    `A model's account (${code(agent, 60)}), which nothing checked. The recorded facts follow the line.`,
    inert(text),
    "---",
    verdicts(history),
    changed(await changesOf(run, env)),
  );
}

function pair([label, text]: [string, string]): string {
  return `${label.padEnd(9)} ${text}`;
}

function opening(state: RunState, live: boolean): string {
  const { run, stop, detail, at, next, commit, branch, unknownAction } = statusOf(state, live);
  const total = new EventFormatter(state).total(live);
  const kept = state.ledger.standing.snapshot.commit !== state.started.origin.base.commit;
  const began = new Date(state.started.time).toISOString().replace(/T(\d+:\d+).*/, " at $1 UTC");
  const lines = [
    `A run of ${code(basename(state.started.origin.root), 100)}, begun on ${began}`,
    unknownAction && `**Outcome unknown**: ${code(describeUnknownAction(unknownAction), 400)}`,
    stop && `It stopped because ${code(detail, 600)}`,
    stop !== "satisfied" && at && `Where: ${code(at)}`,
    kept
      ? `${stop === "satisfied" ? "Result" : "Best so far"}: \`${branch}\` at ${commit.slice(0, 12)}`
      : `Nothing was kept${state.ledger.proof === "tests-first" ? " on the branch, which takes new tests only once they pass" : ""}.`,
    state.unconfined && "**It ran with no sandbox**, so nothing kept the agent from the checks.",
    state.terms?.writesOwnChecks && "**The agent wrote its own checks**: there were no tests to protect.",
    stop !== "satisfied" && next && `Next: ${code(next, 400)}`,
  ].filter((line) => typeof line === "string");
  return sections(`# ${run}: ${phaseOf(state, live).replace("_", " ")} after ${total}`, bullets(lines, lines.length));
}

function verdicts({ verdicts: best, atStart, commands }: RunHistory): string | undefined {
  const rows = failingFirst(best).map((verdict) => {
    const before = atStart.find(({ check }) => check === verdict.check);
    const flaky = verdict.flaky?.length ? `; flaky: ${code(verdict.flaky.join(", "), 100)}` : "";
    return [
      code(verdict.check, 60),
      before ? standing(before) : "",
      `**${standing(verdict)}**${verdict.gain ? `; measured afresh, ${describeMeasurement(verdict.gain)}` : ""}${verdict.status === "pass" ? "" : ` ${code(verdict.reason, 120)}`}${flaky}`,
      `${RESTS_ON[verdict.basis]} ${code(commands.get(verdict.check) ?? "", 100)}`.trim(),
    ];
  });
  const shown = rows.length > 20 ? [...rows.slice(0, 20), [`(${rows.length - 20} more)`, "", "", ""]] : rows;
  return heading("Verdicts", table(["check", "at the start", "now", "rests on"], shown));
}

/** What the first checks that do not pass on the best work printed. */
function failingNow(run: StoredRun, { verdicts: best, state }: RunHistory): string | undefined {
  if (state.stop?.stop === "satisfied") return undefined;
  const unmet = verdictsOn(run, state.ledger.standing.snapshot.commit).filter(
    ({ check, status, hidden }) => status !== "pass" && !hidden && best.some((one) => one.check === check),
  );
  const parts = unmet
    .slice(0, 3)
    .flatMap(({ check, failing = [], tests, evidence }) => [
      failing.length > 0
        ? `${code(check, 60)} fails ${names(failing, 10, tests?.failed)}.`
        : evidence && `${code(check, 60)} printed:`,
      fenced(inert(evidence), 1500),
    ]);
  return heading("What still fails", ...parts);
}

function changed(changes: LineCounts[]): string | undefined {
  if (changes.length === 0) return undefined;
  const largest = changes.toSorted((a, b) => b.added + b.removed - (a.added + a.removed)).slice(0, 15);
  const lines = largest.map(
    ({ path, oldPath, added, removed, opaque }) =>
      `${oldPath ? `${code(oldPath, 120)} → ` : ""}${code(path, 120)} ${opaque ? "(binary)" : `+${added} -${removed}`}`,
  );
  const more = changes.length > largest.length ? " The largest:" : "";
  return heading("The change", `${describeSize(changes)}.${more}`, bullets(lines, 15));
}

function spend(state: RunState, live: boolean): string | undefined {
  const row = (name: string, { sessions, tokens, dollars: amount, time }: Spend): string[] => [
    name,
    `${sessions}`,
    `${tokens}`,
    dollars(amount),
    formatDuration(time),
  ];
  const roles = Object.entries(state.ledger.accounts)
    .filter(([account]) => account.startsWith("role "))
    .sort(([, a], [, b]) => b.dollars - a.dollars)
    .slice(0, 12)
    .map(([account, spent]) => row(code(account.slice("role ".length)), spent));
  const line = describeLineage(state, live);
  return heading(
    "Spend",
    table(
      ["role", "sessions", "tokens", "dollars", "time"],
      [...(roles.length > 1 ? roles : []), row("the whole run", state.spent(live))],
    ),
    state.estimated && "Dollars are an estimate: the agent was on a subscription, or its model has no known price.",
    line && `The whole line of runs: ${line}.`,
  );
}

/** `pawl verify` finds the checks by itself only in a file of settings. */
function verifyArgumentsOf({ branch = "", origin, declared }: Started): string[] {
  const checks = /\.ya?ml$/.test(origin.file ?? "") ? [] : declared.checks.filter(({ hidden }) => !hidden);
  const flags = checks.flatMap(({ run }) => (run ? ["--check", run] : []));
  return [branch, "--base", origin.base.delivered.slice(0, 12), ...flags];
}
