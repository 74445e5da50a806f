/** pawl runs none of the user's git hooks: one that lints or tests would run the agent's code outside the sandbox. */
import { basename, dirname, join, resolve } from "node:path";
import { lookAt, readInside } from "../git/files.ts";
import { Git } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { listed } from "../sdk/words.ts";

const ON_COMMIT = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit", "post-merge"];
const HOOKS = { commit: ON_COMMIT, push: [...ON_COMMIT.filter((name) => !name.includes("merge")), "pre-push"] };
/** pawl does the work of these itself. */
const OF_LFS = /^#!.*\ncommand -v git-lfs.*\ngit lfs [\w-]+ "\$@"\s*$/;

/** The hooks that git would run if the user did this themselves. */
export async function hooksOf({ root, env }: Repository, action: keyof typeof HOOKS): Promise<string[]> {
  const git = new Git(root, env);
  const [path, configured = ""] = await Promise.all([
    git.text(["rev-parse", "--git-path", "hooks"]),
    git.maybe(["config", "--get-regexp", "^hook\\..*\\.event$"]),
  ]);
  const folder = resolve(root, path);
  const isSet = (name: string): boolean =>
    // Husky has a script for every hook in `_`, and the user's own beside that folder.
    basename(folder) === "_"
      ? lookAt(join(dirname(folder), name)) !== undefined
      : Boolean((lookAt(join(folder, name))?.mode ?? 0) & 0o111) && !OF_LFS.test(`${readInside(folder, name, 2000)}`);
  return HOOKS[action].filter((name) => isSet(name) || configured.split(/\s/).includes(name));
}

export function describeHooks(hooks: string[]): string {
  return (
    `pawl does not run your ${listed(hooks, 7)} ${hooks.length === 1 ? "hook" : "hooks"}, which could run the agent's code ` +
    "outside the sandbox. To hold the work to a hook's command, make that a check."
  );
}
