/**
 * A workflow file gives `loop()` its options inside its body, and the run needs them before it starts. So the body is
 * rehearsed on a run whose steps do nothing and all go well, until it says what it needs.
 */
import { type Condition, checksNamedIn } from "./condition.ts";
import { DEFAULT_LIMITS } from "./limits.ts";
import type { Declaration } from "./protocol.ts";
import type { Body, DoneOptions, Run } from "./run.ts";
import { never } from "./runtime/channel.ts";

/** A rehearsal ends after this many steps and reads of their results, since a workflow may go round for ever. */
const MOST_USES = 10_000;

/** What a step's result says in a rehearsal. Each other part of it is a stand-in again. */
const WENT_WELL = {
  exitCode: 0,
  status: "pass",
  approved: true,
  length: 0,
  // biome-ignore lint/suspicious/noThenProperty: a stand-in must not be taken for a promise
  then: undefined,
  [Symbol.toPrimitive]: () => "",
  [Symbol.iterator]: () => [].values(),
};

const rehearsals = new WeakMap<Run, Rehearsal>();

/** Tells the run which checks, roles and commands a workflow will use. Call it before the workflow's first step. */
export function declareNeeds(run: Run, declare: () => Declaration): void {
  rehearsals.get(run)?.hear(declare());
}

/** One rehearsal of a body. It is over once no promise of the workflow's is left to settle. */
export class Rehearsal {
  #uses = 0;
  #opening?: Declaration;
  #end?: { done?: Condition };

  constructor(body: Body) {
    const standIn: unknown = new Proxy(() => {}, {
      get: (_, key) => this.#use(key in WENT_WELL ? WENT_WELL[key as keyof typeof WENT_WELL] : standIn),
      apply: () => this.#use(standIn),
    });
    const known = {
      ...{ name: "", start: { commit: "", tree: "" }, limits: DEFAULT_LIMITS, givenLimits: {}, resumes: 0 },
      ...{ hasGoal: false, proof: undefined, scope: () => run, stop: never },
      done: (_: unknown, options?: DoneOptions) => {
        this.#end ??= { done: options?.when };
        return never();
      },
    };
    const step = async (): Promise<unknown> => (this.#end || this.#uses >= MOST_USES ? never() : this.#use(standIn));
    const run = new Proxy(known, {
      get: (_, key) => (key in known ? Reflect.get(known, key) : step),
    }) as unknown as Run;
    rehearsals.set(run, this);
    // A mistake comes again in the run, which reports it with its line.
    (async () => body(run))().catch(() => {});
  }

  /** After a step, only `done` is believed. The rest may have been made from a stand-in. */
  hear(needs: Declaration): void {
    if (this.#uses === 0) this.#opening ??= needs;
    this.#end ??= { done: needs.done };
  }

  /** What the file declares, with what its loop or its units need. */
  addTo(declared: Declaration): Declaration {
    const { checks = [], roles = [], acts = [] } = this.#opening ?? {};
    const all = { checks: joined(declared.checks, checks), roles: joined(declared.roles, roles) };
    const done = this.#end?.done;
    const isKnown = done && checksNamedIn(done).every(({ check }) => all.checks.some(({ name }) => name === check));
    return { ...declared, ...all, acts: [...declared.acts, ...acts], done: isKnown ? done : undefined };
  }

  #use<Value>(value: Value): Value {
    if (++this.#uses > MOST_USES) throw new Error("the rehearsal is too long");
    return value;
  }
}

function joined<Item extends { name: string }>(own: Item[], more: Item[]): Item[] {
  return [...own, ...more.filter(({ name }) => !own.some((item) => item.name === name))];
}
