import { authorshipOf } from "../judge/handovers.ts";
import { sections } from "../workflow/brief.ts";
import type { Session, Work } from "../workflow/nouns.ts";
import type { Input } from "../workflow/protocol.ts";
import { excerpt, inert } from "../workflow/words.ts";
import { ChangeTooLarge, largestChange } from "../workspace/change-size.ts";
import { readInside } from "../workspace/files.ts";
import { subjectIn } from "../workspace/subject.ts";
import type { Tree } from "../workspace/tree.ts";
import { BLOCKED, type Desk } from "../workspace/wiki/desk.ts";
import type { SessionEnded } from "./events.ts";
import { judging } from "./judging.ts";
import { withNotes } from "./memory/notes.ts";
import { updateRecord } from "./memory/scribe.ts";
import { upkeep } from "./memory/upkeep.ts";
import { accepted } from "./mistakes.ts";
import { briefFor } from "./sessions/briefing.ts";
import { converse } from "./sessions/converse.ts";
import { inThrowawayCopy } from "./sessions/impartial.ts";
import { AllowanceSpent, Meter, runExhausted } from "./sessions/meter.ts";
import { limitsSpec } from "./specs/limits.ts";
import { roleSpec } from "./specs/role.ts";
import type { Effect, Step } from "./step.ts";
import { type Account, explanationIn, inWorkTree } from "./work.ts";

const LONGEST_QUESTION = 8000;

/** One fresh session of an agent in a role: snapshot in, snapshot out. */
export const session: Effect<"session"> = async (step, given) => {
  const input = { ...given, role: accepted("the role", roleSpec, given.role) };
  const { role, snapshot, allowances, unit } = input;
  for (const { limits } of allowances) accepted("the limits of run.child", limitsSpec, limits);
  await step.site.vouchFor(snapshot);
  const meter = new Meter(step, role, allowances);
  // A session that ended just before a crash is not run again: only its snapshot is still to be taken.
  let ended: SessionEnded | undefined = step.find("session_ended", step.key);
  const talk = async (tree: Tree, notes: string, partial: boolean, desk?: Desk): Promise<Account> => {
    const own = desk && { tree, desk };
    const restored = own !== undefined && (await step.fleet?.unshelve(own));
    if (!ended) {
      // However it goes, the step's next try may be on another machine.
      const stopSaving = own && step.fleet?.keepShelving(own);
      try {
        ended = await hold(step, input, meter, { tree, notes, partial: restored || partial });
      } finally {
        await stopSaving?.();
        await step.fleet?.shelve(own, ended);
      }
      step.emit(ended);
    }
    const { reply, explanation } = ended;
    return { subject: subjectIn(reply), body: commitBody(step, input, reply), explanation };
  };

  try {
    if (!ended) meter.admit();
    let work: Work = { snapshot, changed: [], tampered: [] };
    if (role.review) await inThrowawayCopy(step, snapshot, (tree, notes) => talk(tree, notes, false));
    else {
      // A step that is being repeated goes straight back to its work.
      if (!step.find("session", step.key)) await upkeep(step, input);
      await updateRecord(step);
      work = await inWorkTree(step, snapshot, unit, (tree, partial) =>
        withNotes(step, (notes, desk) => talk(tree, notes, partial, desk)),
      );
      const authored = await authorshipOf(judging(step), role.name, snapshot, work.snapshot);
      if (authored) step.emitWithResult(authored);
    }
    const { reply = "", question, cut } = ended ?? {};
    return { ...work, reply, question, cut, last: runExhausted(step) ? true : undefined } satisfies Session;
  } catch (error) {
    if (error instanceof AllowanceSpent) return { spent: error.path, detail: error.message };
    throw error;
  }
};

async function hold(
  step: Step,
  input: Input<"session">,
  meter: Meter,
  place: { tree: Tree; notes: string; partial: boolean },
): Promise<SessionEnded> {
  const { role, snapshot, lap, unit } = input;
  const { tree, notes } = place;
  const asked = (): string | undefined => {
    const text = readInside(notes, BLOCKED, LONGEST_QUESTION)?.toString();
    return text === undefined ? undefined : inert(text).trim() || `${role.name} gave up and did not say why.`;
  };
  const edited = async (): Promise<boolean> => {
    if (role.review) return false;
    try {
      return (await tree.preview(largestChange(step.ledger().settings.limits))) !== snapshot.tree;
    } catch (error) {
      if (error instanceof ChangeTooLarge) return true;
      throw error;
    }
  };
  const { ending, reply, cut } = await converse(step, {
    role,
    meter,
    tree,
    notes,
    lap,
    unit,
    impartial: role.review ?? false,
    seesRecord: !role.review,
    brief: async (again) => briefFor(step, input, notes, (again || place.partial) && (await edited())),
    // Where the run can do without the reply, failing at once is one more way to give none.
    didSomething: async () => input.optional || (asked() ?? explanationIn(notes)) !== undefined || edited(),
  });
  return {
    type: "session_ended",
    key: step.key,
    ending,
    reply,
    cut,
    question: step.site.hide(asked()),
    explanation: step.site.hide(explanationIn(notes)),
  };
}

function commitBody({ site }: Step, { role, lap, unit }: Input<"session">, reply: string): string {
  const trailers = [
    `Pawl-Run: ${site.started.run}`,
    `Pawl-Role: ${role.name}`,
    ...(unit ? [`Pawl-Unit: ${unit.id}`] : []),
    ...(lap ? [`Pawl-Lap: ${lap}`] : []),
  ];
  const account = excerpt(inert(reply).trim(), 1000);
  return sections(account && `The agent's account:\n\n${account.replace(/^/gm, "  ")}`, trailers.join("\n"));
}
