import { type Approval, type Condition, excerpt, oneLine, type Run } from "../../sdk/index.ts";
import type { Branch, ForkNode, Graph } from "./definition.ts";
import { describeExit, type Exit, exitsOf, isEnd, nodeOf } from "./edges.ts";
import { type NodeInput, type NodeResult, verdictsIn, visit } from "./visit.ts";

/** All that one node hands to the next. */
interface Position extends NodeInput {
  at: string;
  /** Whether the node before passed. */
  passed: boolean;
  /** How often each capped edge has been taken. */
  taken: Record<string, number>;
  /** What checks have shown about `work` since the last one that failed. */
  shown: Condition[];
}

/** What is being walked: the whole graph, or one branch as far as its join. */
interface WalkRange {
  graph: Graph;
  join?: string;
  /** `2`, or `2.1` in a fork within a fork. */
  branch?: string;
}

const MOST_SAID = 4000;

/** Walks a graph from its start until the run is satisfied. */
export async function walkGraph(run: Run, graph: Graph): Promise<void> {
  const zeros = Object.fromEntries(Object.keys(graph.nodes).map((name) => [name, 0]));
  const facts = { work: run.start, best: run.start, verdicts: {}, visits: zeros, failures: zeros, said: {} };
  await walk(run, { graph }, { ...facts, at: graph.start, passed: true, taken: {}, shown: [] });
}

function walk(run: Run, range: WalkRange, from: Position): Promise<Position> {
  return run.iterate(from, async (position) => (position.at === range.join ? undefined : step(run, range, position)));
}

async function step(run: Run, range: WalkRange, before: Position): Promise<Position> {
  const { at } = before;
  const node = nodeOf(range.graph, at);
  const here = run.scope(at);
  const entered = { ...before, visits: { ...before.visits, [at]: (before.visits[at] ?? 0) + 1 } };
  if ("fork" in node) return { ...entered, at: node.next, branches: await fork(here, range, node, entered) };

  const refusal = "act" in node && !range.join ? await refusalToAct(here, entered) : undefined;
  if (refusal) return leave(run, range, refusal);
  const visited = await visit(here, node, entered);
  // Work inside a fork is unfinished or may be discarded, so only the result of the join goes to the ratchet.
  return leave(run, range, range.join ? positionAfter(entered, visited) : await keepIfNoWorse(here, entered, visited));
}

async function leave(run: Run, range: WalkRange, after: Position): Promise<Position> {
  const { at } = after;
  const here = run.scope(at);
  const exit = choose(exitsOf(nodeOf(range.graph, at)), after);
  const { to, on, max } = exit;
  await here.record({ type: "node", node: at, outcome: on, next: to, edge: describeExit(exit), branch: range.branch });

  if (isEnd(to)) {
    if (to === "satisfied") return leave(run, range, await conclude(here, after));
    const why = after.said[at] ? `: ${oneLine(after.said[at], 300)}` : "";
    await run.stop(to, `the node "${at}" ${after.passed ? "passed" : "failed"} and leads to ${to}${why}`, { at });
    // A person who resumes wants another try, so the node runs again and its caps start afresh.
    return { ...after, at: forkOf(range.graph, at) ?? at, taken: {} };
  }
  const counted = max === undefined ? {} : { [edgeKey(at, exit)]: timesTaken(after, exit) + 1 };
  return { ...after, at: to, taken: { ...after.taken, ...counted } };
}

/** An irreversible command waits until the work has its proof, and a person has approved any change of behaviour. */
async function refusalToAct(run: Run, position: Position): Promise<Position | undefined> {
  const verdicts = verdictsIn(position.verdicts);
  if (position.shown.length === 0 || verdicts.every(({ basis }) => basis === "opinion")) return undefined;
  const approval = await run.vouch(verdicts, { when: { all: position.shown } });
  return approval.approved ? undefined : sentBack(position, approval);
}

function sentBack(
  position: Position,
  { reason, unproved, returnedTo: work }: Approval & { approved: false },
): Position {
  const said = unproved ? `The checks pass, but ${reason}.` : `A person rejected the result: ${reason}`;
  return { ...positionAfter(position, { passed: false, said, work }), best: work ?? position.best };
}

