import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { applyFlags } from "../config/flags.ts";
import { revisionSpec } from "../config/revision.ts";
import { Home } from "../engine/home.ts";
import { StoredRun } from "../engine/stored-run.ts";
import type { Entry } from "../journal/events.ts";
import { detachPawl } from "../runs/background.ts";
import { resumeRun } from "../runs/drive.ts";
import type { FollowOptions } from "../runs/follow/follower.ts";
import type { Ending } from "../runs/follow/looking.ts";
import { alreadyFollowed, firstRunOf, followerOf, followPullRequest } from "../runs/follow/open.ts";
import { refuseAgents } from "../runs/replies.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { milliseconds } from "../sdk/duration.ts";
import { flagOf, LIMITS_WITH_FLAGS, type LimitOptions, type Limits, optionOf } from "../sdk/limits.ts";
import { inert } from "../sdk/words.ts";
import { supervise } from "../ui/supervise.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import { findRun } from "./find-run.ts";
import { Progress } from "./progress.ts";
import { interruption, print, printJson } from "./terminal.ts";

interface Options extends LimitOptions {
  every?: string;
  once?: boolean;
  detach?: boolean;
  stop?: boolean;
  json?: boolean;
}

interface Followed {
  ending: Ending;
  code: number;
}

const USUAL_INTERVAL = "1m";
const CODES: Record<Ending["outcome"], number> = { ...EXIT_CODES, merged: 0, closed: 0, open: 0 };

export async function follow(name: string | undefined, options: Options): Promise<number> {
  refuseAgents(process.env, "follow a pull request");
  const given = (["once", "detach", "stop"] as const).filter((flag) => options[flag]);
  if (given.length > 1) throw new UsageError(`give --${given[0]} or --${given[1]}, not both`);
  const every = intervalOf(options.every);
  const { limits = {} } = applyFlags({}, options);
  const named = await findRun(name);
  const first = firstRunOf(named, process.env);
  named.close();

  const output = options.json ? process.stderr : process.stdout;
  if (options.stop || options.detach) {
    print(await (options.stop ? stopFollowing(first) : inBackground(first, options)), output);
    if (options.json) printJson({ run: first.name, outcome: options.stop ? "stopped" : "open" });
    return 0;
  }
  const { ending, code } = await here(first, limits, output, {
    every: options.once ? undefined : every,
    signal: interruption(),
  });
  if (options.json) printJson({ run: first.name, ...ending });
  return code;
}

/** For `--follow`, once the run is satisfied. A run that had nothing to change has opened no pull request. */
export async function followDelivered(
  name: string,
  output: NodeJS.WriteStream,
  signal: AbortSignal,
): Promise<Followed | undefined> {
  const run = new StoredRun(new Home(process.env), name);
  if (run.lastStop()?.result?.delivery) return here(run, {}, output, { every: intervalOf(), signal });
  run.close();
  return undefined;
}

function intervalOf(given = USUAL_INTERVAL): number {
  const interval = milliseconds(given);
  if (interval >= 1000) return interval;
  throw new UsageError(`--every takes a duration of a second or more, such as 30s or 5m (found ${given})`);
}

async function here(
  first: StoredRun,
  limits: Limits,
  output: NodeJS.WriteStream,
  { every, signal }: Pick<FollowOptions, "every" | "signal">,
): Promise<Followed> {
  const { env } = process;
  const tell = (text: string): void => print(inert(`following  ${text}`), output);
  const ending = await followPullRequest(first, env, limits, {
    every,
    signal,
    tell,
    revise: (earlier, feedback, alsoCheck) => revisionSpec(earlier, feedback, {}, env, alsoCheck),
    drive: (run, amend, signal, watch) => {
      const progress = new Progress(run, output);
      const { log } = progress;
      const onEntry = (entry: Entry): void => {
        watch(entry);
        progress.onEntry(entry);
      };
      return supervise(run, env, { onEntry, log, wait: false, signal }, (driving) =>
        resumeRun(run, env, amend, driving).finally(() => progress.close()),
      );
    },
  }).finally(() => first.close());
  print(inert(`${ending.outcome}: ${ending.detail}`), output);
  return { ending, code: CODES[ending.outcome] };
}

async function inBackground(first: StoredRun, options: Options): Promise<string> {
  if (followerOf(first)) throw alreadyFollowed(first);
  const limits = LIMITS_WITH_FLAGS.flatMap((limit) => {
    const value = options[optionOf(limit)];
    return value === undefined ? [] : `${flagOf(limit)}=${value}`;
  });
  const log = join(first.places.run, "background.log");
  const args = ["follow", first.name, `--every=${options.every ?? USUAL_INTERVAL}`, ...limits];
  const child = detachPawl(args, process.env, log);
  while (!followerOf(first)) {
    if (child.exited()) return `It has ended already: ${readFileSync(log, "utf8").trim().split("\n").at(-1)}`;
    await setTimeout(25);
  }
  return `Following in the background, with its log in ${log}   End it: pawl follow ${first.name} --stop`;
}

async function stopFollowing(first: StoredRun): Promise<string> {
  const id = followerOf(first);
  if (!id) return `Nothing is following ${first.name}.`;
  process.kill(id, "SIGTERM");
  while (followerOf(first) === id) await setTimeout(25);
  return `${first.name} is no longer followed. Go on with: pawl follow ${first.name}`;
}
