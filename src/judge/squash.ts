import { plainSubject, usersSubject } from "../git/subject.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Input } from "../sdk/protocol.ts";
import type { JudgeContext } from "./context.ts";
import { explanationsBetween, mergeExplanations } from "./explanations.ts";
import { carryAuthorship } from "./handovers.ts";

/** Makes one commit of several sessions' work. Their explanations carry over, and cover only what they did before. */
export async function squash(
  context: JudgeContext,
  { snapshot, onto, subject, byUser, work }: Input<"commit">,
): Promise<Snapshot> {
  if (snapshot.tree === onto.tree) return onto;
  const { from, to } = work ?? { from: onto, to: snapshot };
  const history = await context.snapshots.history(from.commit, to.commit);
  const last = history.findLast(({ parents }) => parents.length === 1);
  if (!subject && history.length === 1 && last?.commit === snapshot.commit && last.parents[0] === onto.commit)
    return snapshot;

  const [said = "", ...body] = (last?.message ?? "").split("\n");
  const title = (subject && (byUser ? usersSubject : plainSubject)(subject)) || said || "Join the work";
  const made = await context.snapshots.commit(snapshot.tree, [onto.commit], [title, ...body].join("\n"));
  const given = await mergeExplanations(context, await explanationsBetween(context, from.commit, to.commit));
  if (given) {
    const covered = given.snapshot.tree === to.tree ? made : given.snapshot;
    context.emit({
      type: "justified",
      key: made.commit,
      explanations: [{ ...given, snapshot: covered, carriedBy: made.commit }],
    });
  }
  await carryAuthorship(context, from.commit, to.commit, made);
  return made;
}
