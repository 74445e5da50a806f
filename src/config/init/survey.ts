/** What a project's own files say about how it is installed and tested. */

import { join } from "node:path";
import type { Project, Suggestions } from "../../ecosystems/ecosystem.ts";
import { readerOf } from "../../ecosystems/read.ts";
import { findSetup } from "../../ecosystems/setup.ts";
import { collect } from "../../ecosystems/table.ts";
import { decode } from "../../git/git.ts";
import type { Repository } from "../../git/repository.ts";

/** `dir` is the folder that commands will run in. Where there are several ecosystems, the first with tests wins. */
export async function survey(repository: Repository, dir: string): Promise<Suggestions> {
  const git = repository.git.with({}, join(repository.root, dir));
  const files = (await git.fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).map(decode);
  const project: Project = {
    read: readerOf(repository.root, dir),
    has: (pattern) => files.some((path) => pattern.test(path)),
    env: repository.env,
    setup: findSetup(repository.root, dir, undefined)?.command,
  };
  const found = collect(({ suggest }) => suggest?.(project));
  const chosen = found.find(({ tests }) => tests) ?? found[0] ?? {};
  // A `setup` in the file replaces the one that pawl finds, such as a Rails project's `yarn install`.
  const isBesideAnother = chosen.setupIfMissing && project.setup;
  return isBesideAnother ? { ...chosen, setupIfMissing: `${project.setup} && ${chosen.setupIfMissing}` } : chosen;
}
