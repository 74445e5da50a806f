/** Measures how long the machine was suspended, so that this time does not count against a limit. */

const LOOK_EVERY = 500;
/** A busy machine can keep a process waiting for less than this. */
const SHORTEST_SUSPENSION = 3000;

let last: { time: number; cpu: NodeJS.CpuUsage } | undefined;
let total = 0;

/** In milliseconds, since the first call. */
export function suspendedSoFar(): number {
  const time = Date.now();
  if (!last) setInterval(suspendedSoFar, LOOK_EVERY).unref();
  else if (time - last.time < LOOK_EVERY) return total;
  const { user, system } = process.cpuUsage(last?.cpu);
  const gap = last ? time - last.time - (user + system) / 1000 : 0;
  if (gap >= SHORTEST_SUSPENSION) total += Math.round(gap);
  last = { time, cpu: process.cpuUsage() };
  return total;
}

/** A clock for measuring how long something took. */
export function awakeNow(): number {
  const suspended = suspendedSoFar();
  return Date.now() - suspended;
}
