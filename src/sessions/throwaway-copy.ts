import { join } from "node:path";
import { agentFiles, instructionFiles } from "../agents/installed.ts";
import { makeEmpty, removeInside } from "../git/files.ts";
import { matcher } from "../git/patterns.ts";
import type { Tree } from "../git/tree.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Step } from "../workspace/step.ts";

const speaksToAgents = matcher([...agentFiles, ...instructionFiles].flatMap((glob) => [glob, `**/${glob}`]));
/** A symbolic link with one of these names could bring in settings from elsewhere in the tree. */
const AGENT_FOLDERS = new Set(
  [...agentFiles, ...instructionFiles].flatMap((glob) => glob.replace("**/", "").match(/^\.[\w-]+(?=\/)/) ?? []),
);

/**
 * Lends a throwaway copy of a snapshot to a judge or a reviewer, with empty notes, and without the
 * files through which the work under review could instruct it or run code in it.
 */
export function inThrowawayCopy<Result>(
  step: Step,
  { commit }: Snapshot,
  task: (tree: Tree, notes: string) => Promise<Result>,
): Promise<Result> {
  const { runContext } = step;
  return runContext.workspace.clean("review", runContext.stepLog(step), commit, async (room) => {
    await room.soil();
    const { tree } = room;
    const paths = [...(await runContext.store.files(commit)), ...(await tree.untracked({ ignored: true }))];
    const masked = paths.filter(
      (path) => speaksToAgents(path) || AGENT_FOLDERS.has(path.slice(path.lastIndexOf("/") + 1)),
    );
    for (const path of masked) removeInside(tree.path, path);
    return task(tree, makeEmpty(join(tree.dir, "notes")));
  });
}
