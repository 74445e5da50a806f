/** What a user writes to define a graph. `Name` is the union of its nodes' names. */

import type { Check, Duration, Limits, Role, Run, Settings, Snapshot, Verdict } from "../../sdk/index.ts";
import type { LoopOptions } from "../loop/plan.ts";

export const ENDS = ["satisfied", "no_progress", "blocked"] as const;
export type End = (typeof ENDS)[number];

/** What conditions and code may read. A branch of a fork counts on a copy of its own. */
export interface Facts<Name extends string = string> {
  /** The snapshot that flows along the edges. */
  work: Snapshot;
  /** The latest snapshot that the ratchet kept. */
  best: Snapshot;
  /** The verdicts on `work`, by check. They are cleared whenever the work changes. */
  verdicts: Record<string, Verdict | undefined>;
  visits: Record<Name, number>;
  /** How many times in a row each node has failed. */
  failures: Record<Name, number>;
  /** Each node's latest words: a reply, findings, an answer, or why it failed. Agents get them in their briefs. */
  said: Partial<Record<Name, string>>;
}

/** How a branch of a fork reached its join. It passed if it came by a `next`. */
export type Branch<Name extends string = string> = Facts<Name> & { passed: boolean };

export interface Edge<Name extends string = string> {
  to: Name | End;
  when?: (facts: Facts<Name>) => boolean;
  /** How many times it may be taken. Every cycle needs an edge with one. */
  max?: number;
  /** Stands for `when` in drawings. */
  label?: string;
}

/** The first edge that applies is taken, so the last has no `when` and no `max`. */
export type Route<Name extends string = string> = Name | End | (Name | End | Edge<Name>)[];

interface Exits<Name extends string> {
  next: Route<Name>;
  onFail: Route<Name>;
}

/** Fails if the agent gives up or is cut short. A reviewer fails unless it approves. */
export interface AgentNode<Name extends string = string> extends Exits<Name> {
  agent: Role;
}

/** Passes if every check does and the ratchet finds the work no worse. */
export interface CheckNode<Name extends string = string> extends Exits<Name> {
  check: Check | Check[];
}

/** A command, which fails unless it exits 0; or a function, which returns new work, or `false` to fail. */
export interface CodeNode<Name extends string = string> extends Exits<Name> {
  code: string | ((run: Run, facts: Facts<Name>) => Snapshot | boolean | Promise<Snapshot | boolean>);
}

/** Fails if the person declines, or the deadline passes. An `act` also fails unless its command exits 0. */
export type PersonNode<Name extends string = string> = Exits<Name> & { deadline?: Duration } & (
    | { ask: string }
    | { approve: string }
    | { act: string }
  );

/** A whole loop on the work. It fails if the loop stops unsatisfied, and then hands on its best. */
export interface LoopNode<Name extends string = string> extends Exits<Name> {
  loop: LoopOptions;
  limits?: Limits;
}

/** Walks from each of these nodes at once, until each comes to the join that `next` names. */
export interface ForkNode<Name extends string = string> {
  fork: Name[];
  next: Name;
}

/** `all` merges the branches, `any` takes the first to pass and cancels the rest, and a function picks one. */
export interface JoinNode<Name extends string = string> extends Exits<Name> {
  join: "all" | "any" | ((branches: Branch<Name>[]) => Branch<Name> | undefined);
}

export type Node<Name extends string = string> =
  | AgentNode<Name>
  | CheckNode<Name>
  | CodeNode<Name>
  | PersonNode<Name>
  | LoopNode<Name>
  | ForkNode<Name>
  | JoinNode<Name>;

export interface Graph<Name extends string = string> extends Settings {
  start: NoInfer<Name>;
  nodes: Record<Name, Node<NoInfer<Name>>>;
}
