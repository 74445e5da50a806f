import type { Claim } from "../../workflow/claim.ts";
import type { Input } from "../../workflow/protocol.ts";
import { listed } from "../../workflow/words.ts";
import { describeHooks, hooksOf } from "../../workspace/hooks.ts";
import { whyNotReady } from "../../workspace/obstacles.ts";
import { describeInTheWay } from "../../workspace/take.ts";
import type { Stop } from "../events.ts";
import { blocked, type Step } from "../step.ts";
import { decide } from "./lanes.ts";
import { openPullRequest } from "./pull-request.ts";
import { take } from "./take.ts";

/** The approval that `deliver: merge` needs for this result and does not have yet. */
export async function mergeQuestion(step: Step, claim: Claim): Promise<string | undefined> {
  const { branch, origin } = step.site.started;
  if (step.ledger().settings.deliver !== "merge" || !branch || isApprovedToMerge(step, claim)) return undefined;
  const { byItself, evidence } = await decide(step, claim);
  return byItself ? undefined : [`Merge ${branch} into ${origin.branch ?? "your HEAD"}?`, ...evidence].join("\n");
}

function isApprovedToMerge(step: Step, { snapshot }: Claim): boolean {
  return step.find("approved", `merge ${snapshot.commit}`) !== undefined;
}

/** Does what `deliver` asks with a satisfied run's branch, and says what that was. */
export async function handOver(step: Step, claim: Claim, ending: Stop): Promise<string | undefined> {
  const { deliver = "branch" } = step.ledger().settings;
  const { repository, started } = step.site;
  if (deliver === "branch" || !started.branch || claim.snapshot.commit === started.origin.base.commit) return undefined;
  const { evidence } = await decide(step, claim);
  const unrun = (hooks: string[]): string[] => (hooks.length > 0 ? [describeHooks(hooks)] : []);
  if (deliver === "pr") {
    const address = await openPullRequest(step, ending, evidence);
    return [`opened ${address}`, ...unrun(await hooksOf(repository, "push"))].join("\n");
  }

  const into = started.origin.branch;
  const byHand = `Or take it yourself with: pawl merge ${started.run}`;
  const unready = await whyNotReady(repository);
  if (unready) throw blocked(unready);
  if ((await repository.branch()) !== into)
    throw blocked({
      problem: `you have left ${into ?? "the commit"}, which the run was to merge into`,
      fix: `Switch back, and resume. ${byHand}`,
    });
  const checks = claim.verdicts.flatMap(
    ({ id }) => (step.find("result", id)?.input as Input<"check"> | undefined)?.check ?? [],
  );
  const taken = await take(step, repository, claim.snapshot, checks);
  if (taken.outcome === "conflict" && taken.inTheWay) throw blocked(describeInTheWay(taken.paths));
  if (taken.outcome === "conflict")
    throw blocked({
      problem: `the result conflicts with your work in ${listed(taken.paths)}`,
      fix: `Resolve it with: git merge ${started.branch}`,
    });
  if (taken.outcome === "failed") throw blocked(taken);
  if (taken.outcome === "worse")
    throw blocked({ problem: `merged with your files, ${taken.why}`, fix: "Nothing was changed." });
  return [
    `merged into ${into ?? "HEAD"} ${isApprovedToMerge(step, claim) ? "with a person's approval" : "by itself"}`,
    ...evidence,
    ...(taken.outcome === "merged" ? unrun(taken.hooks) : []),
  ].join("\n");
}
