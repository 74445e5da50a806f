/** Runs a check many times for its score, without a log or an event for each. */
import { remove } from "../../git/files.ts";
import { awakeNow } from "../../sandbox/awake.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { Sampler } from "../context.ts";
import { type CheckPlace, runCheck } from "./command.ts";

export async function samplerOf(place: CheckPlace, check: Check, snapshots: Snapshot[]): Promise<Sampler> {
  await prepareTrees(place, snapshots);
  const [output, inventory] = [place.newFile("log"), place.newFile("tests")];
  place.began("measuring", check.run ?? "", output);
  const quietly: CheckPlace = { ...place, newFile: (kind) => (kind === "log" ? output : inventory), began: () => {} };
  return async (snapshot) => {
    for (const file of [output, inventory]) remove(place.path(file));
    const since = awakeNow();
    const { score, reason } = await runCheck(quietly, { check, snapshot, best: snapshot });
    return { score, reason, milliseconds: awakeNow() - since };
  };
}

/** Holding a tree for each snapshot at once leaves each its own, so that taking turns needs no checkout and no `build`. */
async function prepareTrees(place: CheckPlace, [first, ...others]: Snapshot[]): Promise<void> {
  if (first) await place.workspace.clean("check", place.stepLog, first.commit, () => prepareTrees(place, others));
}
