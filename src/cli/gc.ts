import { Home } from "../engine/home.ts";
import { diskCap } from "../runs/disk/cap.ts";
import { type Collected, Collector, type Policy } from "../runs/disk/collector.ts";
import { parseSize } from "../runs/disk/sizes.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { milliseconds } from "../sdk/duration.ts";
import { formatSize } from "../sdk/size.ts";
import { inert } from "../sdk/words.ts";
import { progressLine } from "./progress-line.ts";
import { print, printJson } from "./terminal.ts";

interface Options {
  olderThan: string;
  maxDisk?: string;
  discard?: string[];
  dryRun?: boolean;
  json?: boolean;
}

const WHAT: Record<Collected["freed"][number]["what"], (name: string) => string> = {
  trees: (name) => `${name}: its checkouts`,
  run: (name) => `${name}: the whole run`,
  downloads: () => "a project's downloads",
  history: () => "a copy of a project's history",
  leftovers: (name) => name,
};

/** Exits 1 if the home is still over its cap, or a run that was named has to stay. */
export async function gc({ olderThan: age, maxDisk, discard, dryRun, json }: Options): Promise<number> {
  const { env } = process;
  const olderThan = age === "0" ? 0 : milliseconds(age);
  if (Number.isNaN(olderThan)) throw new UsageError(`--older-than must be a duration, such as 30d (found "${age}").`);
  const cap = maxDisk === undefined ? diskCap(env) : parseSize(maxDisk, "--max-disk");
  const home = new Home(env);
  const progress = progressLine();
  const onProgress: Policy["onProgress"] = (doing, done, total) =>
    progress.show(`${doing} run ${done + 1} of ${total}`);
  const collector = new Collector(home, env, { olderThan, cap, dryRun, onProgress });
  const collected = await (discard ? collector.discard(discard) : collector.collect()).finally(progress.clear);
  const { freed, kept, bytes } = collected;
  const over = !discard && cap !== undefined && bytes > cap;

  if (json) printJson(collected);
  else {
    const row = (label: string, size: number, text: string): string =>
      inert(`${label.padEnd(10)} ${formatSize(size).padStart(8)}  ${text}`);
    const total = formatSize(freed.reduce((sum, item) => sum + item.bytes, 0));
    print([
      ...freed.map(({ what, name, bytes }) => row(dryRun ? "would free" : "freed", bytes, WHAT[what](name))),
      ...kept.map(({ run, why, bytes }) => row("kept", bytes, `${run}: ${why}`)),
      `${dryRun ? "That would free" : "Freed"} ${total}, leaving ${formatSize(bytes)} in ${home.path}.`,
      ...(over
        ? [`That is over the cap of ${formatSize(cap)}. Merge a run, or give it up: pawl gc --discard RUN`]
        : []),
    ]);
  }
  return over || (discard && kept.length > 0) ? 1 : 0;
}
