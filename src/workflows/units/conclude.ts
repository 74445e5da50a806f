import {
  type Check,
  type Condition,
  checkInOrder,
  count,
  describeCondition,
  holds,
  listed,
  type Snapshot,
  type Verdict,
} from "../../sdk/index.ts";
import { stopForFailedAction } from "../stops.ts";
import type { Board } from "./board.ts";
import { distil } from "./learner.ts";
import { lastingChecks } from "./queue.ts";
import { reopen } from "./reopen.ts";
import { retryAfterResume } from "./scheduler.ts";

/** Once nothing can go on: judges the whole, and ends the run. It returns when there is more to do. */
export async function conclude(board: Board): Promise<void> {
  const { run, plan, state } = board;
  const own = await judgeLanded(board);
  const broken = own.filter(({ verdict }) => verdict.status !== "pass" && verdict.status !== "skipped");
  if (broken.length > 0 && (await sendBackCulprits(board, broken))) return;
  await distil(board);

  const roots = board.having("failed", "blocked").filter((id) => board.statusOfUnit(id).at !== undefined);
  if (roots.length > 0) {
    const causes = roots.slice(0, 5).map((id) => `${id}: ${board.statusOfUnit(id).why}`);
    const detail = `${board.having("done").length} of ${count(board.units.size, "unit")} landed. ${causes.join("\n")}`;
    await run.stop("blocked", roots.length > 5 ? `${detail}\nand ${roots.length - 5} more` : detail, {
      at: board.statusOfUnit(roots[0] ?? "").at,
    });
    return void (await retryAfterResume(board, true));
  }

  const [left] = board.having("pending", "waiting", "running", "blocked");
  if (left !== undefined) throw new Error(`the unit ${left} was never finished, and nothing is holding it up`);

  const snapshot = state.tip;
  const verdicts = [
    ...(await checkInOrder(plan.checks, snapshot, (check) => run.check(check, snapshot, { clean: true }))),
    ...own.map(({ verdict }) => verdict),
  ];
  const when: Condition = {
    all: [...(plan.done === undefined ? [] : [plan.done]), ...own.map(({ check }) => check.name)],
  };
  if (!holds(when, verdicts)) {
    const unmet =
      plan.done !== undefined && !holds(plan.done, verdicts)
        ? describeCondition(plan.done)
        : listed(broken.map(({ check }) => check.name));
    return run.stop(
      "no_progress",
      `every unit has landed, but ${unmet} does not hold. Add a unit for what is left, and start a run --from this one`,
      { at: "done" },
    );
  }
  const claim = { when, proof: "checks", eachUnit: true } as const;
  const approval = await run.vouch(verdicts, {
    ...claim,
    among: state.landings.map((landing) => landing.snapshot.commit),
  });
  if (!approval.approved) {
    if (approval.returnedTo) return reopen(board, approval.returnedTo, approval.reason);
    const detail = approval.unproved
      ? `every unit has landed, but ${approval.reason}`
      : `a person rejected the result: ${approval.reason}. To ship part of it: pawl merge --without UNIT`;
    return run.stop("no_progress", detail, { at: "done" });
  }
  if (plan.action !== undefined) {
    const action = await run.act(plan.action, snapshot);
    if (action.outcome === "rejected")
      return run.stop("no_progress", `a person rejected \`${plan.action}\`: ${action.reason}`, { at: "then" });
    if (action.outcome === "ran" && action.exitCode !== 0) return stopForFailedAction(run, plan.action, action);
  }
  return run.done(verdicts, claim);
}

interface Judged {
  id: string;
  check: Check;
  verdict: Verdict;
}

/** Every landed unit's own checks, on the final tree, `parallel` units at a time. */
async function judgeLanded(board: Board): Promise<Judged[]> {
  const { tip } = board.state;
  const ids = board.having("done");
  const all: Judged[][] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    for (let at = next++; at < ids.length; at = next++) {
      const id = ids[at] as string;
      const checks = lastingChecks(board, id);
      const verdicts = await checkInOrder(checks, tip, (check) =>
        board.check(board.run.scope(id), check, tip, { clean: true, best: tip }),
      );
      all[at] = checks.map((check, index) => ({ id, check, verdict: verdicts[index] as Verdict }));
    }
  };
  await Promise.all(Array.from({ length: Math.min(board.plan.parallel, ids.length) }, worker));
  return all.flat();
}

/** Finds the landing that broke each check by bisection, and sends that unit back with the check as its own. */
async function sendBackCulprits(board: Board, broken: Judged[]): Promise<boolean> {
  const { landings } = board.state;
  const marks: Promise<void>[] = [];
  for (const { id, check, verdict } of broken) {
    const passes = async (snapshot: Snapshot): Promise<boolean> =>
      (await board.check(board.run.scope(id), check, snapshot, { best: snapshot })).status === "pass";
    let [good, bad] = [landings.findLastIndex(({ ids }) => ids.includes(id)), landings.length - 1];
    while (bad - good > 1) {
      const middle = (good + bad) >> 1;
      if (await passes(landings[middle]?.snapshot as Snapshot)) good = middle;
      else bad = middle;
    }
    const culprit = landings[bad]?.ids.at(-1) ?? id;
    const details = board.detailsOf(culprit);
    if (
      !["done", "pending"].includes(board.statusOfUnit(culprit).state) ||
      details.alsoChecks?.some(({ name }) => name === check.name)
    )
      continue;
    const why = `after it landed, ${check.name} no longer passed`;
    details.alsoChecks = [...(details.alsoChecks ?? []), check];
    board.correct(culprit, { reason: `${why}: ${verdict.reason}.`, evidence: verdict.evidence });
    marks.push(board.mark(culprit, { state: "pending", why }));
  }
  await Promise.all(marks);
  return marks.length > 0;
}
