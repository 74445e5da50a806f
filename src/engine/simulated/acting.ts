/** Scripted agents, commands and people, under the real limits. */

import { limitsSpec } from "../../effects/schemas/limits.ts";
import { validated } from "../../effects/schemas/mistakes.ts";
import { roleSpec } from "../../effects/schemas/role.ts";
import { selector } from "../../git/patterns.ts";
import { BEHAVIOUR } from "../../journal/judge-state.ts";
import { guardedChanges } from "../../judge/effects.ts";
import { authorshipOf } from "../../judge/handovers.ts";
import { composeBrief } from "../../sdk/brief.ts";
import { describeReached, exhausted, limitOf, type Reached } from "../../sdk/budget.ts";
import type { Snapshot, Work } from "../../sdk/nouns.ts";
import type { Acted, Executed, Input, Output, Reply } from "../../sdk/protocol.ts";
import { Refusal } from "../../sdk/refusal.ts";
import type { Assignment } from "../../sdk/unit-state.ts";
import { Park } from "../../workspace/step.ts";
import { lengthOf } from "./clock.ts";
import { judging } from "./judging.ts";
import type { CommandResult, Response, Writing } from "./script.ts";
import { partOf, type Stage } from "./stage.ts";

export async function session(stage: Stage, key: string, input: Input<"session">): Promise<Output<"session">> {
  const role = validated("the role", roleSpec, input.role);
  const { snapshot, task, context, allowances, unit } = input;
  const files = stage.snapshots.contents(snapshot);
  const own = `role ${role.name}`;
  refuseIf(exhausted(stage.spent, stage.limits));
  for (const { path, limits } of allowances) {
    const reached = exhausted(stage.account(path), validated("the limits of run.child", limitsSpec, limits));
    if (reached) return { spent: path, detail: describeReached(reached) };
  }
  refuseIf(exhausted(stage.account(own), role.limits ?? {}), `for ${own}, `);

  const accounts = [own, ...allowances.map(({ path }) => path)];
  const { goal, scope } = stage.declared.settings;
  const readOnly = role.review ?? false;
  const brief = composeBrief({
    goal,
    task,
    scope,
    context,
    role: role.brief,
    readOnly,
    fixed: [],
    guarded: [],
    partial: false,
  });
  stage.trace.briefs.push(brief);
  stage.charge(accounts, { sessions: 1 });
  const scripted = partOf("agents", stage.script.agents, role.name);
  const turn = stage.play(own, scripted, (turn) => ({ role, files, brief, turn, unit })) ?? {};

  const allowed = Math.min(timeLeft(stage), limitOf({ ...stage.limits, ...role.limits }, "sessionTime"));
  const time = Math.min(lengthOf(turn), allowed);
  await stage.clock.wait(key, time);
  const { dollars, tokens, toolCalls, question, reply = "" } = turn;
  stage.charge(accounts, { dollars, tokens, toolCalls, time });
  stage.trace.path.push(role.name);
  const work = await workOf(stage, key, snapshot, readOnly ? {} : turn, unit);
  const authored = await authorshipOf(judging(stage, key), role.name, snapshot, work.snapshot);
  if (authored) stage.emit(authored);
  return {
    ...work,
    reply: typeof reply === "string" ? reply : JSON.stringify(reply),
    question,
    cut: lengthOf(turn) > allowed ? "it ran out of time" : undefined,
    last: exhausted(stage.spent, stage.limits) && true,
  };
}

export async function exec(stage: Stage, key: string, { command, snapshot, unit }: Input<"exec">): Promise<Executed> {
  refuseIf(outOfTime(stage));
  const { exitCode = 0, output = "", ...writing } = await perform(stage, key, command, snapshot);
  stage.trace.path.push(`exec: ${command}`);
  return { ...(await workOf(stage, key, snapshot, writing, unit)), exitCode, output };
}

export async function act(stage: Stage, key: string, { command, snapshot }: Input<"act">): Promise<Acted> {
  const { exitCode = 0, output = "" } = await perform(stage, key, command, snapshot);
  stage.trace.path.push(`act: ${command}`);
  return { outcome: "ran", exitCode, output };
}

