/** The last lines of a run: what it did, what is in doubt, and what to do next. */

import { ignoredPathsIn } from "../../journal/ignored-state.ts";
import { describeMeasurement } from "../../sdk/scores.ts";
import { describeIgnored, listed } from "../../sdk/words.ts";
import { describeLineage } from "./lineage.ts";
import type { RunState } from "./state.ts";
import { describeUnknownAction, unknownActionOf } from "./status.ts";
import type { Tone } from "./tones.ts";

interface Rows {
  row(label: string, text: string, tone?: Tone): string;
  total(): string;
  evidence(): string[];
  units(live: boolean, all: boolean): string[];
}

/** `word` is the reason for the stop, as it is to be printed. */
export function endingOf(
  state: RunState,
  rows: Rows,
  { word, allUnits }: { word: string; allUnits: boolean },
): string[] {
  const { stop, unconfined, ledger, started } = state;
  if (!stop) return [];
  const headline = `${word} after ${rows.total()}${unconfined ? ", with no sandbox" : ""}.`;
  const changed = ledger.standing.snapshot.commit !== started.origin.base.commit;
  const line = describeLineage(state, false);
  // An open request already shows the same text.
  const isAsked = stop.stop === "needs_human" && ledger.requests.open.some(({ behaviour }) => behaviour);
  const above = [
    ...rows.units(false, allUnits),
    ...(isAsked ? [] : rows.evidence()),
    ...doubtsOf(state, rows),
    ...(line ? [rows.row("in all", line)] : []),
  ];
  if (stop.stop !== "satisfied") {
    const kept = changed ? [rows.row("so far", `on ${started.branch}. See it: pawl diff`)] : [];
    return [
      ...above,
      headline,
      rows.row("why", stop.detail),
      rows.row("at", stop.at),
      ...kept,
      rows.row("next", stop.next),
    ];
  }
  const { basis, delivery, verdicts = [] } = stop.result ?? {};
  const next = changed ? `See it: pawl diff${delivery ? "" : "   Take it: pawl merge"}` : "Nothing needed changing.";
  return [
    ...above,
    ...verdicts.flatMap(({ check, gain }) => (gain ? rows.row("gain", `${check} ${describeMeasurement(gain)}`) : [])),
    ...(basis === "command" || basis === "model-written-tests" ? [] : [rows.row("basis", stop.detail, "warn")]),
    ...(delivery ? [rows.row("delivered", delivery)] : []),
    `${headline}  ${next}`,
  ];
}

function doubtsOf(state: RunState, rows: Rows): string[] {
  const unknown = unknownActionOf(state, false);
  const { work, workCount, other } = ignoredPathsIn(state.ledger.ignored);
  const take = "Take it, in the repository's top folder: pawl diff --ignored-work | git apply";
  return [
    unknown && rows.row("unknown", describeUnknownAction(unknown), "warn"),
    work[0] && rows.row("left out", `${describeIgnored(listed(work, 5, workCount))}. ${take}`, "warn"),
    other[0] && rows.row("ignored", `${listed(other, 5)}: in no commit. To look: pawl diff --ignored PATH`),
  ].filter((row) => typeof row === "string");
}