/** It returns only if the proof is lacking, or a person rejects a change of behaviour. The node has then failed after all. */
async function conclude(run: Run, position: Position): Promise<Position> {
  const [verdicts, options] = [verdictsIn(position.verdicts), { when: { all: position.shown } }];
  for (;;) {
    const approval = await run.vouch(verdicts, options);
    if (approval.approved) return run.done(verdicts, options);
    const { reason, unproved, returnedTo } = approval;
    if (position.passed && (unproved || returnedTo)) return sentBack(position, approval);
    await run.stop("no_progress", unproved ? reason : `a person rejected the result: ${reason}`, { at: "done" });
  }
}

function positionAfter(
  before: Position,
  { passed, said = "", work = before.work, question, judged, chosen }: NodeResult,
): Position {
  const { at, failures } = before;
  const same = work.commit === before.work.commit;
  const fresh = Object.fromEntries((judged?.verdicts ?? []).map((verdict) => [verdict.check, verdict]));
  const shown = same ? before.shown : [];
  return {
    ...before,
    work,
    passed,
    question,
    branches: undefined,
    verdicts: { ...(same && before.verdicts), ...chosen?.verdicts, ...fresh },
    shown: !judged ? shown : passed ? [...shown.filter((old) => !alike(old, judged.when)), judged.when] : [],
    failures: { ...failures, [at]: passed ? 0 : (failures[at] ?? 0) + 1 },
    said: { ...before.said, ...chosen?.said, [at]: excerpt(said, MOST_SAID) },
  };
}

/** Judged work moves the run's branch unless it is worse. Either way it flows on, for the next node to mend. */
async function keepIfNoWorse(run: Run, before: Position, visited: NodeResult): Promise<Position> {
  const after = positionAfter(before, visited);
  if (!visited.judged) return after;
  const { outcome, why } = await run.keep(after.work, visited.judged.rules);
  if (outcome !== "rolled_back") return { ...after, best: after.work };
  const said = [visited.said, `worse than the best so far: ${why}`].filter(Boolean).join("; ");
  return positionAfter(before, { ...visited, passed: false, said });
}

function choose(exits: Exit[], position: Position): Exit {
  const on = position.passed ? "pass" : "fail";
  const open = (exit: Exit): boolean => timesTaken(position, exit) < (exit.max ?? Number.POSITIVE_INFINITY);
  return exits.find((exit) => exit.on === on && open(exit) && (!exit.when || exit.when(position))) as Exit;
}

async function fork(run: Run, range: WalkRange, node: ForkNode, from: Position): Promise<Branch[]> {
  const walks = node.fork.map((first, index) => async (own: Run): Promise<Branch> => {
    const branch = [range.branch, index + 1].filter(Boolean).join(".");
    await own.record({ type: "node", node: from.at, outcome: "fork", next: first, edge: "fork", branch });
    const arrived = await walk(own, { ...range, join: node.next, branch }, { ...from, at: first, passed: true });
    const { work, best, verdicts, visits, failures, said, passed } = arrived;
    return { work, best, verdicts, visits, failures, said, passed };
  });
  const join = nodeOf(range.graph, node.next);
  if ("join" in join && join.join === "any") return [await firstToPass(run, walks)];
  return Promise.all(walks.map((go, index) => go(run.scope(`${index + 1}`))));
}

/** The first branch to pass wins. A branch that fails is returned only if it is the last to finish. */
function firstToPass(run: Run, walks: ((run: Run) => Promise<Branch>)[]): Promise<Branch> {
  let running = walks.length;
  return run.race(
    walks.map((go) => async (own: Run) => {
      const branch = await go(own);
      return --running === 0 || branch.passed ? branch : new Promise<never>(() => {});
    }),
  );
}

function forkOf({ nodes }: Graph, join: string): string | undefined {
  return Object.entries(nodes).find(([, node]) => "fork" in node && node.next === join)?.[0];
}

function edgeKey(node: string, { index }: Exit): string {
  return `${node}/${index}`;
}

function timesTaken({ at, taken }: Position, exit: Exit): number {
  return taken[edgeKey(at, exit)] ?? 0;
}

function alike(one: Condition, other: Condition): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
