/** People put their own keys in a tracked file, such as `.env`, and take care never to commit that. */
import { decode, type Git } from "./git.ts";
import { clearFlags, flaggedIn } from "./index-flags.ts";
import type { Repository } from "./repository.ts";
import { mayHoldSecrets } from "./secret-files.ts";
import { MOST_SCANNED, secretValuesIn } from "./secret-scan.ts";

/** The tracked files whose unstaged changes may hold a secret. A change that the user has staged is meant to be committed. */
export function editedSecrets(repository: Repository): Promise<string[]> {
  const { root } = repository;
  return repository.withScratchIndex(async (git) => {
    const flagged = new Set((await flaggedIn(git)).flatMap(([, raws]) => raws));
    if (flagged.size > 0) await clearFlags(git, root);
    const options = ["--name-only", "--no-renames", "--diff-filter=AMT", "--ignore-submodules", "-z"];
    const edited = await git.fields(["diff", ...options]);

    const bringsASecret = async (raw: string): Promise<boolean> =>
      (await unstagedSecretsIn(git, root, decode(raw), { isPrivate: flagged.has(raw) })).length > 0;
    const found: string[] = [];
    for (const [index, raw] of edited.entries())
      if (mayHoldSecrets(raw) || (index < MOST_SCANNED && (await bringsASecret(raw)))) found.push(decode(raw));
    return found;
  });
}

export async function unstagedSecretsIn(
  git: Git,
  root: string,
  path: string,
  { isPrivate = false } = {},
): Promise<string[]> {
  const values = await secretValuesIn(root, path, { isPrivate });
  const staged = values.length > 0 ? await git.maybe(["cat-file", "--filters", `:0:${path}`]) : undefined;
  return values.filter((value) => !staged?.includes(value.trim()));
}
