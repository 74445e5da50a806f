import { setTimeout } from "node:timers/promises";
import { Turns } from "../../workspace/locks.ts";
import type { Clock } from "./clock.ts";
import type { ScheduleRecord } from "./record.ts";

export interface Timekeeping {
  clock: Clock;
  record: ScheduleRecord;
  signal: AbortSignal;
  /** Says what it did. */
  tick(): Promise<string>;
  /** Called every few seconds while nothing is due. */
  between(): Promise<unknown>;
}

const NAP = 3000;

/**
 * Ticks until `signal` is aborted. One tick ends before the next begins, and however many were missed meanwhile, or
 * while the machine slept or pawl was down, they come to one.
 */
export async function keepTime(keeping: Timekeeping): Promise<void> {
  const { clock, record, signal, between } = keeping;
  // If the system clock was once ahead, the recorded tick is in the future, and would hold up every tick until then.
  record.update({ ticked: Math.min(record.entries.ticked ?? Date.now(), Date.now()) });
  while (!signal.aborted) {
    const wait = clock.after(record.entries.ticked ?? 0) - Date.now();
    if (wait <= 0) await tickNow(keeping);
    else if (await idle(Math.min(NAP, wait), signal)) await between();
  }
}

/** The same, with a Temporal Schedule for the clock. */
export async function keepTemporalTime(
  keeping: Timekeeping,
  place: { id: string; dir: string; env: NodeJS.ProcessEnv },
): Promise<void> {
  const { serveSchedule } = await import("../../engine/temporal/client/schedule.ts");
  const { clock, record, signal, between } = keeping;
  const [turns, over] = [new Turns(), new AbortController()];
  const tick = (due: number): Promise<string> =>
    turns.take("tick", async () =>
      due < (record.entries.ticked ?? 0) ? "a later tick has stood for this one" : tickNow(keeping),
    );
  const meanwhile = async (): Promise<void> => {
    while (await idle(NAP, over.signal)) await turns.take("tick", between);
  };
  const serving = serveSchedule({ ...place, cron: clock.expression, zone: clock.zone, signal, tick });
  await Promise.all([serving.finally(() => over.abort()), meanwhile()]);
}

/** One that is interrupted is still due. */
async function tickNow({ record, signal, tick }: Timekeeping): Promise<string> {
  const began = Date.now();
  const did = await tick();
  if (!signal.aborted) record.update({ ticked: began });
  return did;
}

function idle(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return setTimeout(milliseconds, true, { signal }).catch(() => false);
}
