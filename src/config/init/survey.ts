/** What a project's own files say about how it is installed and tested. */

import { join } from "node:path";
import type { Project, Suggestions } from "../../ecosystems/ecosystem.ts";
import { cannotStart } from "../../ecosystems/installed.ts";
import { collect, PACKAGES } from "../../ecosystems/table.ts";
import { usersProject } from "../../ecosystems/users-project.ts";
import { decode } from "../../git/git.ts";
import type { Repository } from "../../git/repository.ts";

/** `dir` is the folder that commands will run in. Where there are several ecosystems, the first with tests wins. */
export async function survey(repository: Repository, dir: string, givenSetup?: string): Promise<Suggestions> {
  const git = repository.git.with({}, join(repository.root, dir));
  const files = (await git.fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).map(decode);
  const users = usersProject({ env: repository.env, root: repository.root, dir }, undefined).project;
  const project: Project = {
    users,
    read: users.read,
    has: (pattern) => files.some((path) => pattern.test(path)),
    env: repository.env,
    setup: users.setup?.command,
    isSetupOff: givenSetup === "none",
  };
  const found = collect(({ suggest }) => suggest?.(project));
  const chosen = found.find(({ tests }) => tests) ?? found[0] ?? {};
  const hasPackages = PACKAGES.some(({ installed }) => installed?.(users).length);
  if (hasPackages && cannotStart(chosen.setupIfMissing ?? "", users)) return { ...chosen, setupIfMissing: undefined };
  // A `setup` in the file replaces the one that pawl finds, such as a Rails project's `yarn install`.
  const isBesideAnother = chosen.setupIfMissing && project.setup;
  return isBesideAnother ? { ...chosen, setupIfMissing: `${project.setup} && ${chosen.setupIfMissing}` } : chosen;
}
