import type { Check, Duration, Proof, Role, UnitOutline } from "../../sdk/index.ts";
import type { LoopOptions } from "../loop/plan.ts";
import type { RoleOverrides } from "../tests-first.ts";

/** A bounded piece of a larger job. It has a `goal` for an agent, or a command to `run`. */
export interface Unit {
  goal?: string;
  run?: string;
  /** The units that have to land first; as a mapping, with what each passes on. */
  needs?: string[] | Record<string, string>;
  /** A change outside these paths fails, and units whose scopes overlap do not run together. */
  scope?: string[];
  /** Paths that it is likely to change. Like `scope` for scheduling, and not enforced. */
  touches?: string[];
  checks?: Check[] | Record<string, string | Omit<Check, "name">>;
  /** Probes by name: exit 0 is resolved, 75 is pending, and anything else is missing. */
  requires?: Record<string, string>;
  /** A decision for a person. The answer goes into the unit's briefs. */
  ask?: string;
  /** Protection that is lifted for this unit alone. */
  unprotect?: string[];
  /** It writes tests that are meant to fail until a later unit of its group makes them pass. */
  red?: boolean;
  /** The units of a group build on each other in order, and are judged and land together. */
  group?: string;
  /** What has to show that it is done. By default its own checks, and with none, that it changed something. */
  proof?: Proof;
  /** A task's default, for when it has no check of its own. */
  usualProof?: "tests" | "none";
  /** It needs no session if its own checks already pass. */
  skipIfMet?: boolean;
}

export interface UnitsOptions extends RoleOverrides, Pick<LoopOptions, "done" | "abort" | "then"> {
  units?: Record<string, Unit>;
  /** The ids in order, where `units` cannot keep it: an object puts keys such as "7" first. */
  order?: string[];
  /** Takes the order as priority, and not the longest path. */
  inOrder?: boolean;
  /** The role that plans the units if none are given, and plans a unit again when its attempts run out. */
  split?: Partial<Role>;
  /** The role that distils constraints from landed units. On by default with `split`. */
  learn?: boolean | Partial<Role>;
  /** The task file whose boxes are ticked as units land. */
  taskFile?: string;
  /** The proof of each unit that sets none. */
  proof?: Proof;
  parallel?: number;
  attempts?: number;
  poll?: Duration;
  /** Checks on the whole, which no landing may make worse. */
  checks?: Check[];
  /** The roles of one attempt. */
  cycle?: Role[];
}

/** A unit with its id, and every shorthand written out. */
export interface Planned extends Omit<Unit, "needs" | "checks" | "scope"> {
  id: string;
  needs: string[];
  passes: Record<string, string>;
  checks: Check[];
  /** A change has to lie in every one: its own, and that of the unit that it was split from. */
  scopes: string[][];
  /** Set on the parts of a unit that went back to the splitter. */
  part?: boolean;
}

export const UNIT_ID = /^[\p{L}\p{N}_.@][\p{L}\p{N}_.@+/ -]{0,199}$/u;

export function planned(id: string, { needs = [], checks = [], scope, ...unit }: Unit): Planned {
  const own = Array.isArray(checks)
    ? checks
    : Object.entries(checks).map(([name, check]) => ({
        name,
        ...(typeof check === "string" ? { run: check } : check),
      }));
  // Two units may both call a check "own", and the run's last verdicts are those of all units together.
  const inUnit = (name: string): string => `${id}/${name}`;
  return {
    ...unit,
    id,
    needs: Array.isArray(needs) ? needs : Object.keys(needs),
    passes: Array.isArray(needs) ? {} : needs,
    checks: own.map((check: Check) => ({ ...check, name: inUnit(check.name), after: check.after?.map(inUnit) })),
    scopes: scope ? [scope] : [],
  };
}

export function titleOf({ goal, run }: Pick<Unit, "goal" | "run">): string {
  return (goal ?? run ?? "").trim().split("\n", 1)[0]?.slice(0, 200) ?? "";
}

export function outlineOf(unit: Planned): UnitOutline {
  const { id, needs, passes, scopes, checks, unprotect, red, group } = unit;
  return {
    id,
    title: titleOf(unit),
    needs,
    passes,
    scope: scopes[0],
    checks: checks.flatMap((check) => check.run ?? []),
    unprotect,
    red,
    group,
    mustBringTests: needsTests(unit) || undefined,
  };
}

/** A unit's own `proof`, or else the run's. Checks prove nothing for a unit that has none of its own. */
export function proofOf({ proof, usualProof, checks }: Planned, ofRun?: Proof): Proof {
  const hasOwn = checks.length > 0;
  const exempt = usualProof === "none" && !hasOwn;
  const inherited = exempt || (ofRun === "checks" && !hasOwn) ? undefined : ofRun;
  return proof ?? inherited ?? (hasOwn ? "checks" : (usualProof ?? "none"));
}

export function needsTests({ proof }: Planned): boolean {
  return proof === "tests" || proof === "tests-first";
}
