import type { StoredRun } from "../engine/stored-run.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Input, Output } from "../sdk/protocol.ts";
import type { Arguments } from "../workflows/arguments.ts";
import { unitsOf } from "./landed.ts";

/** A tester's tests and the best code for them so far, where they do not pass yet and so are not on the run's branch. */
export async function unfinishedWorkOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<Snapshot | undefined> {
  const draft = unitsOf(run).plan.size > 0 ? undefined : await latestDraftOf(run, env);
  if (!draft) return undefined;
  // A loop that ran beside others may have begun before what is now the best.
  const lacksBest = await run.store(env).history(draft.commit, run.ledger().standing.snapshot.commit);
  return lacksBest.length > 0 ? undefined : draft;
}

async function latestDraftOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<Snapshot | undefined> {
  const { journal, started } = run;
  const [last] = journal.select({ types: ["tests", "kept", "rewound"], newestFirst: true });
  const takenOver = (started.args as Arguments | undefined)?.unfinished;
  if (last ? last.type !== "tests" : !takenOver) return undefined;

  const since = { after: last?.seq, newestFirst: true };
  for (const { name, input, output } of journal.select({ types: ["result"], containing: '"name":"keep"', ...since }))
    if (name === "keep" && (output as Output<"keep"> | undefined)?.outcome === "kept")
      return (input as Input<"keep">).snapshot;
  return last?.type === "tests" ? run.store(env).snapshot(last.commit) : takenOver;
}
