/** A patch that adds files which git kept out of a run's result, as the agent last wrote them. */
import { isUtf8 } from "node:buffer";
import { normalize } from "node:path/posix";
import type { StoredRun } from "../../engine/stored-run.ts";
import { encode } from "../../git/git.ts";
import { readCopies } from "../../git/ignored-copies.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { visible } from "./visible.ts";

/** It has those that seem to be work, or else all that are at or `under` a path. */
export async function patchOfIgnored(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { under, stat }: { under?: string; stat?: boolean },
): Promise<string> {
  const store = run.store(env);
  const top = under === undefined ? undefined : normalize(`${under}/`).replace(/^\.\/$/, "");
  const files = [...(await readCopies(store, run.ledger().ignored?.copies))].filter(([path, { kind }]) =>
    top === undefined ? kind !== "other" : `${path}/`.startsWith(top),
  );
  if (top && files.length === 0)
    throw new UsageError(`${run.name} has no copy of ${under}. See what it has: pawl diff --ignored . --stat`);
  const missing = files.flatMap(([path, { kind }]) =>
    kind === "uncopied" ? `There is no copy of ${path}: it is a link, is too large, or may hold a secret.\n` : [],
  );
  const entries = files.flatMap(([path, { kind, entry }]) => (kind === "uncopied" ? [] : { raw: encode(path), entry }));
  const empty = await store.emptyTree();
  const tree = await store.editTree(empty, entries);
  const diff = async (...settings: string[]): Promise<Buffer[]> => {
    const patch = await store.git.bytes([...settings, "diff", stat ? "--numstat" : "--binary", empty, tree]);
    const parts = patch.toString("latin1").split(/(?<=\n)(?=diff --git )/);
    return parts.map((part) => Buffer.from(part, "latin1"));
  };
  // What a terminal would obey or could not show is encoded, as a binary is.
  const isPlain = (part: Buffer): boolean =>
    isUtf8(part) && `${part}`.split("\n").every((line) => visible(line) === line);
  const parts = await diff();
  const encoded = parts.every(isPlain) ? [] : await diff("-c", "diff.default.binary=true");
  return [...missing, ...parts.map((part, at) => (isPlain(part) ? part : encoded[at]))].join("");
}
