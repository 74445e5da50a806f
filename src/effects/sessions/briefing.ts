import { writeFileSync } from "node:fs";
import { describeProtection } from "../../judge/protection/describe.ts";
import { type BriefParts, composeBrief, section, sections, wholeBrief } from "../../workflow/brief.ts";
import type { Role, Snapshot } from "../../workflow/nouns.ts";
import type { Input } from "../../workflow/protocol.ts";
import { clearInside } from "../../workspace/files.ts";
import { WHOLE_BRIEF } from "../../workspace/wiki/desk.ts";
import { hear } from "../memory/messages.ts";
import { currentNotes, describeNotes } from "../memory/notes.ts";
import { blocked, type Step } from "../step.ts";

/** Gathers what a session is told, and returns the function that writes it out. `notes` is the session's own folder. */
export async function briefFor(
  step: Step,
  { role, snapshot, task, context, unit }: Input<"session">,
  notes: string,
  partial: boolean,
): Promise<() => string> {
  const { site } = step;
  const ledger = step.ledger();
  const { goal, scope } = ledger.settings;
  const readOnly = role.review ?? false;
  const { fixed, guarded } = await describeProtection(await site.protection(ledger));
  const known: BriefParts = {
    goal,
    task,
    role: roleBrief(step, role),
    skills: skillsOf(step, role),
    explanation: site.started.rebuilds?.explanation,
    readOnly,
    fixed,
    guarded: site.started.judgesChanges && guarded,
    scope,
    notes: readOnly ? undefined : describeNotes(currentNotes(step)),
    context: sections(
      readOnly
        ? toReview(unit?.base ?? site.started.start, snapshot)
        : section("Left out of an earlier session's work", step.find("kept_out", `/${unit?.id ?? ""}`)?.text),
      context,
    ),
    partial,
  };
  return () => {
    const parts = { ...known, messages: readOnly ? undefined : hear(step, unit?.id) };
    const [brief, whole] = [composeBrief(parts), wholeBrief(parts)];
    if (brief !== whole) {
      writeFileSync(clearInside(notes, WHOLE_BRIEF), whole);
      site.warnOnce(step, `a brief of ${role.name} was shortened to 24 KB; its session can read the rest in a file`);
    }
    return brief;
  };
}

function roleBrief({ site }: Step, { brief, briefFile }: Role): string {
  const file = briefFile === undefined ? undefined : site.pinText(briefFile);
  if (typeof file === "object") throw blocked(file);
  return sections(brief, file);
}

function skillsOf({ site }: Step, { skills = [] }: Role): BriefParts["skills"] {
  return skills.map((name) => {
    const skill = site.pinSkill(name);
    if ("problem" in skill) throw blocked(skill);
    return skill;
  });
}

function toReview(from: Snapshot, to: Snapshot): string | undefined {
  if (from.commit === to.commit) return undefined;
  return section("The work so far", `See it with \`git diff ${from.commit.slice(0, 12)} ${to.commit.slice(0, 12)}\`.`);
}
