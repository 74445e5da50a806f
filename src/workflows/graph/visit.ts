/** What each kind of node does with the work. */

import {
  type Condition,
  checkInOrder,
  describeDropped,
  describeResult,
  excerpt,
  listed,
  type RatchetRules,
  type Run,
  type Snapshot,
  section,
  sections,
  type Verdict,
} from "../../sdk/index.ts";
import { describePutBack, judgeWork } from "../judge-work.ts";
import { planOf } from "../loop/plan.ts";
import { loop } from "../loop.ts";
import type {
  AgentNode,
  Branch,
  CheckNode,
  CodeNode,
  Facts,
  ForkNode,
  JoinNode,
  LoopNode,
  Node,
  PersonNode,
} from "./definition.ts";

/** What a node is given. */
export interface NodeInput extends Facts {
  /** What an agent wrote to BLOCKED.md at the node before. */
  question?: string;
  /** At a join. */
  branches?: Branch[];
}

export interface NodeResult {
  passed: boolean;
  said?: string;
  work?: Snapshot;
  question?: string;
  /** Set by nodes that run checks: the verdicts, the condition that they are to meet, and the ratchet's rules. */
  judged?: { verdicts: Verdict[]; when: Condition; rules?: RatchetRules };
  /** The branch that a join chose. */
  chosen?: Branch;
}

export function visit(run: Run, node: Exclude<Node, ForkNode>, input: NodeInput): Promise<NodeResult> {
  if ("agent" in node) return agent(run, node, input);
  if ("check" in node) return check(run, node, input);
  if ("code" in node) return code(run, node, input);
  if ("loop" in node) return subLoop(run, node, input);
  return "join" in node ? join(run, node, input) : person(run, node, input);
}

export function verdictsIn(verdicts: Facts["verdicts"]): Verdict[] {
  return Object.values(verdicts).filter((verdict) => verdict !== undefined);
}

function describeSaid(said: Facts["said"]): string | undefined {
  const words = Object.entries(said).map(([name, text]) => text && `## ${name}\n\n${text}`);
  return section("What earlier steps said", sections(...words));
}

async function agent(run: Run, node: AgentNode, { work, verdicts, said }: NodeInput): Promise<NodeResult> {
  // A reviewer judges the work, and not its author's account of it.
  const context = node.agent.review ? undefined : describeSaid(said);
  const { snapshot, reply, question, cut, review } = await run.agent(node.agent, work, {
    context,
    feedback: verdictsIn(verdicts),
  });
  if (review) return { passed: review.status === "approved", said: review.findings.join("\n"), question };
  return { passed: !question && !cut, said: question ?? sections(cut, reply), work: snapshot, question };
}

async function check(run: Run, node: CheckNode, { work, best }: NodeInput): Promise<NodeResult> {
  const judgeAll = (snapshot: Snapshot): Promise<Verdict[]> =>
    checkInOrder([node.check].flat(), snapshot, (one) => run.check(one, snapshot));
  const { snapshot, verdicts, putBack } = await judgeWork(run, work, judgeAll, { to: best });
  const unmet = verdicts.filter(({ status }) => status !== "pass");
  const said = unmet.map(
    (verdict) => `${verdict.check}: ${verdict.status} ${verdict.hidden ? "" : describeResult(verdict)}`,
  );
  const when = { all: verdicts.map((verdict) => verdict.check) };
  const dropped = putBack?.dropped.length ? `And ${describeDropped(putBack.dropped)}.` : undefined;
  return {
    passed: unmet.length === 0 && !dropped,
    said: sections(said.map((line) => line.trim()).join(", "), putBack && describePutBack(putBack), dropped),
    work: snapshot,
    judged: { verdicts, when },
  };
}

async function code(run: Run, node: CodeNode, facts: NodeInput): Promise<NodeResult> {
  if (typeof node.code === "string") {
    const { exitCode, output, snapshot } = await run.exec(node.code, facts.work);
    return { ...ofCommand(node.code, exitCode, output), work: snapshot };
  }
  const result = await node.code(run, facts);
  if (typeof result === "boolean") return { passed: result };
  if (typeof result?.commit !== "string") throw new TypeError("a code node must return a snapshot, true or false");
  return { passed: true, work: { commit: result.commit, tree: result.tree } };
}

async function person(run: Run, node: PersonNode, { work, question }: NodeInput): Promise<NodeResult> {
  const options = { deadline: node.deadline };
  if ("ask" in node) {
    const text = question ?? node.ask;
    const answer = await run.ask(text, options);
    if (answer === undefined) return { passed: false, said: `Nobody answered: ${text}` };
    return { passed: true, said: `A person was asked: ${excerpt(text, 600)}\nThey answered: ${answer}` };
  }
  if ("approve" in node) {
    const approval = await run.approve(node.approve, work, options);
    return approval.approved ? { passed: true } : { passed: false, said: `Not approved: ${approval.reason}` };
  }
  const action = await run.act(node.act, work, options);
  if (action.outcome === "ran") return ofCommand(node.act, action.exitCode, action.output);
  return {
    passed: false,
    said: `${action.outcome === "unknown" ? "It may have run" : "Not approved"}: ${action.reason}`,
  };
}

function ofCommand(command: string, exitCode: number, output: string): NodeResult {
  return exitCode === 0 ? { passed: true } : { passed: false, said: `\`${command}\` exited ${exitCode}\n${output}` };
}

async function subLoop(run: Run, node: LoopNode, { work, said }: NodeInput): Promise<NodeResult> {
  const options = { proof: run.proof ?? "checks", ...node.loop, goal: sections(node.loop.goal, describeSaid(said)) };
  const result = await run.child((child) => loop(child, options), { name: "loop", start: work, limits: node.limits });
  const { done: when, rules } = planOf(node.loop);
  return result.stop === "satisfied"
    ? { passed: true, work: result.snapshot, judged: { verdicts: result.verdicts, when, rules } }
    : { passed: false, work: result.snapshot, said: result.detail, judged: { verdicts: [], when, rules } };
}

async function join(run: Run, node: JoinNode, { branches = [], work }: NodeInput): Promise<NodeResult> {
  if (node.join !== "all") {
    const chosen = node.join === "any" ? branches.find(({ passed }) => passed) : node.join(branches);
    return chosen ? { passed: true, work: chosen.work, chosen } : { passed: false, said: "no branch would do" };
  }
  const failed = branches.flatMap(({ passed }, index) => (passed ? [] : [`${index + 1}`]));
  if (failed.length > 0) return { passed: false, said: `not every branch passed: ${listed(failed)} did not` };
  let merged = work;
  for (const branch of branches) {
    const result = await run.merge(merged, branch.work);
    if (result.outcome === "conflict")
      return { passed: false, said: `the branches conflict in ${listed(result.paths)}` };
    merged = result.snapshot;
  }
  return { passed: true, work: merged };
}
