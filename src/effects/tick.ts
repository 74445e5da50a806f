import { encode } from "../git/git.ts";
import type { Store } from "../git/store.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import { listed } from "../sdk/words.ts";
import type { Effect } from "../workspace/step.ts";

/** pawl ticks a task's box, and only when it lands. To agents the file is protected. */
export const tick: Effect<"tick"> = async ({ runContext }, { snapshot, file, ids }) => {
  await runContext.requireOwnSnapshots(snapshot);
  return ticked(runContext.store, snapshot, file, ids);
};

/** `file` is relative to the root. One that git ignores is in no snapshot, and is left alone. */
export async function ticked(store: Store, snapshot: Snapshot, file: string, ids: string[]): Promise<Snapshot> {
  const [mode, , blob] = (await store.git.text(["ls-tree", snapshot.commit, "--", file])).split(/\s/);
  if (!mode?.startsWith("100") || !blob) return snapshot;
  const { tickTasks } = await import("../tasks/formats.ts");
  const input = tickTasks(await store.git.bytes(["cat-file", "blob", blob]), file, ids);
  const entry = { mode, blob: await store.git.text(["hash-object", "-w", "--stdin"], { input }) };
  return store.edit(snapshot, [{ raw: encode(file), entry }], `Tick ${listed(ids)}`);
}
