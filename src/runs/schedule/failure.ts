import { digest } from "../../git/digest.ts";
import type { Verdict } from "../../sdk/nouns.ts";
import { type Arguments, hasUnits } from "../../workflows/arguments.ts";
import { inScratchRun, judgeAsItIs } from "../scratch.ts";
import type { RunSpec } from "../spec.ts";

export type Finding = { holds: true } | { holds: false; failure: string };

/** What differs between two runs of a command that fails in the same way: times, durations, addresses and temporary names. */
const NOISE =
  /\d{4}-\d\d-\d\d\S*|\d+:\d\d:\d\d\S*|\d+\.\d+|\d+ ?(?:ns|µs|ms|s|sec|seconds)\b|0x[0-9a-f]+|\/tmp\/\S+|\b(?:pid|seed)\W+\d+/gi;

/** Runs the checks on the files as they are, with no model. The same failure always gets the same name. */
export function findFailure(spec: RunSpec, signal: AbortSignal): Promise<Finding> {
  return inScratchRun(spec, signal, async (step) => {
    const { declared, start, args, bundle } = step.runContext.started;
    const judges = declared.checks.length > 0 || Boolean(declared.unitChecks?.length);
    const { verdicts, done } = judges ? await judgeAsItIs(step) : { verdicts: [], done: undefined };
    // No check can say that a list of tasks is finished, or that a score cannot be bettered.
    const pursues = declared.checks.some(({ score, target, against }) => against || (score && target === undefined));
    const open = pursues || (args !== undefined && hasUnits(args as Arguments));
    if (done && !open) return { holds: true };

    const signs = done === false && !open ? verdicts.filter(({ status }) => status !== "pass").map(fingerprintOf) : [];
    const told = signs.length > 0 && signs.every(Boolean);
    // The built-in loop changes with pawl's version, which is no reason to pay again.
    return { holds: false, failure: digest([args ?? bundle, spec.settings, told ? signs : start.tree]) };
  });
}

/** What identifies a failure. It is undefined if the check printed nothing, and the files are then compared. */
function fingerprintOf({ check, status, reason, failing, tests, evidence }: Verdict): unknown {
  if (status === "skipped") return check;
  if (failing?.length) return [check, failing.toSorted(), tests?.failed];
  const said = (status === "error" ? reason : evidence).replace(NOISE, "").trim();
  return said ? [check, said] : undefined;
}
