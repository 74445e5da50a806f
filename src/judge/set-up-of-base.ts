/** `pawl verify` does not let a change choose how it is set up and checked. */
import { isRunnerSource } from "../ecosystems/conventions.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Finding, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { PutBack } from "./protection/protection.ts";
import { runOnBothSides } from "./unfinished-base.ts";

/**
 * The change with the base's version of whatever is fixed: what runs with the network or a registry's token, and the
 * checks' own scripts. If the checks end otherwise with the change's own scripts, those are taken after all.
 */
export async function withSetUpOfBase(
  context: JudgeContext,
  written: Snapshot,
  checks: Check[],
): Promise<{ candidate: Snapshot; findings: Finding[] }> {
  const { snapshots, results, start } = context;
  const protection = await context.protection();
  const isInSubmodule = (path: string): boolean =>
    protection.rules.submodules.some((folder) => path.startsWith(`${folder}/`));
  const fixed = (await protection.putBack(await snapshots.changes(start.commit, written.commit))).filter(
    ({ path }) => !isInSubmodule(path),
  );
  const without = (entries: PutBack[]): Promise<Snapshot> =>
    snapshots.edit(written, entries, "Take the set-up as it was");
  // The base has not been run yet, so no failure is tried again.
  const atFirst = (check: Check, snapshot: Snapshot): Promise<CheckResult> =>
    results.of({ check, snapshot, best: start, clean: true, asJudged: true });
  const passes = async (snapshot: Snapshot, run = atFirst): Promise<boolean> => {
    for (const check of checks) if ((await run(check, snapshot)).status !== "pass") return false;
    return true;
  };
  const [strict, ofRunner] = [
    await without(fixed),
    fixed.filter(({ path }) => isRunnerSource(path) || !protection.isFixed(path)),
  ];
  const needsOwn =
    ofRunner.length < fixed.length &&
    !(await passes(strict)) &&
    (await passes(await without(ofRunner))) &&
    !(await passes(strict, (check) => runOnBothSides(context, check, strict)));
  // New scripts may go with new settings, and then their failure under the old settings shows nothing.
  const hasOnlyScripts = ofRunner.length === 0 && fixed.every(({ path }) => protection.survey.fixed.has(path));
  const isBroken = fixed.length > 0 && hasOnlyScripts && (await passes(strict)) && !(await passes(written));
  const findings = fixed.map(
    (entry): Finding => ({
      ...{ kind: "setup_changed", file: entry.path, line: 1 },
      message:
        (needsOwn || isBroken) && !ofRunner.includes(entry)
          ? `This is part of the checks or of their settings, and they pass only ${isBroken ? "without" : "with"} the change to it. If it is the work itself, pass --unprotect.`
          : "This decides how the checks or agents run, so the checks were run with the base's version of it.",
    }),
  );
  return { candidate: needsOwn || isBroken ? await without(ofRunner) : strict, findings };
}
