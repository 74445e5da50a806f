/** Keeps a copy of the work that git ignores, and journals what there is of it. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lookAt, readInside } from "../git/files.ts";
import type { Tree } from "../git/tree.ts";
import { MOST_LEFT_OUT } from "../journal/ledger.ts";
import type { Step } from "../workspace/step.ts";
import type { SortedWrites } from "./ignored-work.ts";

/** In bytes. A larger file is named, and not copied. */
const LARGEST_COPY = 1024 * 1024;

/** The files that earlier steps left out, and that this tree still has. */
export function leftOutIn(step: Step, tree: Tree): string[] {
  return step.ledger().trace.leftOut?.filter((path) => lookAt(join(tree.path, path))) ?? [];
}

/** `before` is what `leftOutIn` gave when the step began, and `committed` is what the step's commit changes. */
export function recordLeftOut(
  step: Step,
  tree: Tree,
  { work, built }: SortedWrites,
  { before, committed }: { before: string[]; committed: string[] },
): void {
  const { secrets } = step.runContext;
  const settled = before.filter((path) => !lookAt(join(tree.path, path)) || committed.includes(path));
  if (work.length + built.length + settled.length === 0) return;
  step.emitWithResult({
    type: "left_out",
    written: work.slice(0, MOST_LEFT_OUT).map((path) => ({ path: secrets.hide(path), copy: copyOf(step, tree, path) })),
    built: built.slice(0, MOST_LEFT_OUT).map((path) => secrets.hide(path)),
    settled,
  });
}

function copyOf({ runContext }: Step, tree: Tree, path: string): string | undefined {
  const bytes = readInside(tree.path, path, LARGEST_COPY + 1);
  if (!bytes || bytes.length > LARGEST_COPY) return undefined;
  const copy = runContext.newFile("txt");
  mkdirSync(dirname(runContext.path(copy)), { recursive: true });
  writeFileSync(runContext.path(copy), runContext.secrets.hideBytes(bytes));
  return copy;
}
