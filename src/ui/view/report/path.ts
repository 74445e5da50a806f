/** The parts of a report about the path that the run took, and its dead ends. */

import { ignoredPathsIn } from "../../../journal/ignored-state.ts";
import { describeResult, fenced } from "../../../sdk/brief.ts";
import type { VerdictSummary } from "../../../sdk/protocol.ts";
import { count, describeIgnored, dollars, inert, listed } from "../../../sdk/words.ts";
import { unitsOf } from "../status.ts";
import { describeUnit, UNIT_STATES } from "../units.ts";
import type { ReportedAttempt, RunHistory } from "./history.ts";
import { abridged, bullets, code, heading, names, table, words } from "./markdown.ts";

const MOST_LEFT = 60;

export function standing(verdict: VerdictSummary): string {
  const figures = describeResult(verdict);
  return `${verdict.status}${figures ? ` (${figures})` : ""}`;
}

export function failingFirst<Judged extends VerdictSummary>(verdicts: Judged[]): Judged[] {
  return verdicts.toSorted((a, b) => Number(a.status === "pass") - Number(b.status === "pass"));
}

function standings(verdicts: VerdictSummary[]): string {
  const shown = failingFirst(verdicts)
    .slice(0, 3)
    .map((verdict) => `${code(verdict.check, 40)} ${standing(verdict)}`);
  return listed(shown, 3, verdicts.length);
}

function named({ label, unit }: ReportedAttempt): string {
  return unit === undefined ? label : `${label}, ${code(unit, 60)}`;
}

export function pathTaken({ tries, nodes }: RunHistory): string | undefined {
  const rows = tries.map((one) => [
    named(one),
    names(one.roles),
    one.outcome.replace("_", " "),
    standings(one.verdicts),
    names(one.changed, 2, one.changedCount),
    dollars(one.dollars),
  ]);
  const visits = nodes.map(({ node, outcome }) => code(`${node}: ${outcome}`, 60));
  return heading(
    "The path taken",
    abridged(visits, 24, (gap) => `(${gap})`).join(" → "),
    table(
      ["step", "by", "outcome", "checks", "changed", "cost"],
      abridged(rows, 20, (gap) => [`(${gap})`, "", "", "", "", ""]),
    ),
  );
}

export function unitsLeft({ state }: RunHistory, live: boolean): string | undefined {
  const units = unitsOf(state, live);
  if (units.length === 0) return undefined;
  const left = units
    .filter(([, mark]) => mark.state !== "done")
    .sort(([, a], [, b]) => UNIT_STATES.indexOf(a.state) - UNIT_STATES.indexOf(b.state));
  const landed = units.filter(([, mark]) => mark.state === "done");
  const lines = (some: typeof units): string[] =>
    some.map(([id, mark]) => `${code(id, 60)}: ${[mark.state, code(describeUnit(mark))].filter(Boolean).join(", ")}`);
  // Those that have not landed are what a reader needs, so the others cannot crowd them out.
  const rest = left.length > MOST_LEFT ? [`(${left.length - MOST_LEFT} more have not landed)`] : [];
  const shown = [
    ...lines(left.slice(0, MOST_LEFT)),
    ...rest,
    ...abridged(lines(landed), 16, (gap) => `(${gap} landed)`),
  ];
  return heading("Units", `${landed.length} of ${units.length} landed.`, bullets(shown, shown.length));
}

/** Tries that left the very same files, and failed for the same reason, count as one dead end. */
export function deadEnds({ tries, state, broke }: RunHistory): string | undefined {
  const ends = new Map<string, ReportedAttempt[]>();
  const failed = ({ outcome, why, unit }: ReportedAttempt): boolean =>
    outcome === "rolled_back" || outcome === "not_kept" || (unit !== undefined && why !== undefined);
  for (const one of tries.filter(failed)) {
    const key = JSON.stringify([one.unit, one.tree ?? one.to, one.why ?? standings(one.verdicts), one.said]);
    ends.set(key, [...(ends.get(key) ?? []), one]);
  }
  const lines = [...ends.values()].map((same) => {
    const last = same.at(-1) as ReportedAttempt;
    const look = last.lapNumber === undefined ? `--commit ${last.to.slice(0, 12)}` : `--lap ${last.lapNumber}`;
    const again = same.length > 1 ? ` (and ${listed(same.slice(0, -1).map(({ label }) => label))})` : "";
    const checks = standings(last.verdicts);
    const ending = last.why ? `failed: ${code(last.why)}` : `was not kept${checks && `: ${checks}`}`;
    // A later try may begin on an earlier one's files, and leave them as they are.
    const { changed, changedCount } = same.findLast((one) => one.changed.length > 0) ?? last;
    return [
      `**${named(last)}**${again} changed ${names(changed, 3, changedCount) || "nothing"}, and ${ending}`,
      broke.has(last.to) && `It broke ${names(broke.get(last.to)?.names ?? [], 3, broke.get(last.to)?.count)}`,
      last.said && `The agent said: ${words(last.said, 300)}`,
      last.from !== last.to && `See it: \`pawl diff ${state.started.run} ${look}\``,
    ]
      .filter(Boolean)
      .join("\n  - ");
  });
  const idle = state.looping ? tries.filter((one) => one.outcome === "unchanged" && !failed(one)) : [];
  const excuse = words(idle.at(-1)?.said ?? "", 300);
  return heading(
    "Tried, and failed",
    bullets(lines, 16),
    idle.length > 0 && `${count(idle.length, "lap")} changed nothing.${excuse && ` The last one said: ${excuse}`}`,
  );
}

export function putBack({ tries }: RunHistory): string | undefined {
  const when = new Map<string, string[]>();
  for (const { label, tampered } of tries)
    for (const path of tampered) when.set(path, [...(when.get(path) ?? []), label]);
  const lines = [...when].map(([path, labels]) => `${code(path, 100)}, in ${listed(labels)}`);
  const why = "Changes to these were undone: the file is fixed, or a test was lost and no reason was given.";
  return heading("Put back", lines.length > 0 && why, bullets(lines, 12));
}

export function leftOut({ state }: RunHistory): string | undefined {
  const { work, workCount, other } = ignoredPathsIn(state.ledger.ignored);
  const named = (paths: string[], total?: number): string =>
    listed(
      paths.map((path) => code(path, 100)),
      12,
      total,
    );
  return heading(
    "Left out",
    work[0] && `\`pawl diff --ignored-work\` prints this work: ${describeIgnored(named(work, workCount))}.`,
    other[0] && `Git also ignores ${named(other)}, which pawl took for output. \`pawl diff --ignored PATH\` prints it.`,
  );
}

export function remarks({ notes }: RunHistory): string | undefined {
  return heading(
    "Remarks",
    bullets(
      notes.map((text) => code(text, 1500)),
      6,
    ),
  );
}

export function steering({ messages }: RunHistory): string | undefined {
  const lines = messages.map(({ text, readers }) => `${code(text, 300)}: read by ${names(readers, 2) || "no session"}`);
  return heading("What a person said", bullets(lines, 8));
}

export function accounts({ reflections }: RunHistory): string | undefined {
  const latest = reflections.slice(-3);
  return heading(
    "A model's account",
    latest.length > 0 && "Written by a model as the run went. Unlike the rest of this report, nothing checked it.",
    ...latest.flatMap(({ after, of, text }) => [`After ${of} ${after}:`, fenced(inert(text), 2100)]),
  );
}
