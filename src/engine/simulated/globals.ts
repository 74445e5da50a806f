import { AsyncLocalStorage } from "node:async_hooks";
import type { World } from "../../sdk/protocol.ts";
import { makeReplaySafe } from "../../sdk/runtime/replay-safe.ts";

const NAMES = ["Date", "Math", "setTimeout", "setInterval", "fetch"] as const;
const current = new AsyncLocalStorage<Partial<typeof globalThis>>();
let simulations = 0;
let restore = (): void => {};

/**
 * A simulation shares its globals with the test. While one runs, the globals in `NAMES` depend on who reads them.
 * The workflow gets replay-safe ones, the driver and the effects get a `Date` that reads the simulated clock, and
 * all other code gets the usual ones.
 */
export class Globals {
  readonly #workflow: typeof globalThis;
  readonly #engine: Partial<typeof globalThis>;

  constructor(world: World, clock: { now: number }) {
    this.#workflow = replaySafeGlobals(world);
    const ofClock = {
      random: 0,
      get time(): number {
        return clock.now;
      },
    };
    this.#engine = { Date: replaySafeGlobals(ofClock).Date };
  }

  /** Everything that `start` sets going, however much later it runs, sees the workflow's globals. */
  asWorkflow(start: () => void): void {
    current.run(this.#workflow, start);
  }

  async asEngine<Result>(drive: () => Promise<Result>): Promise<Result> {
    if (simulations++ === 0) restore = divert();
    try {
      return await current.run(this.#engine, drive);
    } finally {
      if (--simulations === 0) restore();
    }
  }
}

/** Calls one of the script's functions, which is the test's own code and so sees the usual globals. */
export function asTest<Result>(call: () => Result): Result {
  return current.run({}, call);
}

function replaySafeGlobals(world: World): typeof globalThis {
  const globals = { Date, Math: Object.create(Math) } as typeof globalThis;
  makeReplaySafe(globals, world);
  return globals;
}

function divert(): () => void {
  const undo = NAMES.map((name) => {
    const { enumerable } = Object.getOwnPropertyDescriptor(globalThis, name) ?? {};
    let usual: unknown = globalThis[name];
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => current.getStore()?.[name] ?? usual,
      set: (value) => {
        usual = value;
      },
    });
    return () => Object.defineProperty(globalThis, name, { value: usual, writable: true, enumerable });
  });
  return () => {
    for (const one of undo) one();
  };
}
