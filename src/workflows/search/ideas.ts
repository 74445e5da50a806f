/** What a search tells each session: the ideas already tried with their scores, and its own place among the others. */
import { count, describeEstimate, oneLine, type Session, section, type VerdictSummary } from "../../sdk/index.ts";
import type { EndedLap, LapPlace } from "../loop/lap.ts";
import type { Branch, LoopState, Plan } from "../loop/plan.ts";

export const IDEAS_KEPT = 30;

/** One attempt as a line of later briefs. */
export function describeIdea(
  plan: Plan,
  lap: number,
  { parent, joined, replaces }: LapPlace,
  work: Session,
  ended: EndedLap,
): string {
  const idea = oneLine(work.reply.trim().split("\n", 1)[0] || `changed ${work.changed.join(", ")}`, 120);
  const { measured, verdicts } = ended.position;
  const result = [describeScores(plan, measured ?? verdicts), ended.outcome.replace("_", " ")].filter(Boolean);
  const on = [
    `on ${parent ? `lap ${parent}` : "the start"}`,
    joined && `together with lap ${joined.join(" and ")}`,
    replaces && `in place of lap ${replaces.join(" and ")}`,
  ];
  return `- Lap ${lap}, ${on.filter(Boolean).join(", ")}: "${idea}". ${result.join("; ")}.`;
}

export function describeIdeas(ideas: string[]): string | undefined {
  return section("Ideas already tried", ideas.join("\n"));
}

export function describeTurn(
  plan: Plan,
  { best }: LoopState,
  { branch, index, of }: { branch?: Branch; index: number; of: number },
): string | undefined {
  if (branch) {
    const scores = describeScores(plan, best.verdicts);
    return section(
      "The search has widened",
      `Small steps from the best version have stopped paying, so this session works on branch ${branch.number}, from ${branch.tip.lap ? `lap ${branch.tip.lap}` : "the start"}. ` +
        "Here a worse score is not undone: the next session of this branch goes on from your work, if every other check still holds. " +
        `So a change that pays only after more work is welcome. The branch has ${count(branch.lapsLeft, "lap")} to beat the best${scores && ` (${scores})`}. ` +
        "Take a direction that the ideas above have not.",
    );
  }
  if (of === 1) return undefined;
  return section(
    "Other sessions are at work",
    `${of} sessions start from these same files, and their gains are then tried together. ` +
      `List the ideas that you see, most promising first, and take number ${index + 1}. Change only what that idea needs.`,
  );
}

/** A brief gets nothing of a hidden check's score. */
function describeScores({ checks }: Plan, verdicts: VerdictSummary[]): string {
  const shown = verdicts.filter((verdict) => !checks.find(({ name }) => name === verdict.check)?.hidden);
  return shown
    .flatMap(({ check, score: value, interval }) =>
      value === undefined ? [] : `${check} ${describeEstimate({ value, interval })}`,
    )
    .join(", ");
}
