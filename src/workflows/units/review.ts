import type { Cycled } from "../cycle.ts";
import { advisoryReview, noteFindings } from "../tests-first.ts";
import type { Board } from "./board.ts";
import type { Judgement, Turn } from "./turn.ts";
import { reviewBrief } from "./unit-brief.ts";

/** A reviewer can send passing work back while attempts are left. After that, a person decides. */
export async function reviewed(
  board: Board,
  { unit, away }: Turn,
  work: Cycled,
  accepted: Judgement,
): Promise<Judgement> {
  const run = board.run.scope(unit.id);
  const { outcome, better, snapshot, verdicts, putBack, touchesTests } = accepted;
  const heldBack = (evidence: string): Judgement & { evidence: string } => ({
    ...{ outcome, better, snapshot, verdicts, putBack, touchesTests },
    reason: "a reviewer held it back",
    evidence,
  });
  const { builders, reviewer } = board.rolesOf(unit);
  if (reviewer && !board.state.outOfBudget) {
    const review = await advisoryReview(run, reviewer, snapshot, { task: reviewBrief(unit) });
    if (review.status === "objected" && board.attemptsLeft(unit.id) > 0) return heldBack(review.findings.join("\n"));
    if (review.status === "objected") await noteFindings(run, review);
  }

  const findings: string[] = [];
  for (const role of builders.filter(({ review }) => review)) {
    const known = work.reviews.find((review) => review.role === role.name && review.commit === snapshot.commit);
    const review =
      known ?? (await run.agent({ ...role, review: true }, snapshot, { context: reviewBrief(unit) })).review;
    if (review.status !== "approved") findings.push(`${role.name}: ${review.findings.join("; ") || "objects"}`);
  }
  if (findings.length === 0) return accepted;
  const held = heldBack(findings.join("\n"));
  if (board.attemptsLeft(unit.id) > 0) return held;
  const question = `${unit.id} passes its checks, but a reviewer has not approved. Accept it?\n${held.evidence}`;
  await board.mark(unit.id, { state: "waiting", why: "for an approval" });
  const approval = await away(() => run.approve(question, snapshot));
  return approval.approved ? accepted : { ...held, reason: `a person rejected it: ${approval.reason}` };
}
