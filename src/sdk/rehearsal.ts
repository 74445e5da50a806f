/**
 * A workflow file gives `loop()` its options inside its body, and the run needs them before it starts. So the body is
 * rehearsed on a run whose steps do nothing, until it says what it needs.
 */
import { type Condition, checksNamedIn } from "./condition.ts";
import { DEFAULT_LIMITS } from "./limits.ts";
import type { Declaration } from "./protocol.ts";
import type { Body, DoneOptions, Run } from "./run.ts";
import { never } from "./runtime/channel.ts";

/** A rehearsal ends after this many steps and reads of their results, since a workflow may go round for ever. */
const MOST_USES = 10_000;

/** What a step's result says in the first rehearsal, and in the second. Each other part of it is a stand-in again. */
const RESULTS = [
  { exitCode: 0, status: "pass", approved: true, length: 0 },
  { exitCode: 0, status: "fail", approved: true, length: 1 },
];
const OF_ANY_VALUE = {
  // biome-ignore lint/suspicious/noThenProperty: a stand-in must not be taken for a promise
  then: undefined,
  [Symbol.toPrimitive]: () => "[]",
  [Symbol.iterator]: () => [].values(),
};

const rehearsals = new WeakMap<Run, Rehearsal>();

/** Tells the run which checks, roles and commands a workflow will use. Call it before the workflow's first step. */
export function declareNeeds(run: Run, declare: () => Declaration): void {
  rehearsals.get(run)?.hear(declare());
}

/** What the file declares, with what its loop or its units need. `settle` waits until the body has run as far as it can. */
export async function withNeeds(
  declared: Declaration,
  body: Body,
  settle: () => Promise<unknown>,
): Promise<Declaration> {
  const tried = RESULTS.map((results) => new Rehearsal(body, { ...results, ...OF_ANY_VALUE }));
  await settle();
  const { checks: more = [], roles = [], acts = [] } = tried[0]?.opening ?? {};
  const checks = joined(declared.checks, more);
  const isDeclared = ({ check }: { check: string }): boolean => checks.some(({ name }) => name === check);
  const done = tried.map(({ end }) => end?.done).find((one) => one && checksNamedIn(one).every(isDeclared));
  return {
    ...{ ...declared, checks, roles: joined(declared.roles, roles), acts: [...declared.acts, ...acts], done },
    endIsUnknown: tried.every(({ end }) => !end) || undefined,
  };
}

class Rehearsal {
  /** What was declared before any step had a result. Anything later may have been made from a stand-in, so only `done` is believed. */
  opening?: Declaration;
  end?: { done?: Condition };
  #uses = 0;

  constructor(body: Body, results: object) {
    const standIn: unknown = new Proxy(() => {}, {
      get: (_, key) => this.#use(Object.hasOwn(results, key) ? Reflect.get(results, key) : standIn),
      apply: () => this.#use(standIn),
    });
    const known = {
      ...{ name: "", start: { commit: "", tree: "" }, limits: DEFAULT_LIMITS, givenLimits: {}, resumes: 0 },
      ...{ hasGoal: false, proof: undefined, scope: () => run, stop: never, ask: () => step().then(() => "yes") },
      done: (_: unknown, options?: DoneOptions) => {
        this.end ??= { done: options?.when };
        return never();
      },
    };
    const step = (): Promise<unknown> =>
      Promise.resolve().then(() => (this.end || this.#uses >= MOST_USES ? never() : this.#use(standIn)));
    const run = new Proxy(known, {
      get: (_, key) => (key in known ? Reflect.get(known, key) : step),
    }) as unknown as Run;
    rehearsals.set(run, this);
    // A mistake comes again in the run, which reports it with its line.
    (async () => body(run))().catch(() => {});
  }

  hear(needs: Declaration): void {
    if (this.#uses === 0) this.opening ??= needs;
    this.end ??= { done: needs.done };
  }

  #use<Value>(value: Value): Value {
    if (++this.#uses > MOST_USES) throw new Error("the rehearsal is too long");
    return value;
  }
}

function joined<Item extends { name: string }>(own: Item[], more: Item[]): Item[] {
  return [...own, ...more.filter(({ name }) => !own.some((item) => item.name === name))];
}
