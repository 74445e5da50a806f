import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { constraintsFile } from "../../../notes/constraints.ts";
import { UsageError } from "../../../sandbox/usage-error.ts";
import { milliseconds } from "../../../sdk/duration.ts";
import type { RunContext } from "../../../workspace/run-context.ts";
import type { StoredRun } from "../../stored-run.ts";
import { termsOf } from "../../terms.ts";
import { temporalPlaceOf } from "../place.ts";
import { HEARTBEAT_TIMEOUT, type WorkflowInput } from "../protocol.ts";
import { filesUnder, type PackedFile, packedFileAt } from "../store/packed-files.ts";
import { pushSegment, storedLength } from "../store/segments.ts";
import { SharedStore } from "../store/shared-store.ts";
import { TemporalClient } from "../temporal-client.ts";
import { writeRunLocation } from "./link.ts";

const SHORTEST_HEARTBEAT = 3000;

/** Puts a new run's start in the store, with all that was pinned for it. Refuses if it could not run on Temporal. */
export async function uploadNewRun({ started, places, env, store, common }: RunContext): Promise<void> {
  const [dir, temporalPlace] = [places.run, await temporalPlaceOf(env)];
  tuningOf(env);
  if (started.start.commit.length !== 40)
    throw new UsageError("the Temporal engine does not take a SHA-256 repository. Use the local engine.");
  const id = `pawl-${started.run}-${randomBytes(4).toString("hex")}`;
  const seed = (name: string, path: string): PackedFile[] =>
    existsSync(path) ? [{ path: `seed/${name}`, content: readFileSync(path) }] : [];
  const kit = [
    ...["bundle.js", "bundle.js.map", "pinned", "included"]
      .flatMap((path) => filesUnder(dir, path))
      .map((path) => packedFileAt(dir, path)),
    ...seed("exclude", join(store.path, "info/exclude")),
    ...seed("constraints.md", constraintsFile({ project: common })),
  ];
  const client = await TemporalClient.to(temporalPlace, dir, env);
  try {
    await client.reach();
    await new SharedStore(id, dir, temporalPlace.store, env).push({ kit }, { notes: true }).catch((error: Error) => {
      throw UsageError.of({ problem: error.message, fix: "Check PAWL_STORE." });
    });
  } finally {
    await client.close();
  }
  writeRunLocation(dir, { id, ...temporalPlace });
}

/**
 * Puts the journal in the store, and returns the input of a workflow that drives the run on from there. That workflow
 * needs nothing more of this process, so it may as well be started as the child of another.
 */
export async function prepare(
  run: StoredRun,
  runContext: RunContext,
  { wait, epochLength }: Pick<WorkflowInput, "wait" | "epochLength">,
): Promise<WorkflowInput> {
  const { journal, places } = run;
  const { id, sharedStore } = await (await run.link()).replica;
  const terms = await termsOf(runContext, run.ledger());
  // A stop that was meant for an earlier workflow does not stop this one.
  for (const { id, message } of journal.unread()) if (["stop", "pause"].includes(message.type)) journal.append([], id);
  await pushSegment(sharedStore, places.run, { entries: [...journal.read(storedLength(places.run))], read: 0 });
  const { length } = journal;
  return {
    drive: { id, since: length },
    length,
    read: 0,
    inbox: journal.unread(),
    asked: [],
    terms,
    wait,
    epochLength,
    ...tuningOf(runContext.env),
  };
}

export function tuningOf(env: NodeJS.ProcessEnv): Pick<WorkflowInput, "heartbeatTimeout" | "historyLength"> {
  const { PAWL_HEARTBEAT_TIMEOUT: heartbeat, PAWL_HISTORY_LENGTH: history } = env;
  const heartbeatTimeout = heartbeat ? milliseconds(heartbeat) : HEARTBEAT_TIMEOUT;
  if (!(heartbeatTimeout >= SHORTEST_HEARTBEAT))
    throw new UsageError(`PAWL_HEARTBEAT_TIMEOUT must be a duration of 3s or more, such as 45s (found ${heartbeat})`);
  if (history && !/^[1-9]\d+$/.test(history))
    throw new UsageError(`PAWL_HISTORY_LENGTH must be a number of events, such as 5000 (found ${history})`);
  return { heartbeatTimeout, historyLength: history ? Number(history) : undefined };
}
