/** How long a run of a check may take. */
import type { CheckResult } from "../../journal/judge-state.ts";
import { milliseconds } from "../../sdk/duration.ts";
import { HOUR } from "../../workspace/command.ts";
import type { CheckRequest } from "../context.ts";

/** A trial is taken to hang once it has lasted this many times the slowest check, and a margin for a busy machine. */
const TIMES_THE_SLOWEST = 10;
const MARGIN = 30_000;

function timeoutOf({ check }: CheckRequest): number {
  return check.timeout === undefined ? HOUR : milliseconds(check.timeout);
}

/** In milliseconds, as `slowest` is. */
export function patienceFor(request: CheckRequest, slowest: number | undefined): number {
  const { isTrial, asBase } = request;
  const enough = isTrial && slowest !== undefined ? TIMES_THE_SLOWEST * slowest + MARGIN : Infinity;
  return Math.min(timeoutOf(request), Math.max(enough, asBase?.leastWait ?? 0));
}

/** A slow trial earns the next no more time. The base is real code, and does. */
export function timingOf(
  request: CheckRequest,
  { timeout, took, timedOut }: { timeout: number; took: number; timedOut?: boolean },
): Pick<CheckResult, "milliseconds" | "timedOut" | "gaveUp"> {
  if (timedOut) return { timedOut, gaveUp: timeout < timeoutOf(request) || undefined };
  return request.isTrial && !request.asBase ? {} : { milliseconds: Math.round(took) };
}
