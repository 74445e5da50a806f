import { type DiffOptions, diffOf, toneOf } from "../ui/view/diff.ts";
import { findRun } from "./find-run.ts";
import { painter, print } from "./terminal.ts";

export async function diff(name: string | undefined, options: DiffOptions): Promise<number> {
  const paint = painter(process.stdout);
  const lines = await diffOf(await findRun(name), process.env, options);
  print(
    lines.map((line) => {
      const tone = toneOf(line);
      return tone ? paint(tone, line) : line;
    }),
  );
  return 0;
}