export async function request(stage: Stage, key: string, asked: Input<"request">): Promise<Reply> {
  const { kind, text, commit, behaviour, deadline = Number.POSITIVE_INFINITY } = asked;
  const response = stage.play<typeof asked, Response>("the person", stage.script.person, () => asked);
  const delay = response ? lengthOf(response) : Number.POSITIVE_INFINITY;
  if (!Number.isFinite(Math.min(delay, deadline))) throw new Park("needs_human", `${kind}: ${text}`);
  await stage.clock.wait(key, Math.min(delay, deadline), { idle: true });

  const reply: Reply = response && delay <= deadline ? replyOf(response) : { outcome: "expired", text: "" };
  if (reply.outcome === (kind === "question" ? "approved" : "answered"))
    throw new Error(`the script's person ${reply.outcome} the ${kind} "${text}", which takes another kind of reply`);
  if (reply.outcome === "approved" && commit) stage.emit({ type: "approved", key: commit });
  if (reply.outcome === "approved" && behaviour) stage.emit({ type: "approved", key: BEHAVIOUR + commit });
  if (reply.outcome === "rejected" && behaviour) stage.emit({ type: "rejected", key: `${commit}` });
  stage.trace.path.push(`${kind}: ${reply.outcome}`);
  return reply;
}

export async function sleep(stage: Stage, key: string, { milliseconds }: Input<"sleep">): Promise<null> {
  const { clock, alarms } = stage;
  const until = alarms.get(key) ?? clock.now + milliseconds;
  alarms.set(key, until);
  while (clock.now < until) {
    refuseIf(outOfTime(stage));
    await clock.wait(key, Math.min(until - clock.now, timeLeft(stage)));
  }
  return null;
}

export async function stop(stage: Stage, key: string, { reason, detail, at, now }: Input<"stop">): Promise<null> {
  if ((reason as string) === "satisfied") throw new Refusal("only run.done satisfies a run");
  if (stage.stopped.has(key)) return null;
  const reached = reason === "no_progress" ? exhausted(stage.spent, stage.limits) : undefined;
  if (reached) throw new Park("budget_exceeded", `${describeReached(reached)} (and ${detail})`, { at });
  throw new Park(reason, detail, { at, now });
}

export async function record(stage: Stage, _key: string, milestone: Input<"record">): Promise<null> {
  const { trace } = stage;
  stage.emit(milestone);
  if (milestone.type === "plan") {
    stage.plannedSessions = milestone.sessions;
    for (const { id } of milestone.units) trace.units[id] ??= { state: "pending", attempts: 0 };
  }
  if (milestone.type === "unit") {
    const { state, attempts, blockedBy, proof } = milestone;
    trace.units[milestone.unit] = { state, attempts, blockedBy, proof };
  }
  if (milestone.type === "lap") trace.laps.push(milestone.outcome);
  if (milestone.type === "node" && milestone.outcome !== "fork") trace.nodes.push(milestone.node);
  return null;
}

export async function perform(stage: Stage, key: string, command: string, snapshot: Snapshot): Promise<CommandResult> {
  const scripted = partOf("commands", stage.script.commands, command);
  const result = stage.play(`command ${command}`, scripted, () => stage.snapshots.contents(snapshot)) ?? {};
  await stage.clock.wait(key, lengthOf(result));
  return result;
}

async function workOf(
  stage: Stage,
  key: string,
  from: Snapshot,
  { write, explanation }: Writing,
  unit?: Assignment,
): Promise<Work> {
  const work = stage.snapshots.write(from, write);
  const { snapshot } = work;
  if (explanation)
    stage.emit({ type: "justified", key: snapshot.commit, explanations: [{ snapshot, text: explanation }] });
  const within = unit?.scopes.map((globs) => selector(globs)) ?? [];
  return {
    ...{ ...work, explanation },
    guarded: await guardedChanges(judging(stage, key), from, snapshot),
    outside: work.changed.filter((path) => !within.every((holds) => holds(path))),
  };
}

function replyOf(response: NonNullable<Response>): Reply {
  if ("answer" in response) return { outcome: "answered", text: response.answer };
  if ("reject" in response) return { outcome: "rejected", text: response.reject };
  return { outcome: response.approve === true ? "approved" : "rejected", text: "" };
}

function timeLeft({ limits, spent }: Stage): number {
  return limitOf(limits, "time") - spent.time;
}

function outOfTime(stage: Stage): Reached | undefined {
  if (timeLeft(stage) > 0) return undefined;
  return { meter: "time", used: stage.spent.time, limit: limitOf(stage.limits, "time") };
}

function refuseIf(reached: Reached | undefined, whose = ""): void {
  if (reached) throw new Park("budget_exceeded", whose + describeReached(reached));
}
