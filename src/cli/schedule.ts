import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Flags } from "../config/flags.ts";
import { specOf } from "../config/spec.ts";
import { Home } from "../engine/home.ts";
import { lock } from "../engine/local/lock.ts";
import { digest } from "../git/digest.ts";
import { Clock } from "../runs/schedule/clock.ts";
import { keepTemporalTime, keepTime } from "../runs/schedule/keep-time.ts";
import { ScheduleRecord } from "../runs/schedule/record.ts";
import { SERVICES } from "../runs/schedule/service.ts";
import { Ticker } from "../runs/schedule/ticker.ts";
import type { RunSpec } from "../runs/spec.ts";
import { pick } from "../sandbox/environment.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { dollars, inert } from "../sdk/words.ts";
import { supervise } from "../ui/supervise.ts";
import { limitHeapGrowth } from "./heap.ts";
import { Progress } from "./progress.ts";
import { interruption, print } from "./terminal.ts";

interface Options extends Flags {
  tz?: string;
  dailyDollars: string;
  once?: boolean;
  unit?: keyof typeof SERVICES;
}

/** What a service needs of this environment. None of it is secret. */
const CARRIED =
  /^(PATH|LANG|PAWL_(HOME|MAX_DISK|STORE|HEARTBEAT_TIMEOUT|HISTORY_LENGTH)|TEMPORAL_(ADDRESS|NAMESPACE|TASK_QUEUE|PROFILE|CONFIG_FILE|TLS|TLS_SERVER_NAME|TLS_\w+_PATH))$/;
/** Except the address of a store, where it has a password or a token in it. */
const HAS_LOGIN = /^https?:\/\/[^/]*@|:\/\/[^/]*:[^/]*@/;

export async function schedule(cron: string, file: string | undefined, options: Options): Promise<number> {
  const [{ env }, cwd] = [process, process.cwd()];
  const clock = new Clock(cron, options.tz);
  const dailyDollars = amountOf(options.dailyDollars);
  // A schedule mends what fails, so checks that pass leave it nothing to do.
  const spec = async (): Promise<RunSpec> => ({
    ...(await specOf({ cwd, env, file, flags: options })),
    usualProof: "checks",
  });
  const first = await spec();
  const name = nameOf(first);
  if (options.unit) {
    if (options.once)
      throw new UsageError("a service would start --once again as soon as it ended. Leave one of them out.");
    const given = process.argv.slice(2).filter((arg, at, all) => !/^--unit(=|$)/.test(arg) && all[at - 1] !== "--unit");
    const argv = [process.execPath, fileURLToPath(new URL("../cli.js", import.meta.url)), ...given];
    if (!options.tz) argv.push("--tz", clock.zone);
    const carried = pick(env, (variable) => CARRIED.test(variable) && !HAS_LOGIN.test(env[variable] ?? ""));
    print(SERVICES[options.unit]({ name, argv, cwd, env: carried }));
    return 0;
  }

  const folder = join(new Home(env).create().path, "schedules", name);
  const [record, release] = [new ScheduleRecord(folder), lock(folder)];
  if (!release) throw new UsageError(`this workflow already has a schedule running (${name}). End that one first.`);
  limitHeapGrowth();
  const signal = interruption();
  const ticker = new Ticker({
    ...{ record, spec, dailyDollars, env, signal },
    supervise: (run, task) => supervise(run, env, { ...new Progress(run, process.stdout), wait: false, signal }, task),
  });
  const say = (text: string): void => print(inert(`${clock.show(Date.now())}  ${text}`));
  let failed = false;
  /** A bad edit of the file, or a sandbox that will not start, costs one tick and not the schedule. */
  const logged = async (task: Promise<string | undefined>): Promise<string> => {
    const text = await task.catch((error: Error) => {
      failed = true;
      return signal.aborted ? undefined : `the tick failed: ${error.message}`;
    });
    if (text) say(text);
    return text ?? "";
  };
  const [tick, between] = [() => logged(ticker.tick()), () => logged(ticker.carryOn({ starting: false }))];
  try {
    if (options.once) return await tick().then(() => Number(failed));
    const budget = Number.isFinite(dailyDollars) ? `${dollars(dailyDollars)} in any 24 hours` : "no daily budget";
    say(`${name}: ${clock.expression} in ${clock.zone}, with ${budget}. Next: ${clock.show(clock.after(Date.now()))}`);
    await logged(ticker.carryOn({ starting: true }));
    const keeping = { clock, record, signal, tick, between };
    await (first.engine ? keepTemporalTime(keeping, { id: name, dir: folder, env }) : keepTime(keeping));
    return 0;
  } finally {
    release();
  }
}

/** A schedule is known by its project and its workflow, so that a new cron expression keeps the day's spend. */
function nameOf({ repository, file, dir, settings }: RunSpec): string {
  const project =
    basename(repository.root)
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "project";
  return `pawl-${project}-${digest([repository.root, dir, file ?? settings.goal]).slice(0, 8)}`;
}

function amountOf(text: string): number {
  if (text === "none") return Number.POSITIVE_INFINITY;
  if (!/^\$?\d*\.?\d+$/.test(text))
    throw new UsageError(`--daily-dollars must be a number of dollars, or none (found "${text}").`);
  return Number(text.replace("$", ""));
}
