import type { Check, CheckOptions, Run, Snapshot, UnitProof, UnitStatus, Verdict } from "../../sdk/index.ts";
import type { TestsFirstRoles } from "../tests-first.ts";
import type { UnitsPlan } from "./plan.ts";
import { outlineOf, type Planned } from "./unit.ts";

/** Why a unit is sent back to its agent. It says nothing about any other unit. */
export interface Correction {
  reason: string;
  evidence?: string;
  /** The step that gave the evidence. */
  step?: string;
}

/** Why a unit's work was accepted for the merge queue. */
export interface Acceptance {
  proof: UnitProof;
  /** It loses tests, and says why. */
  provisional?: boolean;
  /** No test shows that it is done, and this is the agent's reason. */
  unproved?: string;
}

export type Accepted = Acceptance & { snapshot: Snapshot };

/** What the scheduler remembers about a unit, beside the status that the log shows. */
export interface UnitDetails {
  /** The attempts that it had used before its last fresh start. */
  attemptsBeforeReset?: number;
  conflicts?: number;
  /** The tree before its work, whose tests its checks have to go on running. */
  base?: Snapshot;
  /** What its probes printed and what a person answered. It is set once the unit has nothing more to wait for. */
  told?: string[];
  declined?: boolean;
  /** How often the run had been resumed when the unit got stuck. */
  stuckAt?: number;
  corrections?: Correction[];
  /** Other units' checks that it has been found to break. */
  alsoChecks?: Check[];
  wasSplit?: boolean;
  /** It is red, and no later unit of its group was there to make it pass. */
  landedRed?: boolean;
  /** Its accepted work, while the rest of its group has yet to land. A resume goes on from it. */
  accepted?: Accepted;
  /** A change that had landed after one that a person rejected, and is to be made again. */
  replay?: { from: Snapshot; to: Snapshot; proof: UnitProof };
}

/** All that `units()` carries from one epoch to the next. */
export interface UnitsState {
  /** What the splitter planned, and the units that it changed in doing so. */
  planned: Planned[];
  marks: Record<string, UnitStatus>;
  details: Record<string, UnitDetails>;
  /** The landed work. */
  tip: Snapshot;
  /** Each landing, in order, with the snapshot just after it. */
  landings: { ids: string[]; snapshot: Snapshot }[];
  laps: number;
  resumes: number;
  constraints: string[];
  /** Landed units that the learner has not seen. */
  unlearned: string[];
  /** Set once a session has used up the budget, so that learning does not park a finished run. */
  outOfBudget?: boolean;
}

const PENDING: UnitStatus = { state: "pending", attempts: 0 };

/** The units and the status of each. Every change of a status goes into the log. */
export class Board {
  readonly run: Run;
  readonly plan: UnitsPlan;
  readonly state: UnitsState;
  readonly units: Map<string, Planned>;
  /** The stop for the limit on laps. All units wait on the same one, since one resume answers only one stop. */
  outOfLaps?: Promise<void>;

  constructor(run: Run, plan: UnitsPlan, state: UnitsState) {
    this.run = run;
    this.plan = plan;
    this.state = state;
    this.units = new Map([...plan.units, ...state.planned].map((unit) => [unit.id, unit]));
    // An id may be any word, "constructor" included.
    for (const table of [state.marks, state.details]) Object.setPrototypeOf(table, null);
  }

  statusOfUnit(id: string): UnitStatus {
    return this.state.marks[id] ?? PENDING;
  }

  detailsOf(id: string): UnitDetails {
    this.state.details[id] ??= {};
    return this.state.details[id];
  }

  /** Changes a unit's status at once. The promise settles when the change is in the log. */
  mark(id: string, change: Partial<UnitStatus> & Pick<UnitStatus, "state">): Promise<void> {
    const mark = { attempts: this.statusOfUnit(id).attempts, ...change };
    this.state.marks[id] = mark;
    return this.run.record({ type: "unit", unit: id, ...mark });
  }

  /** Adds units, or replaces those of the same id, and shows them. */
  async add(units: Planned[]): Promise<void> {
    for (const unit of units) this.units.set(unit.id, unit);
    this.state.planned = [...this.state.planned.filter(({ id }) => !units.some((unit) => unit.id === id)), ...units];
    await this.show(units);
  }

  show(units: Planned[]): Promise<void> {
    const { attempts, cycle, splitter } = this.plan;
    // For each unit: its attempts, three more for conflicts, and two tries each for the learner and the splitter.
    const usual = this.units.size * ((attempts + 3) * cycle.length + 4) + (splitter ? 2 : 0);
    // A tester, and a reviewer's two tries at each attempt.
    const testedFirst = [...this.units.values()].filter(({ proof }) => proof === "tests-first").length;
    const sessions = usual + testedFirst * (1 + 2 * attempts);
    return this.run.record({ type: "plan", units: units.map(outlineOf), sessions });
  }

  /** Who works on a unit. Only `tests-first` has a tester, and a reviewer of its own. */
  rolesOf({ run, proof, red }: Planned): Partial<TestsFirstRoles> & Pick<TestsFirstRoles, "builders"> {
    if (run !== undefined) return { builders: [] };
    return proof === "tests-first" && !red ? this.plan.testsFirst : { builders: this.plan.cycle };
  }

  having(...states: UnitStatus["state"][]): string[] {
    return [...this.units.keys()].filter((id) => states.includes(this.statusOfUnit(id).state));
  }

  /** Judges a unit's own check, or a top-level one for a unit, without making it part of the run's ratchet. */
  check(run: Run, check: Check, snapshot: Snapshot, more: CheckOptions = {}): Promise<Verdict> {
    const owner = this.units.get(ownerOf(check));
    const base = (owner && this.detailsOf(owner.id).base) ?? this.state.tip;
    return run.check(check, snapshot, { base, scope: owner?.scopes[0], ...more });
  }

  attemptsLeft(id: string): number {
    return this.plan.attempts - this.statusOfUnit(id).attempts + (this.detailsOf(id).attemptsBeforeReset ?? 0);
  }

  correct(id: string, correction: Correction): void {
    const details = this.detailsOf(id);
    details.corrections = [...(details.corrections ?? []).map(({ reason }) => ({ reason })), correction].slice(-4);
  }

  /** Back to pending, with all its attempts again. */
  afresh(id: string): Promise<void> {
    Object.assign(this.detailsOf(id), {
      attemptsBeforeReset: this.statusOfUnit(id).attempts,
      conflicts: 0,
      declined: false,
    });
    return this.mark(id, { state: "pending" });
  }
}

/** The id of the unit that a check is named after; empty for a top-level check. */
export function ownerOf({ name }: Check): string {
  return name.slice(0, Math.max(0, name.lastIndexOf("/")));
}
