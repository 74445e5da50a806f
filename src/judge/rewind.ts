import { countLost } from "../sdk/behaviour.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import type { Input } from "../sdk/protocol.ts";
import { Refusal } from "../sdk/refusal.ts";
import { type JudgeContext, originalStartOf } from "./context.ts";
import { checksOf } from "./done.ts";
import { compareWithStart, recordChanges, unapproved } from "./evidence.ts";

/** After a person's rejection, makes the last commit before what they rejected the best again. Nothing else moves it back. */
export async function rewind(context: JudgeContext, { snapshot, verdicts, among }: Input<"rewind">): Promise<Snapshot> {
  if (!context.find("rejected", snapshot.commit)) throw new Refusal("a run goes back only after a person's rejection");
  return context.inTurn("keep", async () => {
    const earlier = context.find("rewound", context.key);
    if (earlier) return earlier.snapshot;
    const { standing, evidence } = context.state();
    const original = await originalStartOf(context);
    const history = await context.snapshots.history(original.commit, standing.snapshot.commit, { firstParent: true });
    const [inherited, allowed] = [
      history.findIndex(({ commit }) => commit === context.start.commit),
      among && new Set(among),
    ];
    const stops = history.filter(({ commit }, index) => index <= inherited || (allowed?.has(commit) ?? true));
    const line = [original, ...stops.map(({ commit, tree }) => ({ commit, tree }))];

    const lost = await lastWithNothingLost(context, line, checksOf(context, { snapshot, verdicts }));
    const landed = (evidence?.unproved ?? []).map(({ before }) => line.findIndex(({ commit }) => commit === before));
    const target = line[Math.min(lost, ...landed.filter((index) => index >= 0))] as Snapshot;
    context.emit({ type: "saved", name: `rejected-${snapshot.commit.slice(0, 12)}`, commit: snapshot.commit });
    context.emit({ type: "rewound", key: context.key, snapshot: target });
    await recordChanges(context, target, []);
    return target;
  });
}

/** Finds the last commit that lost no test. It bisects, because no record says which lap caused the loss. */
async function lastWithNothingLost(context: JudgeContext, line: Snapshot[], all: Check[]): Promise<number> {
  let checks = all;
  const loses = async (index: number): Promise<boolean> => {
    const snapshot = line[index] as Snapshot;
    const comparison = await compareWithStart(context, snapshot, checks);
    if (index === line.length - 1) checks = comparison.lostBy;
    return countLost(await unapproved(context, snapshot, comparison)) > 0;
  };
  const approved = context.state().approved ?? context.inherited?.approved?.commit;
  let [good, bad] = [
    Math.max(
      0,
      line.findIndex(({ commit }) => commit === approved),
    ),
    line.length - 1,
  ];
  if (good === bad || !(await loses(bad))) return bad;
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (await loses(middle)) bad = middle;
    else good = middle;
  }
  return good;
}
