import { mergeAndDescribe } from "../ui/view/merging.ts";
import { findRun, repositoryHere } from "./find-run.ts";
import { interruption, print } from "./terminal.ts";

export async function merge(name: string | undefined, { without = [] }: { without?: string[] }): Promise<number> {
  const [run, repository] = [await findRun(name), await repositoryHere()];
  const { refused, lines } = await mergeAndDescribe(run, repository, { without, signal: interruption(), tell: print });
  print(lines, refused ? process.stderr : process.stdout);
  return refused ? 1 : 0;
}
