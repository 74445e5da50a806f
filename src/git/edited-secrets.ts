/** People put their own keys in a tracked file, such as `.env`, and take care never to commit that. */
import { join } from "node:path";
import { credentialsIn, isUnmistakable } from "../sandbox/credentials.ts";
import { readInside } from "./files.ts";
import { decode } from "./git.ts";
import { clearFlags, flaggedIn } from "./index-flags.ts";
import type { Repository } from "./repository.ts";
import { isRegistrySettings, mayHoldSecrets } from "./secret-files.ts";
import { LONGEST_READ, MOST_SCANNED, secretsIn } from "./secret-scan.ts";

/** The tracked files whose unstaged changes may hold a secret. A change that the user has staged is meant to be committed. */
export function editedSecrets(repository: Repository): Promise<string[]> {
  const { root } = repository;
  return repository.withScratchIndex(async (git) => {
    const flagged = new Set((await flaggedIn(git)).flatMap(([, raws]) => raws));
    if (flagged.size > 0) await clearFlags(git, root);
    const edited = await git.fields(["diff", "--name-only", "--diff-filter=M", "--ignore-submodules", "-z"]);

    const bringsASecret = async (raw: string): Promise<boolean> => {
      const path = decode(raw);
      const text = `${readInside(root, path, LONGEST_READ) ?? ""}`;
      // In code, a name such as `token` is given all sorts of values. A file that git is told to overlook is settings.
      const isSettings = flagged.has(raw) || isRegistrySettings(path);
      const values = [
        ...(await secretsIn(join(root, path), text, [])).map(({ value }) => value),
        ...(isSettings ? credentialsIn(text).filter(isUnmistakable) : []),
      ];
      const staged = values.length > 0 ? await git.maybe(["cat-file", "--filters", `:0:${path}`]) : undefined;
      return values.some((value) => !staged?.includes(value.trim()));
    };
    const found: string[] = [];
    for (const [index, raw] of edited.entries())
      if (mayHoldSecrets(raw) || (index < MOST_SCANNED && (await bringsASecret(raw)))) found.push(decode(raw));
    return found;
  });
}
