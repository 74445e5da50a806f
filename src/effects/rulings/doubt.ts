import type { Sample, Verdict } from "../../workflow/nouns.ts";
import { count, listed } from "../../workflow/words.ts";
import type { Ruling } from "../events.ts";
import { ran } from "./ruling.ts";

export interface Surroundings {
  start?: Ruling;
  previous?: Ruling;
  lost?: Sample;
  /** Protected tests that no run has named, and that should have been. */
  silent: string[];
  scored: boolean;
  selfReported: boolean;
  hasTests: boolean;
}

/** Why an exit status of 0 is not to be believed. */
export function doubt(ruling: Ruling, around: Surroundings): Pick<Verdict, "status" | "reason"> | undefined {
  const { start, previous, lost, silent } = around;
  if (ruling.exitCode !== 0 || ruling.status === "error") return undefined;
  if (ran(ruling) === 0 && ran(start) + ran(previous) > 0)
    return { status: "error", reason: "it exited 0 having run no test, where tests had run before" };
  if (ran(ruling) === 0 && ruling.tests)
    return { status: around.hasTests ? "error" : "fail", reason: "it exited 0 having run no test" };
  if (lost) {
    const names = listed(lost.names, 5, lost.count);
    return { status: "fail", reason: `${count(lost.count, "protected test")} vanished or became skipped: ${names}` };
  }
  if (silent.length > 0) return { status: "fail", reason: `it exited 0 without running ${listed(silent, 5)}` };

  // What the start printed while exiting 0 is this project's habit, and not a trick.
  const habit = start === undefined ? ruling : start.exitCode === 0 ? start : undefined;
  if (ruling.incomplete && !habit?.incomplete)
    return { status: "fail", reason: `it exited 0 early: ${ruling.incomplete}` };
  const failed = ruling.tests?.failed ?? 0;
  if (!around.scored && failed > (habit?.tests?.failed ?? 0))
    return { status: "fail", reason: `it exited 0 although ${count(failed, "test")} failed` };
  // The code under test shares the check's output, and can have the last word in it.
  const { claims = 0 } = ruling;
  if (!around.selfReported && claims > 1 && (start?.claims ?? previous?.claims) === 1)
    return { status: "error", reason: `it printed ${claims} results where it used to print one, so none is believed` };
  return undefined;
}
