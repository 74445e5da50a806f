import { findCycle } from "./lists.ts";
import type { Check, Snapshot, Verdict } from "./nouns.ts";

/** Gives a verdict for each check in turn. A check whose `after` has not passed is skipped, and costs nothing. */
export async function checkInOrder(
  checks: Check[],
  snapshot: Snapshot,
  judge: (check: Check) => Promise<Verdict>,
): Promise<Verdict[]> {
  const verdicts = new Map<string, Promise<Verdict>>();
  const once = (check: Check): Promise<Verdict> => {
    const verdict = verdicts.get(check.name) ?? judgeAfter(check);
    verdicts.set(check.name, verdict);
    return verdict;
  };
  const judgeAfter = async (check: Check): Promise<Verdict> => {
    for (const earlier of checks.filter(({ name }) => check.after?.includes(name))) {
      if ((await once(earlier)).status !== "pass") return skipped(check, snapshot, earlier.name);
    }
    return judge(check);
  };
  const all: Verdict[] = [];
  for (const check of checks) all.push(await once(check));
  return all;
}

/** The names on a cycle of `after`, if there is one. */
export function circularAfter(checks: Pick<Check, "name" | "after">[]): string[] | undefined {
  const after = new Map(checks.map((check) => [check.name, check.after]));
  return findCycle([...after.keys()], (name) => after.get(name) ?? []);
}

function skipped(check: Check, { commit, tree }: Snapshot, waitsFor: string): Verdict {
  const basis = check.rubric ? "opinion" : "command";
  const reason = `waits for ${waitsFor}`;
  return { kind: "verdict", id: "", check: check.name, commit, tree, status: "skipped", basis, reason, evidence: "" };
}
