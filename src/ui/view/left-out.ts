import { readFileSync } from "node:fs";
import { join } from "node:path";
import { formatPatch, structuredPatch } from "diff";
import type { StoredRun } from "../../engine/stored-run.ts";

/** The lines of a patch that adds the files which git kept out of the result, as the agent last wrote them. */
export function patchOfLeftOut(run: StoredRun): string[] {
  const copies = new Map<string, string | undefined>();
  for (const entry of run.journal.read())
    if (entry.type === "left_out") for (const { path, copy } of entry.written) copies.set(path, copy);
  return (run.ledger().trace.leftOut ?? []).flatMap((path) => {
    const copy = copies.get(path);
    if (!copy) return [`${path} was too large to keep.`];
    const text = readFileSync(join(run.places.run, "files", copy), "utf8").replaceAll("\r\n", "\n");
    const patch = { ...structuredPatch("/dev/null", `b/${path}`, "", text), isGit: true, isCreate: true };
    return formatPatch(patch).split("\n").slice(0, -1);
  });
}
