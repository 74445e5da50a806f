import type { Worse } from "../delivery/merge.ts";
import type { Check, Snapshot, Verdict } from "../sdk/nouns.ts";
import { pairsOf } from "../sdk/ratchet.ts";
import { checkInOrder } from "../sdk/run-checks.ts";
import type { Step } from "../workspace/step.ts";
import { judgeContextOf } from "./context-of-step.ts";
import { measuredRatchet } from "./scores/measured-ratchet.ts";
import { trustingVerdictOn } from "./verdict.ts";

/** Compares two trees by what the commands say of them, and no more: a person's own changes are trusted, tests included. */
export async function worseThan(
  step: Step,
  checks: Check[],
  best: Snapshot,
  candidate: Snapshot,
): Promise<Worse | undefined> {
  const commands = checks.filter(({ run, against }) => run !== undefined && !against);
  const context = judgeContextOf(step);
  const on =
    (snapshot: Snapshot) =>
    (check: Check): Promise<Verdict> =>
      trustingVerdictOn(context, { check, snapshot, best, clean: snapshot !== best });
  const [before, after] = [
    await checkInOrder(commands, best, on(best)),
    await checkInOrder(commands, candidate, on(candidate)),
  ];
  const [pairs, { reversed }] = [pairsOf(commands, before, after), step.ledger()];
  const { outcome, why = "" } = await measuredRatchet(context, pairs, { snapshot: best, records: {} }, { reversed });
  return outcome === "kept"
    ? undefined
    : { outcome: "worse", why, evidence: after.find(({ status }) => status !== "pass")?.evidence ?? "" };
}
