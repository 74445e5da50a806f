import { join } from "node:path";
import { agentFiles, instructionFiles } from "../../agents/installed.ts";
import type { Snapshot } from "../../workflow/nouns.ts";
import { makeEmpty, removeInside } from "../../workspace/files.ts";
import { matcher } from "../../workspace/patterns.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Step } from "../step.ts";

const speaksToAgents = matcher([...agentFiles, ...instructionFiles].flatMap((glob) => [glob, `**/${glob}`]));
/** A link by one of these names could stand in for a folder of settings. */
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
  const { site } = step;
  return site.workspace.clean("review", site.errand(step), commit, async (room) => {
    await room.soil();
    const { tree } = room;
    const paths = [...(await site.store.files(commit)), ...(await tree.untracked({ ignored: true }))];
    const masked = paths.filter(
      (path) => speaksToAgents(path) || AGENT_FOLDERS.has(path.slice(path.lastIndexOf("/") + 1)),
    );
    for (const path of masked) removeInside(tree.path, path);
    return task(tree, makeEmpty(join(tree.dir, "notes")));
  });
}
