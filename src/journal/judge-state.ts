/** What judging writes to a run's journal, and what it knows from reading that back. This is part of the stored format. */

import type { UnstableName } from "../ecosystems/reports/tests.ts";
import type { Change } from "../git/git.ts";
import type { Check, Evidence, Snapshot, TestChange, Unproved, Verdict } from "../sdk/nouns.ts";
import type { Milestone, VerdictSummary } from "../sdk/protocol.ts";
import type { Ratcheted, Standing } from "../sdk/ratchet.ts";
import type { Measurement } from "../sdk/scores.ts";
import type { RunSettings } from "../sdk/settings.ts";

/** What running a check once gave. A verdict is what that means, read beside the results on the base and the best. */
export interface CheckResult
  extends Pick<Verdict, "reason" | "evidence" | "score" | "tests" | "failing" | "flaky" | "setupFailed"> {
  status: "pass" | "fail" | "error";
  exitCode?: number;
  /** Files: the check's output, and the names of its tests. */
  output?: string;
  inventory?: string;
  incomplete?: string;
  /** What the sandbox lacked when it ran the user's own commit, and how to supply it. */
  lacked?: string;
  /** The runner stopped at a failure, on purpose, so nothing is known of the tests that it did not reach. */
  stoppedEarly?: boolean;
  /** The runner counted some of its tests without naming them. */
  countsOnly?: boolean;
  /** What running the best snapshot a second time has shown of its tests' names. */
  unstable?: UnstableName[];
  /** The commit that was being judged, where tests newly failed. Another commit of the same tree is run again. */
  brokenAt?: string;
  /** It was ended for passing a limit on memory, disk or processes, which `reason` names. */
  overran?: boolean;
  /** How long its command took, if that ended by itself and says how long others may take. */
  milliseconds?: number;
  timedOut?: boolean;
  /** It was a trial, and was taken to hang before the check's own timeout. */
  gaveUp?: boolean;
  /** How many lines of the output could have been its score or its verdict. */
  claims?: number;
  /** Set if the run was watched. */
  replaced?: Replacement[];
  /** Set if the run was to show how its scripts end. */
  endings?: Endings;
}

/** What traced scripts and their hooks wrote down in one run. Kinds of assertion go by numbers. */
export interface Endings {
  scripts: ScriptEnding[];
  /** The kinds whose false assertions failed wherever they were tried. */
  refuted: number[];
}

export interface ScriptEnding {
  path: string;
  /** It began, and each time came to its end or to an exit. */
  hasEnded: boolean;
  /** The project's lines that led to an exit with 0. */
  exits: { file: string; line: number }[];
  /** It was ended with 0 by an exit that neither it nor any other line spells out, as one under another name. */
  hasBareExit: boolean;
  /** The first lines of its callbacks that were called. */
  called: number[];
  /** It came to an assertion of a well-known kind. */
  hasAsserted?: boolean;
  hasFailed: boolean;
  /** It ended with 0, although it asked for a failing status or its assertions could not fail it. */
  hidesFailure: boolean;
  /** The assertions that failed. `12#3` is the third time that line 12 was reached. */
  threw: string[];
  /** The last assertion that was made. */
  last?: string;
  /** The lines at which it still awaited something when nothing was left to run. */
  stuckAt?: number[];
}

/** Something was put in the place of an assertion, a part of the runner or a clock. `file` did it, where that is known. */
export interface Replacement {
  what: string;
  file?: string;
}

/** What a session wrote to APPROVAL.md, and the snapshot that it left. It covers that snapshot, and no later change. */
export interface Explanation {
  snapshot: Snapshot;
  text: string;
  /** The commit that it now belongs to, where the snapshot was squashed together with later work. */
  carriedBy?: string;
}

/** A change to a test that the work itself brought, and the commit that holds the change. */
export interface Rewrite extends TestChange {
  commit: string;
}

/** A session's edit to a guarded file, with the file as that session found it. */
export interface AuthoredEdit extends Pick<Change, "raw" | "before"> {
  role: string;
  kind: "test" | "settings";
}

/** What a run takes over from the one that it goes on from, so that going on hides nothing. */
export interface Inherited {
  /** The latest result of the earlier runs that needed no approval, or had it. */
  approved?: Snapshot;
  /** The snapshot at which an earlier goal began, if no test proves that goal yet. */
  owed?: Snapshot;
  /** The same for a goal whose work awaits approval. Its proof is needed again if a person rejects the work. */
  owedIfRejected?: Snapshot;
  /** Work that no test shows, and that is still waiting for a person. */
  unproved: Unproved[];
  explanations: Explanation[];
  rewrites?: Rewrite[];
  /** The checks of earlier runs that lost a test. A run with other checks would not see that loss. */
  checks?: Check[];
}

/** How much a check's score varied over several runs on one snapshot. */
export interface Noise {
  mean: number;
  /** The standard deviation. It is 0 for a score that never varied. */
  deviation: number;
  runs: number;
  /** The length of one run. */
  milliseconds: number;
  /** The latest trees on which it did not vary. */
  steadyOn: string[];
}

