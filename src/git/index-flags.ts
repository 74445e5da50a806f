/** `assume-unchanged` and `skip-worktree` tell git not to look at a file. pawl has to look, and must leave them set. */
import { lookAt, rawPath } from "./files.ts";
import { type Git, joined } from "./git.ts";

const FLAGS = { "assume-unchanged": /^[a-z]/, "skip-worktree": /^[Ss]/ };

/** For each flag that is in use, the raw names of its files. */
export type Flagged = [flag: string, raws: string[]][];

export async function flaggedIn(git: Git, among = (_raw: string): boolean => true): Promise<Flagged> {
  const lines = (await git.fields(["ls-files", "-v", "-z"])).filter((line) => among(line.slice(2)));
  return Object.entries(FLAGS)
    .map(([flag, tag]): Flagged[number] => [flag, lines.filter((line) => tag.test(line)).map((line) => line.slice(2))])
    .filter(([, raws]) => raws.length > 0);
}

/** Makes git look at the flagged files that are on disk. One that is not there, as in a sparse checkout, is not deleted. */
export async function clearFlags(git: Git, root: string): Promise<void> {
  const exists = (raw: string): boolean => lookAt(rawPath(root, raw)) !== undefined;
  for (const [flag, raws] of await flaggedIn(git))
    await git.bytes(["update-index", `--no-${flag}`, "-z", "--stdin"], { input: joined(raws.filter(exists)) });
}
