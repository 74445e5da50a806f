import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "./git.ts";
import { Repository } from "./repository.ts";

/**
 * A commit's files in a folder of pawl's own, converted by the user's filters, with the submodules that the user has.
 * It is a linked worktree that the repository is not told of, so nothing is written there.
 */
export async function checkOut(repository: Repository, commit: string, folder: string): Promise<Repository> {
  mkdirSync(join(folder, ".git/reftable"), { recursive: true });
  writeFileSync(join(folder, ".git/commondir"), `${repository.commonDir}\n`);
  writeFileSync(join(folder, ".git/HEAD"), `${commit}\n`);
  const copy = new Repository(realpathSync(folder), repository.commonDir, repository.env, repository.quarantine);
  // The file above only makes the folder a repository. Where refs are kept in tables, git does not read it.
  await copy.git.bytes(["update-ref", "--no-deref", "HEAD", commit]);
  await copy.git.bytes([
    "-c",
    "core.sparseCheckout=false",
    "read-tree",
    "--reset",
    "-u",
    "--no-recurse-submodules",
    commit,
  ]);
  for (const line of await copy.git.fields(["ls-files", "--stage", "-z"])) {
    const [, wanted = "", raw] = /^160000 (\w+) \d\t(.*)/s.exec(line) ?? [];
    const path = raw && decode(raw);
    if (!path || !existsSync(join(repository.root, path, ".git"))) continue;
    const own = await Repository.find(join(repository.root, path), repository.env);
    if (!("problem" in own) && (await own.resolve(`${wanted}^{commit}`)))
      await checkOut(own, wanted, join(folder, path));
  }
  return copy;
}