export type JudgeEvent =
  /** Its key is a digest of the check's command. With `again`, it only adds to what an earlier one said. */
  | { type: "noise"; key: string; check: string; noise: Noise; again?: boolean }
  /** Its key is a digest of the command and of what was compared. */
  | { type: "measured"; key: string; check: string; measurement: Measurement }
  /** The run met this check for the first time. */
  | { type: "check"; check: Check }
  /**
   * The ratchet kept a snapshot. With `freezes`, a new project's tests are guarded from now on. With `frozen`, later
   * laps are compared with this snapshot's tests.
   */
  | {
      type: "kept";
      key: string;
      ratcheted: Ratcheted;
      standing: Standing;
      reversed: string[];
      verdicts: VerdictSummary[];
      freezes?: boolean;
      frozen?: boolean;
    }
  /** Its key is a commit: a session's own, or one that was made of several sessions' work. */
  | { type: "justified"; key: string; explanations: Explanation[] }
  /** Putting back also removed something new, in these paths. Its key is the commit that was left. */
  | { type: "dropped"; key: string; paths: string[] }
  /** Its key is the commit that holds these edits. */
  | { type: "authored"; key: string; edits: AuthoredEdit[] }
  /** Its key is a file that a check mentions, which has turned out to be a part of that check, or not. */
  | { type: "sorted"; key: string; isPart: boolean }
  /** A piece of work was sent back for a suspected special case, by this step. Its key is the step's, without the number. */
  | { type: "suspected"; key: string; step: string }
  | { type: "rewrote"; rewrites: Rewrite[] }
  /** How a snapshot's tests differ from those of the original start. */
  | { type: "compared"; evidence: Evidence }
  /** Its key is the commit that a person approved, after `merge ` or `behaviour ` if that is what they approved. */
  | { type: "approved"; key: string }
  /** Its key is a commit whose change of behaviour a person rejected. */
  | { type: "rejected"; key: string }
  /** The run went back to before a change that a person rejected. */
  | { type: "rewound"; key: string; snapshot: Snapshot }
  /** A commit that is not on the branch is kept in the user's repository, as `refs/pawl/RUN/NAME`. */
  | { type: "saved"; name: string; commit: string };

export interface JudgeState {
  settings: RunSettings;
  standing: Standing;
  /** Checks that are meant to fail. */
  reversed: string[];
  checks: Check[];
  /** The files that running the checks has shown to be parts of them. */
  checkParts?: string[];
  /** The commit at which a new project's checks first passed. */
  frozenAt?: string;
  /** The snapshot whose tests laps are compared with, once that is no longer the start. */
  frozen?: Snapshot;
  /** Protection that some unit has lifted. The tests under it may change on any tree that holds that unit's work. */
  lifts: string[];
  /** The roles that have edited guarded files. */
  authors?: string[];
  /** Whether any session has explained a change. */
  justified?: boolean;
  /** The latest commit whose change of behaviour a person approved. */
  approved?: string;
  /** Whether a person has rejected one. */
  rejected?: boolean;
  /** Units that landed with no test to prove them, each with the agent's reason. */
  unproved?: Unproved[];
  rewrites?: Rewrite[];
  evidence?: Evidence;
  /** The tests that have both passed and failed on one tree. */
  flaky?: string[];
  unstable?: UnstableName[];
  /** The most milliseconds that any check has taken. */
  slowestCheck?: number;
  /** Set once a resume has replaced included files. A result counts only for the version that it was run with. */
  includedVersion?: number;
}

export const BEHAVIOUR = "behaviour ";
export const MOST_REWRITES = 50;
const MOST_REMEMBERED = 500;

/** The state after an event. Any other part of a run's state, and any other kind of event, passes through. */
export function afterJudging<State extends JudgeState>(state: State, any: { type: string }): State {
  const event = any as JudgeEvent | Milestone | { type: "ruling"; ruling: CheckResult };
  switch (event.type) {
    case "check":
      return { ...state, checks: [...state.checks.filter(({ name }) => name !== event.check.name), event.check] };
    case "kept": {
      const { standing, reversed, freezes } = event;
      const frozen = freezes || event.frozen ? standing.snapshot : state.frozen;
      return { ...state, standing, reversed, frozen, frozenAt: freezes ? standing.snapshot.commit : state.frozenAt };
    }
    case "ruling": {
      const { flaky = [], unstable = [], milliseconds = -1 } = event.ruling;
      const timed = milliseconds > (state.slowestCheck ?? -1) ? { ...state, slowestCheck: milliseconds } : state;
      if (flaky.length + unstable.length === 0) return timed;
      return {
        ...timed,
        flaky: [...new Set([...(state.flaky ?? []), ...flaky])].slice(-MOST_REMEMBERED),
        unstable: [...(state.unstable ?? []), ...unstable].slice(-MOST_REMEMBERED),
      };
    }
    case "justified":
      return { ...state, justified: true };
    case "authored":
      return { ...state, authors: [...new Set([...(state.authors ?? []), ...event.edits.map(({ role }) => role)])] };
    case "sorted":
      return event.isPart ? { ...state, checkParts: [...(state.checkParts ?? []), event.key] } : state;
    case "rewrote":
      return { ...state, rewrites: [...(state.rewrites ?? []), ...event.rewrites].slice(-MOST_REWRITES) };
    case "compared":
      return { ...state, evidence: event.evidence };
    case "approved":
      return event.key.startsWith(BEHAVIOUR) ? { ...state, approved: event.key.slice(BEHAVIOUR.length) } : state;
    case "rewound": {
      const { snapshot } = event;
      return { ...state, standing: { snapshot, records: {} }, frozen: snapshot, rejected: true, evidence: undefined };
    }
    case "plan":
      return {
        ...state,
        lifts: [...new Set([...state.lifts, ...event.units.flatMap(({ unprotect = [] }) => unprotect)])],
      };
    case "unit": {
      if (!event.unproved && !state.unproved?.some(({ unit }) => unit === event.unit)) return state;
      const others = (state.unproved ?? []).filter(({ unit }) => unit !== event.unit);
      return { ...state, unproved: [...others, ...(event.unproved ? [{ ...event.unproved, unit: event.unit }] : [])] };
    }
    default:
      return state;
  }
}
