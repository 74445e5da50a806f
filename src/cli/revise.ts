import { revisionSpec } from "../config/revision.ts";
import { Home } from "../engine/home.ts";
import { createRun } from "../runs/create.ts";
import { diskCap } from "../runs/disk/cap.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { findRun } from "./find-run.ts";
import { launch, type RunOptions } from "./launch.ts";

/** Only the first word can name a run, so that the feedback may mention one. */
export async function revise(words: string[], options: RunOptions): Promise<number> {
  const { env } = process;
  diskCap(env);
  const [first = "", ...rest] = words;
  const looksLikeRun = /^(pawl\/)?[a-z]+-[a-z]+(-\d+)?$/.test(first);
  const namesRun = looksLikeRun && new Home(env).has(first.replace(/^pawl\//, ""));
  // A mistyped name would otherwise be paid for as feedback on another run.
  if (looksLikeRun && !namesRun && (rest.length === 0 || /\s/.test(rest[0] ?? "")))
    throw new UsageError(`there is no run named "${first}". See: pawl list`);
  const earlier = await findRun(namesRun ? first : undefined);
  const spec = await revisionSpec(earlier, (namesRun ? rest : words).join(" "), options, env).finally(() =>
    earlier.close(),
  );
  return launch(await createRun(spec, { env }), options);
}
