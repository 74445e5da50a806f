import { ChangeTooLarge, largestChange } from "../git/change-size.ts";
import { readInside } from "../git/files.ts";
import { subjectIn, withoutCommands } from "../git/subject.ts";
import type { Tree } from "../git/tree.ts";
import type { SessionEnded } from "../journal/events.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import { authorshipOf } from "../judge/handovers.ts";
import { describeProtection } from "../judge/protection/describe.ts";
import { protectionOf } from "../judge/protection/of-run.ts";
import { BLOCKED, type NotesCopy } from "../notes/copy.ts";
import { withNotes } from "../notes/notes.ts";
import { updateRecord } from "../notes/record.ts";
import { sections } from "../sdk/brief.ts";
import type { Session, Work } from "../sdk/nouns.ts";
import type { Input } from "../sdk/protocol.ts";
import { excerpt, inert } from "../sdk/words.ts";
import { briefFor } from "../sessions/briefing.ts";
import { ChildLimitReached, runExhausted, SessionBudget } from "../sessions/budget.ts";
import { curateNotes } from "../sessions/curate-notes.ts";
import { runAgent } from "../sessions/run-agent.ts";
import { whoseSession } from "../sessions/takeover.ts";
import { inThrowawayCopy } from "../sessions/throwaway-copy.ts";
import type { Effect, Step } from "../workspace/step.ts";
import { limitsSpec } from "./schemas/limits.ts";
import { validated } from "./schemas/mistakes.ts";
import { roleSpec } from "./schemas/role.ts";
import { explanationIn, inWorkTree, type WorkMessage } from "./work.ts";

const LONGEST_QUESTION = 8000;

/** The session itself. It is real, or in a simulated run scripted. */
type SessionBody = (step: Step, input: Input<"session">, budget: SessionBudget) => Promise<Session>;

/** The `session` effect around a body: it checks the input, opens the budget, and notes who edited guarded files. */
export function sessionEffect(body: SessionBody): Effect<"session"> {
  return async (step, given) => {
    const input = { ...given, role: validated("the role", roleSpec, given.role) };
    const { role, snapshot, allowances } = input;
    for (const { limits } of allowances) validated("the limits of run.child", limitsSpec, limits);
    await step.runContext.requireOwnSnapshots(snapshot);
    try {
      const session = await body(step, input, new SessionBudget(step, role, allowances));
      const authored =
        !role.review && (await authorshipOf(judgeContextOf(step), role.name, snapshot, session.snapshot));
      if (authored) step.emitWithResult(authored);
      return { ...session, last: runExhausted(step) ? true : undefined, sessionsSoFar: step.ledger().spent.sessions };
    } catch (error) {
      if (error instanceof ChildLimitReached) return { spent: error.path, detail: error.message };
      throw error;
    }
  };
}

/** One fresh session of an agent in a role: snapshot in, snapshot out. */
export const session = sessionEffect(async (step, input, budget) => {
  const { role, snapshot, unit } = input;
  // A session that ended just before a crash is not run again: only its snapshot is still to be taken.
  let ended: SessionEnded | undefined = step.find("session_ended", step.key);
  const runOnce = async (tree: Tree, notes: string, partial: boolean, notesCopy?: NotesCopy): Promise<WorkMessage> => {
    const files = notesCopy && { tree, notesCopy };
    const restored = files !== undefined && (await step.worker?.restoreSession(files));
    if (!ended) {
      // On Temporal a retry may run on another machine, so the session's files are saved however it ends.
      const stopSaving = files && step.worker?.keepSavingSession(files);
      try {
        ended = await runSession(step, input, budget, { tree, notes, partial: restored || partial });
      } finally {
        await stopSaving?.();
        await step.worker?.saveSession(files, ended);
      }
      step.emit(ended);
    }
    const { reply, explanation } = ended;
    return { subject: subjectIn(reply), body: commitBody(step, input, reply), explanation };
  };

  let work: Work = { snapshot, changed: [], tampered: [] };
  const whose = whoseSession(step, input);
  if (whose === "nobody") return { ...work, reply: "" };
  if (!ended) budget.admit();
  if (role.review) await inThrowawayCopy(step, snapshot, (tree, notes) => runOnce(tree, notes, false));
  else {
    // A step that is repeated after a crash has already tidied the notes.
    if (!step.find("session", step.key) && whose === "agent") await curateNotes(step, input);
    await updateRecord(step);
    work = await inWorkTree(step, snapshot, unit, (tree, partial) =>
      withNotes(step, (notes, notesCopy) => runOnce(tree, notes, partial, notesCopy)),
    );
  }
  const { reply = "", question, cut } = ended ?? {};
  return { ...work, reply, question, cut };
});

async function runSession(
  step: Step,
  input: Input<"session">,
  budget: SessionBudget,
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
  const { ending, reply, cut } = await runAgent(step, {
    role,
    budget,
    tree,
    notes,
    lap,
    unit,
    ignoreAgentFiles: role.review ?? false,
    seesRecord: !role.review,
    brief: async (again) =>
      briefFor(step, input, {
        notes,
        partial: (again || place.partial) && (await edited()),
        ...(await describeProtection(await protectionOf(step.runContext, step.ledger()))),
      }),
    // If the reply is optional, an agent that fails at once has only given no reply, and does not block the run.
    didSomething: async () => input.optional || (asked() ?? explanationIn(notes)) !== undefined || edited(),
  });
  return {
    type: "session_ended",
    key: step.key,
    ending,
    reply,
    cut,
    question: step.runContext.hide(asked()),
    explanation: step.runContext.hide(explanationIn(notes)),
  };
}

function commitBody({ runContext }: Step, { role, lap, unit }: Input<"session">, reply: string): string {
  const trailers = [
    `Pawl-Run: ${runContext.started.run}`,
    `Pawl-Role: ${role.name}`,
    ...(unit ? [`Pawl-Unit: ${unit.id}`] : []),
    ...(lap ? [`Pawl-Lap: ${lap}`] : []),
  ];
  const account = withoutCommands(excerpt(inert(reply).trim(), 1000));
  return sections(account && `The agent's account:\n\n${account.replace(/^/gm, "  ")}`, trailers.join("\n"));
}
