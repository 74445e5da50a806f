import { Home } from "../../../engine/home.ts";
import { StoredRun } from "../../../engine/stored-run.ts";
import { listed } from "../../../sdk/words.ts";
import type { LineCounts } from "../diff.ts";
import { EventFormatter } from "../event-formatter.ts";
import { changesOf, describeSize } from "./changes.ts";
import { RunHistory } from "./history.ts";
import { standing } from "./path.ts";

export interface Side {
  run: string;
  stop: string;
  checks: string;
  change: string;
  spent: string;
}

/** A rebuild beside the run that it rebuilt. Files are those that either changed. */
export interface Comparison {
  first: Side;
  rebuilt: Side;
  files: Record<"identical" | "different" | "onlyFirst" | "onlyRebuilt", string[]>;
}

/** Each store is read by itself, so that nothing of the first result enters the rebuild's, which may yet be resumed. */
export async function comparisonOf(run: StoredRun, env: NodeJS.ProcessEnv): Promise<Comparison | undefined> {
  const [home, name] = [new Home(env), run.started.rebuilds?.run];
  if (name === undefined || !home.has(name)) return undefined;
  const first = new StoredRun(home, name);
  try {
    const [before, after] = await Promise.all([changesOf(first, env), changesOf(run, env)]);
    const [theirs, ours] = [blobsOf(before), blobsOf(after)];
    const both = [...ours.keys()].filter((path) => theirs.has(path));
    const files = {
      identical: both.filter((path) => ours.get(path) === theirs.get(path)),
      different: both.filter((path) => ours.get(path) !== theirs.get(path)),
      onlyFirst: [...theirs.keys()].filter((path) => !ours.has(path)),
      onlyRebuilt: [...ours.keys()].filter((path) => !theirs.has(path)),
    };
    return { first: sideOf(first, before), rebuilt: sideOf(run, after), files };
  } finally {
    first.close();
  }
}

export function comparisonLines({ first, rebuilt, files }: Comparison): [label: string, text: string][] {
  const side = ({ run, stop, checks, change, spent }: Side): string =>
    `${run}: ${stop}; ${checks}; ${change}; ${spent}`;
  const groups = [
    ["identical", files.identical],
    ["different", files.different],
    [`only in ${first.run}`, files.onlyFirst],
    [`only in ${rebuilt.run}`, files.onlyRebuilt],
  ] as const;
  const told = groups.flatMap(([words, paths]) => (paths.length > 0 ? `${words}: ${listed(paths, 5)}` : []));
  return [
    ["first", side(first)],
    ["rebuilt", side(rebuilt)],
    ["files", told.join("; ")],
    ["compare", `git diff pawl/${first.run} pawl/${rebuilt.run}`],
  ];
}

function blobsOf(changes: LineCounts[]): Map<string, string | undefined> {
  return new Map(
    changes.flatMap(({ path, oldPath, blob }): [string, string | undefined][] =>
      oldPath
        ? [
            [oldPath, undefined],
            [path, blob],
          ]
        : [[path, blob]],
    ),
  );
}

function sideOf(run: StoredRun, changes: LineCounts[]): Side {
  const { state, verdicts } = new RunHistory(run);
  const checks = verdicts.map((verdict) => `${verdict.check} ${standing(verdict)}`);
  return {
    run: run.name,
    stop: state.stop?.stop ?? "not finished",
    checks: listed(checks, 5),
    change: describeSize(changes),
    spent: new EventFormatter(state).total(),
  };
}
