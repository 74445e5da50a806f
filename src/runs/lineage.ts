/** What a new run takes from an earlier one. */
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredRun } from "../engine/stored-run.ts";
import { importCommit } from "../git/import-commit.ts";
import type { Origin } from "../git/origin.ts";
import { Repository } from "../git/repository.ts";
import { SharedHistory } from "../git/shared-history.ts";
import type { Store } from "../git/store.ts";
import { copyTags } from "../git/tags.ts";
import type { Ledger, Started } from "../journal/events.ts";
import { initialLedger, ledgerAfterEvent } from "../journal/ledger.ts";
import { NotesStore } from "../notes/store.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import { count } from "../sdk/words.ts";
import { EARLIER_INCLUDED } from "../workspace/included.ts";
import { inheritanceFrom } from "./inheritance.ts";
import type { RunSpec } from "./spec.ts";

export type Beginning = Pick<Started, "origin" | "start" | "delivered" | "notes" | "line" | "inherited" | "ignored">;

/** The ledger as it stood when a lap ended. Lap 0 is the start. */
export function ledgerAfter({ name, started, journal }: StoredRun, lap: number): Ledger {
  let ledger = initialLedger(started);
  if (lap === 0) return ledger;
  for (const entry of journal.read(1)) {
    ledger = ledgerAfterEvent(ledger, entry);
    if (entry.type === "lap" && entry.lap === lap) return ledger;
  }
  throw new UsageError(`${name} has no lap ${lap}: it had ${count(ledger.laps, "lap")}. See them: pawl log ${name}`);
}

/** `--from`: the best snapshot at the end or after a lap, and the latest notes, since notes only move forward. */
export async function goOnFrom(
  earlier: StoredRun,
  { repository, fromLap, unfinished, startAt }: RunSpec,
  own: Omit<Origin, "base" | "converts" | "submodules" | "leftOut">,
  store: Store,
  runDir: string,
): Promise<Beginning> {
  const { base, unmergedRun, converts, submodules, leftOut } = earlier.started.origin;
  const ledger = earlier.ledger();
  const then = fromLap === undefined ? ledger : ledgerAfter(earlier, fromLap);
  const start = then.standing.snapshot;
  const delivered = await earlier.result(repository.env, start);
  await fill(store, earlier, start.commit, repository);
  if (unfinished) await store.fetch(earlier.store(repository.env).path, unfinished.commit);
  const pages = new NotesStore(earlier.places.run).read(ledger.memory.notes);
  copyIfThere("record/attic", earlier, runDir);
  const ignored = then.ignored?.copies;
  for (const { commit } of ignored ?? []) await store.fetch(earlier.store(repository.env).path, commit);
  const beginning = {
    ignored,
    origin: { ...own, base, unmergedRun, converts, submodules, leftOut },
    start,
    delivered,
    inherited: await inheritanceFrom(earlier, then, store, repository.env, unfinished),
    notes: pages.size > 0 ? new NotesStore(runDir).write(pages) : undefined,
    line: [...(earlier.started.line ?? []), { run: earlier.name, laps: ledger.laps, spent: ledger.spent }],
  };
  if (!startAt) return beginning;

  const imported = (commit: string): Promise<Snapshot> => importCommit(store, repository, beginning, commit);
  // Conflict markers keep tests from running, so a test that a resolution drops could pass for one that was approved.
  const approved = startAt.hasConflicts ? undefined : beginning.inherited.approved;
  return {
    ...beginning,
    origin: { ...beginning.origin, base: { delivered: startAt.base, commit: (await imported(startAt.base)).commit } },
    start: await imported(startAt.commit),
    delivered: startAt.commit,
    inherited: { ...beginning.inherited, approved },
  };
}

/** A rebuild: the start of the whole line, and the checks as they were pinned. Nothing that any session wrote. */
export async function startOver(
  first: StoredRun,
  { repository }: RunSpec,
  store: Store,
  runDir: string,
): Promise<Beginning> {
  const { origin } = first.started;
  await fill(store, first, origin.base.commit, repository);
  for (const folder of ["pinned", "included", EARLIER_INCLUDED]) copyIfThere(folder, first, runDir);
  return { origin, start: await store.snapshot(origin.base.commit), delivered: origin.base.delivered };
}

/** The same workflow, byte for byte. Its result is for comparing, so it is neither delivered nor deployed. */
export function rebuildSpec(first: StoredRun, explanation: string, env: NodeJS.ProcessEnv): RunSpec {
  const { origin, args, seed, declared } = first.started;
  const path = join(first.places.run, "bundle.js");
  const map = existsSync(`${path}.map`) ? readFileSync(`${path}.map`, "utf8") : undefined;
  return {
    repository: new Repository(origin.root, origin.commonDir, env),
    dir: origin.dir,
    file: origin.file,
    inputs: [],
    bundle: { code: readFileSync(path, "utf8"), map },
    args,
    seed,
    declared,
    settings: { ...first.ledger().settings, deliver: "branch" },
    engine: first.started.engine,
    judgesChanges: first.started.judgesChanges,
    usualProof: first.started.usualProof === "checks" && !first.started.from ? "checks" : undefined,
    rebuilds: { run: first.name, explanation },
  };
}

async function fill(store: Store, earlier: StoredRun, commit: string, repository: Repository): Promise<void> {
  await store.create(repository, commit.length);
  await store.fill(join(earlier.places.run, "store.git"), commit, new SharedHistory(earlier.places.project));
  await copyTags(repository, store);
}

function copyIfThere(name: string, { places }: StoredRun, runDir: string): void {
  if (existsSync(join(places.run, name)))
    cpSync(join(places.run, name), join(runDir, name), { recursive: true, verbatimSymlinks: true });
}
