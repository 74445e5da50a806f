/** Which commits of the run's store hold what its agents wrote where git ignores it. */
import type { IgnoredCopy } from "../git/ignored-copies.ts";
import type { Entry, IgnoredState } from "./events.ts";

export function foldIgnored(state: IgnoredState | undefined, entry: Entry): IgnoredState | undefined {
  if (entry.type === "ignored") {
    const others = state?.copies.filter(({ commit }) => !entry.replaces.includes(commit)) ?? [];
    return { beforeLap: state?.beforeLap ?? [], copies: [...others, entry.copy] };
  }
  if (!state || entry.type !== "lap") return state;
  if (entry.outcome !== "rolled_back") return { ...state, beforeLap: state.copies };
  // What the lap removed or overwrote comes back. A unit's lap may end while the copy is another unit's.
  const added = state.copies
    .filter(({ commit }) => !state.beforeLap.some((old) => old.commit === commit))
    .map((copy) => ({ ...copy, isRolledBack: entry.unit === undefined }));
  const copies = [...state.beforeLap, ...added];
  return { copies, beforeLap: copies };
}

/** The first few paths of the work that git ignores, and of all else that agents wrote there. */
export function ignoredPathsIn(state: IgnoredState | undefined): Pick<IgnoredCopy, "work" | "workCount" | "other"> {
  const copies = state?.copies ?? [];
  const paths = (kind: "work" | "other"): string[] => [...new Set(copies.flatMap((copy) => copy[kind]))];
  const workCount = Math.max(paths("work").length, ...copies.map((copy) => copy.workCount));
  return { work: paths("work"), workCount, other: paths("other") };
}
