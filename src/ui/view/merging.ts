import { describeHooks } from "../../delivery/hooks.ts";
import type { MergeOutcome } from "../../delivery/merge.ts";
import { whyNotReady } from "../../delivery/obstacles.ts";
import { describeInTheWay } from "../../delivery/plan-merge.ts";
import type { StoredRun } from "../../engine/stored-run.ts";
import type { Repository } from "../../git/repository.ts";
import { type MergeOptions, mergeRun, type Unapproved } from "../../runs/merge.ts";
import { openRequests } from "../../runs/replies.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { inert, listed, quoted } from "../../sdk/words.ts";
import { stateOf } from "./follow.ts";

export interface MergeReport {
  outcome: (MergeOutcome | Unapproved)["outcome"];
  /** Whether something stood in the way, so that nothing was changed. */
  refused: boolean;
  /** What to tell the person. */
  lines: string[];
}

/** Merges a run for a person, and says how it went. `tell` hears of what may take a while. */
export async function mergeAndDescribe(
  run: StoredRun,
  repository: Repository,
  {
    without,
    signal,
    tell,
    withCommands = true,
  }: Pick<MergeOptions, "without" | "signal"> & { tell(line: string): void; withCommands?: boolean },
): Promise<MergeReport> {
  const { origin } = run.started;
  if (repository.commonDir !== origin.commonDir)
    throw new UsageError(`${run.name} is a run of ${origin.root}. Go there to merge it.`);
  const unready = await whyNotReady(repository);
  if (unready) throw UsageError.of(unready);
  const merged = await mergeRun(run, repository, {
    without,
    signal,
    onJudging: () => tell("Your files have moved since the run began, so the merged tree is judged first."),
    onLeavingOut: (units) => tell(inert(`Leaving out ${listed(units, 20)}, and judging the rest again.`)),
  });
  const { outcome } = merged;
  return {
    outcome,
    refused: outcome !== "merged" && outcome !== "nothing",
    lines: (
      (!withCommands && linesForPage(merged, without.length > 0)) ||
      linesOf(run, merged, without.length > 0)
    ).map(inert),
  };
}

/** Where the next step is one of the dashboard's own controls, that is named in place of a command. */
function linesForPage(merged: MergeOutcome | Unapproved, inPart: boolean): string[] | undefined {
  if (merged.outcome === "worse" && inPart)
    return [
      merged.evidence,
      `Nothing was changed: the rest does not stand alone (${merged.why}). Leave out more, or none.`,
    ];
  if (merged.outcome !== "unapproved") return undefined;
  const { tests, units } = merged;
  return [
    `Nothing was changed: this work ${tests.length > 0 ? `changes behaviour (${listed(tests)})` : "needs your approval"}, and that is not approved yet.`,
    `Reply to its request, and let the run finish${units.length > 0 ? `, or leave out ${listed(units, 20)}` : ""}.`,
  ];
}

function linesOf(run: StoredRun, merged: MergeOutcome | Unapproved, inPart: boolean): string[] {
  const { branch } = run.started;
  switch (merged.outcome) {
    case "nothing":
      return [`Nothing to merge: your files already hold all that ${inPart ? "is not left out" : `${run.name} kept`}.`];
    case "conflict":
      if (merged.inTheWay) {
        const { problem, fix } = describeInTheWay(merged.paths);
        return [`Nothing was changed: ${problem}.`, fix];
      }
      return [
        `Nothing was changed: your work and the run's conflict in ${listed(merged.paths, 10)}.`,
        `Commit your work, and resolve it by hand with: git merge ${branch}`,
      ];
    case "failed":
      return [`Nothing was changed: ${merged.problem.replace(/\.$/, "")}.`, merged.fix];
    case "worse":
      return [
        merged.evidence,
        `Nothing was changed: ${inPart ? "the rest does not stand alone" : "the merged tree is worse than the run's result"} (${merged.why}).`,
        inPart ? `Leave out more, or take all of it: pawl merge ${run.name}` : `To take it anyway: git merge ${branch}`,
      ];
    case "unapproved": {
      const { tests, units, request } = merged;
      const what = tests.length > 0 ? `changes behaviour (${listed(tests)})` : "needs a person's approval";
      const isOpen = openRequests(run).some(({ id }) => id === request);
      if (request && !isOpen && !inPart)
        return [
          `Nothing was changed: ${run.name} has yet to read your reply. Let it finish with: pawl resume ${run.name}`,
        ];
      return [
        `Nothing was changed: ${inPart ? "the rest" : "this work"} ${what}, and that is not approved yet.`,
        isOpen
          ? `See it with \`pawl status ${run.name}\`, and reply with: pawl approve ${request} --run ${run.name}`
          : `Let the run finish with: pawl resume ${run.name}. To take it unapproved: git merge ${branch}`,
        ...(units.length > 0
          ? [
              `To ship the units that need no approval: pawl merge ${run.name} ${units.map((id) => `--without ${quoted(id)}`).join(" ")}`,
            ]
          : []),
      ];
    }
    case "merged": {
      const stop = stateOf(run).stop?.stop;
      return [
        `Merged ${branch}${merged.judged ? "; no check got worse" : ""}.`,
        stop !== "satisfied" && `This was its best so far: the run ${stop ? `stopped as ${stop}` : "was interrupted"}.`,
        merged.uncommitted.length > 0 &&
          `The run built on your uncommitted work in ${listed(merged.uncommitted, 10)}, so its change there is uncommitted too.`,
        merged.hooks.length > 0 && describeHooks(merged.hooks),
      ].filter((line) => line !== false);
    }
  }
}
