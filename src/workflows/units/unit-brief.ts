import {
  type Check,
  describeVerdicts,
  excerpt,
  fenced,
  listed,
  oneLine,
  section,
  sections,
  type Verdict,
} from "../../sdk/index.ts";
import type { Board } from "./board.ts";
import type { Planned } from "./unit.ts";

export function describeConstraints(constraints: string[]): string | undefined {
  return section(
    "Constraints learned in this project",
    excerpt(constraints.map((line) => `- ${line}`).join("\n"), 4000),
  );
}

/** What a unit's session is told. A correction brings back this unit's own verdict, reason, evidence and scope. */
export function unitBrief(
  board: Board,
  unit: Planned,
  checks: Check[],
  verdicts: Verdict[],
  asked: string | undefined,
): { task?: string; context: string } {
  const { told = [], corrections = [] } = board.detailsOf(unit.id);
  const given = unit.needs
    .slice(0, 20)
    .map((id) => `- ${id}: ${oneLine(unit.passes[id] ?? board.units.get(id)?.goal ?? "", 200)}`);
  const rules = [
    "Other units are in other hands: do this one only.",
    ...unit.scopes.map((scope) => `Change nothing outside ${listed(scope, 20)}, or the attempt fails.`),
    unit.unprotect && `For this unit you may change ${listed(unit.unprotect, 20)}.`,
    unit.red && "Write only the tests. They are meant to fail until a later unit makes them pass.",
    !unit.red && asked,
  ];
  const latest = corrections.at(-1);
  const context = sections(
    board.plan.splitter ? undefined : describeConstraints(board.state.constraints),
    section("Already in the tree, from the units that it needs", given.join("\n")),
    section("What you need to know", excerpt(sections(...told), 5000)),
    describeVerdicts(verdicts, checks, board.plan.reversed),
    section(
      "Why it came back",
      sections(
        corrections.map(({ reason }) => `- ${oneLine(reason, 1200)}`).join("\n"),
        fenced(latest?.evidence ?? "", 3000),
      ),
    ),
  );
  return { task: section(`Your unit: ${unit.id}`, sections(unit.goal, rules.filter(Boolean).join(" "))), context };
}

export function reviewBrief({ id, goal }: Planned): string | undefined {
  return section(`The unit to review: ${id}`, goal);
}
