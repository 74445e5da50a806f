/** Keeps a copy of the work that git ignores, so that the user can take it and later sessions still have it. */
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { clearInside, lookAt, readInside } from "../git/files.ts";
import type { Tree } from "../git/tree.ts";
import type { LeftOutFile } from "../journal/events.ts";
import { MOST_LEFT_OUT } from "../journal/ledger.ts";
import type { Step } from "../workspace/step.ts";
import type { SortedWrites } from "./ignored-work.ts";

/** In bytes. A larger file is named, and not copied. */
const LARGEST_COPY = 1024 * 1024;

/** Puts what earlier steps left out back in a tree that lacks it, unless a file stands where one of its folders was. */
export function restoreLeftOut({ runContext, ledger }: Step, tree: Tree): void {
  for (const { path, copy } of ledger().trace.leftOut ?? []) {
    const folders = path.split("/").map((_, at, names) => join(tree.path, ...names.slice(0, at)));
    const isFree = !isIn(tree, path) && folders.every((folder) => lookAt(folder)?.isDirectory() ?? true);
    if (isFree && copy && existsSync(runContext.path(copy)))
      copyFileSync(runContext.path(copy), clearInside(tree.path, path));
  }
}

/** The files that earlier steps left out, and that this tree has. */
export function leftOutIn(step: Step, tree: Tree): string[] {
  return step.ledger().trace.leftOut?.flatMap(({ path }) => (isIn(tree, path) ? path : [])) ?? [];
}

/** `before` is what `leftOutIn` gave when the step began, and `committed` is what the step's commit changes. */
export function recordLeftOut(
  step: Step,
  tree: Tree,
  { work, built }: SortedWrites,
  { before, committed }: { before: string[]; committed: string[] },
): void {
  const settled = before.filter((path) => !isIn(tree, path) || committed.includes(path));
  if (work.length + built.length + settled.length === 0) return;
  step.emitWithResult({
    type: "left_out",
    written: work.slice(0, MOST_LEFT_OUT).map((path) => copied(step, tree, path)),
    built: built.slice(0, MOST_LEFT_OUT).map((path) => step.runContext.secrets.hide(path)),
    settled,
  });
}

function copied({ runContext }: Step, tree: Tree, path: string): LeftOutFile {
  const file = { path: runContext.secrets.hide(path) };
  const bytes = readInside(tree.path, path, LARGEST_COPY + 1);
  if (!bytes || bytes.length > LARGEST_COPY) return file;
  const copy = runContext.newFile("copy");
  const isExecutable = ((lookAt(join(tree.path, path))?.mode ?? 0) & 0o100) !== 0 || undefined;
  mkdirSync(dirname(runContext.path(copy)), { recursive: true });
  writeFileSync(runContext.path(copy), runContext.secrets.hideBytes(bytes), { mode: isExecutable ? 0o755 : 0o644 });
  return { ...file, copy, isExecutable };
}

function isIn(tree: Tree, path: string): boolean {
  return lookAt(join(tree.path, path)) !== undefined;
}
