import * as z from "zod";
import { saveUnderRef } from "../delivery/branch.ts";
import { type LapContext, recordLap } from "../delivery/track-record.ts";
import type { EventOf, Ledger } from "../journal/events.ts";
import { Refusal } from "../sdk/refusal.ts";
import type { Effect } from "../workspace/step.ts";
import { validated } from "./schemas/mistakes.ts";

const words = z.string({ error: "must be text" });
const verdicts = z.array(z.object({ check: words, status: words, basis: words, reason: words }));
const MILESTONE = z.discriminatedUnion("type", [
  z.object({ type: z.literal("start"), verdicts }),
  z.object({ type: z.literal("tests"), commit: words, changed: z.array(words), verdicts }),
  z.object({ type: z.literal("lap"), outcome: words, commit: words, tampered: z.array(words), verdicts }),
  z.object({ type: z.literal("node"), node: words, outcome: words, next: words.optional() }),
  z.object({ type: z.literal("plan"), units: z.array(z.object({ id: words })) }),
  z.object({ type: z.literal("unit"), unit: words }),
  z.object({ type: z.literal("note"), text: words }),
]);
const MILESTONES = MILESTONE.options.map(({ shape }) => shape.type.value);

/** Adds a workflow's milestone to the log. The schema keeps a workflow from writing any other kind of event. */
export const record: Effect<"record"> = async (step, milestone) => {
  if (!MILESTONES.includes(milestone?.type))
    throw new Refusal(`run.record takes a milestone of type ${MILESTONES.join(", ")}`);
  // An event can never be removed, so one that a display could not show would break `pawl log` for good.
  validated("the milestone", MILESTONE, milestone);
  if (milestone.type !== "lap") {
    step.emitWithResult(milestone);
    return null;
  }
  const commit = await addToTrackRecord(step, milestone, step.ledger());
  step.emitWithResult({ ...milestone, commit, scope: step.key.slice(0, step.key.lastIndexOf("record#")) });
  return null;
};

/** Adds a lap to the project's track record, and returns its commit as the user's repository has it. */
export async function addToTrackRecord(
  step: LapContext,
  lap: EventOf<"lap">,
  { laps }: Pick<Ledger, "laps">,
): Promise<string> {
  const { delivery, started, store } = step.runContext;
  if (lap.outcome === "rolled_back" || (lap.draft && lap.outcome === "kept")) {
    const name = `lap-${lap.unit ? Number(lap.lap) : laps + 1}`;
    await saveUnderRef(step.runContext, { name, commit: lap.commit });
  }
  if (started.branch) await recordLap(step, lap);
  return started.branch && store.has(lap.commit) ? delivery.commitFor(lap.commit) : lap.commit;
}
