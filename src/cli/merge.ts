import { mergeRun } from "../engine/merge.ts";
import { UsageError } from "../engine/usage-error.ts";
import { stateOf } from "../view/follow.ts";
import { inert, listed } from "../workflow/words.ts";
import { findRun, repositoryHere } from "./find-run.ts";
import { interruption, print } from "./terminal.ts";

export async function merge(name: string | undefined, { without = [] }: { without?: string[] }): Promise<number> {
  const [run, repository] = [await findRun(name), await repositoryHere()];
  const { origin, branch } = run.started;
  if (repository.commonDir !== origin.commonDir)
    throw new UsageError(`${run.name} is a run of ${origin.root}. Go there to merge it.`);
  if (await repository.resolve("MERGE_HEAD"))
    throw new UsageError("a git merge is in progress here. Finish or abort it first.");

  const merged = await mergeRun(run, repository, {
    without,
    signal: interruption(),
    onJudging: () => print("Your files have moved since the run began, so the merged tree is judged first."),
    onLeavingOut: (units) => print(inert(`Leaving out ${listed(units, 20)}, and judging the rest again.`)),
  });
  const stop = stateOf(run).stop?.stop;
  const refuse = (...lines: string[]): number => {
    print(lines.map(inert), process.stderr);
    return 1;
  };
  switch (merged.outcome) {
    case "nothing":
      print(`Nothing to merge: your files already hold all that ${run.name} kept.`);
      return 0;
    case "conflict":
      return refuse(
        `Nothing was changed: your work and the run's conflict in ${listed(merged.paths, 10)}.`,
        `Commit your work, and resolve it by hand with: git merge ${branch}`,
      );
    case "worse":
      return refuse(
        merged.evidence,
        `Nothing was changed: the merged tree is worse than the run's result (${merged.why}).`,
        `To take ${without.length > 0 ? "all of it" : "it anyway"}: git merge ${branch}`,
      );
    case "merged":
      print(`Merged ${branch}${merged.judged ? "; no check got worse" : ""}.`);
      if (stop !== "satisfied")
        print(`This was its best so far: the run ${stop ? `stopped as ${stop}` : "was interrupted"}.`);
      if (merged.uncommitted.length > 0)
        print(
          inert(
            `The run built on your uncommitted work in ${listed(merged.uncommitted, 10)}, so its change there is uncommitted too.`,
          ),
        );
      return 0;
  }
}
