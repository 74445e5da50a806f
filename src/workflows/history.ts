import {
  count,
  describeIgnored,
  excerpt,
  type LapOutcome,
  type Limits,
  limitOf,
  listed,
  section,
} from "../sdk/index.ts";

/** What the next brief says about an earlier lap. */
export interface LapSummary {
  lap: number;
  outcome: LapOutcome;
  /** Why it was rolled back, or why its draft could not go to the branch. */
  why?: string;
  changed: string[];
  tampered: string[];
  /** What was put back for losing a test, and why. */
  putBack?: string;
  /** Whether it lost a test that putting back could not restore. */
  lost?: boolean;
  ignored?: string[];
  /** The agent's own account, shortened. */
  said: string;
  /** Tests that this lap broke. */
  broke: string[];
}

/** What a loop remembers. Every part is bounded, so that lap 100,000 costs what lap 100 does. */
export interface History {
  laps: number;
  recent: LapSummary[];
  trees: string[];
  /** Laps in a row that were unchanged, rolled back, or back at an earlier tree. */
  stuck: number;
  /** Laps in a row without a better verdict. */
  flat: number;
}

const RECENT_LAPS = 5;
const RECENT_TREES = 64;

export function beginHistory(tree: string): History {
  return { laps: 0, recent: [], trees: [tree], stuck: 0, flat: 0 };
}

export function withLap(history: History, lap: LapSummary, tree: string, better: boolean): History {
  const moved = lap.outcome === "kept" && !history.trees.includes(tree);
  return {
    laps: lap.lap,
    recent: [...history.recent, lap].slice(-RECENT_LAPS),
    trees: moved ? [...history.trees, tree].slice(-RECENT_TREES) : history.trees,
    stuck: moved ? 0 : history.stuck + 1,
    flat: better ? 0 : history.flat + 1,
  };
}

export function resetStall(history: History): History {
  return { ...history, stuck: 0, flat: 0 };
}

/** Why going on looks useless, if it does. */
export function stalled({ stuck, flat }: History, limits: Limits): string | undefined {
  if (stuck >= limitOf(limits, "stall")) return `stall: ${count(stuck, "lap")} in a row kept nothing new`;
  if (flat >= limitOf(limits, "plateau")) return `plateau: ${count(flat, "lap")} in a row improved no verdict`;
  return undefined;
}

/** The protected paths that the agent keeps editing. */
export function repeatedlyPutBack({ recent }: History): string[] {
  const all = recent.flatMap((lap) => lap.tampered);
  const repeated = all.filter((path, index) => recent.length === 1 || all.indexOf(path) !== index);
  return [...new Set(repeated)];
}

export function describeLaps(laps: LapSummary[]): string | undefined {
  const lines = laps.map((lap) => {
    const outcome = { kept: "kept", rolled_back: `rolled back, because ${lap.why}`, unchanged: "changed nothing" }[
      lap.outcome
    ];
    const facts = [
      `- Lap ${lap.lap}: ${outcome}.`,
      lap.broke.length > 0 && `It broke: ${listed(lap.broke)}.`,
      lap.changed.length > 0 && `It changed ${listed(lap.changed, 5)}.`,
      lap.tampered.length > 0 && `Protected, so put back: ${listed(lap.tampered, 5)}.`,
      describeIgnored(lap.ignored),
      lap.said && `It said: "${lap.said}"`,
    ];
    return excerpt(facts.filter(Boolean).join(" "), 1200);
  });
  return section("Recent laps", lines.join("\n"));
}
