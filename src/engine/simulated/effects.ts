/** The real effects, with the script in place of every agent, command and person. */

import { EFFECTS, type EffectTable } from "../../effects/index.ts";
import { PENDING } from "../../effects/probe.ts";
import { sessionEffect } from "../../effects/session.ts";
import { classifyWork } from "../../effects/work.ts";
import { composeBrief } from "../../sdk/brief.ts";
import { limitOf } from "../../sdk/budget.ts";
import type { Session, Snapshot, Work } from "../../sdk/nouns.ts";
import type { Input, Reply } from "../../sdk/protocol.ts";
import type { Assignment } from "../../sdk/unit-state.ts";
import { type SessionBudget, timeLeft } from "../../sessions/budget.ts";
import type { Step } from "../../workspace/step.ts";
import { lengthOf } from "./clock.ts";
import type { SimulatedRun } from "./run.ts";
import type { CommandResult, Response, Writing } from "./script.ts";

export function simulatedEffects(run: SimulatedRun): EffectTable {
  const { player, snapshots, clock } = run;
  const runCommand = async (
    step: Step,
    command: string,
    snapshot: Snapshot,
  ): Promise<Required<Pick<CommandResult, "exitCode" | "output">> & Writing> => {
    const { exitCode = 0, output = "", ...writing } = player.command(command, snapshots.contents(snapshot));
    await clock.wait(lengthOf(writing), step.signal);
    return { ...writing, exitCode, output };
  };
  return {
    ...EFFECTS,
    session: sessionEffect((step, input, budget) => session(run, step, input, budget)),
    request: (step, input) => request(run, step, input),
    async check(step, input) {
      const verdict = await EFFECTS.check(step, input);
      await clock.wait(lengthOf(player.finding(verdict.check, snapshots.contents(input.snapshot))), step.signal);
      return verdict;
    },
    async exec(step, { command, snapshot, unit }) {
      // This stops the run if it has no time left.
      timeLeft(step);
      const { exitCode, output, ...writing } = await runCommand(step, command, snapshot);
      return { ...(await workOf(run, step, snapshot, writing, unit)), exitCode, output };
    },
    async act(step, { command, snapshot }) {
      const { exitCode, output } = await runCommand(step, command, snapshot);
      return { outcome: "ran", exitCode, output };
    },
    async probe(step, { command }) {
      const { exitCode, output } = await runCommand(step, command, snapshots.start);
      if (exitCode === 0) return { state: "resolved", value: output };
      return exitCode === PENDING ? { state: "pending" } : { state: "missing", why: `it exited ${exitCode}` };
    },
    async constraints(_step, { add }) {
      run.constraints.push(...add);
      return [...run.constraints];
    },
    // A simulated run has no task file.
    tick: async (_step, { snapshot }) => snapshot,
  };
}

async function session(
  run: SimulatedRun,
  step: Step,
  input: Input<"session">,
  budget: SessionBudget,
): Promise<Session> {
  const { role, snapshot, task, context, unit } = input;
  budget.admit();
  const { goal, scope } = run.declared.settings;
  const readOnly = role.review ?? false;
  const unprotected = { fixed: [], guarded: [], partial: false };
  const brief = composeBrief({ goal, task, scope, context, role: role.brief, readOnly, ...unprotected });
  run.briefs.push(brief);
  const charged = { type: "usage", key: step.key, accounts: budget.accounts } as const;
  step.emit({ ...charged, spend: { sessions: 1 } });
  const turn = run.player.turn({ role, files: run.snapshots.contents(snapshot), brief, unit });

  const allowed = Math.min(timeLeft(step), limitOf(budget.limits, "sessionTime"));
  const time = Math.min(lengthOf(turn), allowed);
  await run.clock.wait(time, step.signal);
  const { dollars, tokens, toolCalls, question, reply = "" } = turn;
  step.emit({ ...charged, spend: { dollars, tokens, toolCalls, time } });
  return {
    ...(await workOf(run, step, snapshot, readOnly ? {} : turn, unit)),
    reply: typeof reply === "string" ? reply : JSON.stringify(reply),
    question,
    cut: lengthOf(turn) > allowed ? "it ran out of time" : undefined,
  };
}

/** The scripted reply is journalled while the real effect waits for one, as a reply from the inbox would be. */
function request({ player }: SimulatedRun, step: Step, input: Input<"request">): Promise<Reply> {
  const { key } = step;
  const wait: Step["wait"] = async (reason, expires) => {
    const response = player.response(input);
    const due = response ? Date.now() + lengthOf(response) : Number.POSITIVE_INFINITY;
    await step.wait(reason, Math.min(due, expires));
    if (!response || due > expires) return;
    const reply = replyOf(response);
    if (reply.outcome === (input.kind === "question" ? "approved" : "answered"))
      throw new Error(
        `the script's person ${reply.outcome} the ${input.kind} "${input.text}", which takes another kind of reply`,
      );
    step.emit({ type: "reply", key, id: step.find("request", key)?.id ?? "", ...reply });
  };
  // The command is left out because no file is fixed, so there are no scripts of it to compare.
  return EFFECTS.request({ ...step, wait }, { ...input, command: undefined });
}

function replyOf(response: NonNullable<Response>): Reply {
  if ("answer" in response) return { outcome: "answered", text: response.answer };
  if ("reject" in response) return { outcome: "rejected", text: response.reject };
  return { outcome: response.approve === true ? "approved" : "rejected", text: "" };
}

function workOf(run: SimulatedRun, step: Step, from: Snapshot, writing: Writing, unit?: Assignment): Promise<Work> {
  return classifyWork(
    step,
    from,
    { ...run.snapshots.write(from, writing.write), explanation: writing.explanation },
    unit,
  );
}
