/** A patch that adds the files which git kept out of a run's result, as the agent last wrote them. */
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import type { StoredRun } from "../../engine/stored-run.ts";

/** A terminal would obey these, so a file that has one is encoded, as a binary is. */
const CONTROL = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/u;

export async function patchOfLeftOut(run: StoredRun, env: NodeJS.ProcessEnv, { stat = false }): Promise<string> {
  const store = run.store(env);
  const empty = await store.git.text(["mktree"], { input: "" });
  let patch = "";
  for (const { path, copy, isExecutable } of run.ledger().trace.leftOut ?? []) {
    if (!copy) patch += `${path} is a link or is too large, so there is no copy of it.\n`;
    else {
      const bytes = readFileSync(run.file(copy));
      const entry = { mode: isExecutable ? "100755" : "100644", blob: await store.writeBlob(bytes) };
      const tree = await store.editTree(empty, [{ raw: Buffer.from(path).toString("latin1"), entry }]);
      const encoded = isUtf8(bytes) && !CONTROL.test(`${bytes}`) ? [] : ["-c", "diff.default.binary=true"];
      patch += await store.git.bytes([...encoded, "diff", stat ? "--numstat" : "--binary", empty, tree]);
    }
  }
  return patch;
}
