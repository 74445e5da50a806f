import { AsyncLocalStorage } from "node:async_hooks";
import type { World } from "../../sdk/protocol.ts";
import { makeReplaySafe } from "../../sdk/runtime/replay-safe.ts";

type WorkflowContext = typeof globalThis;

const NAMES = ["Date", "Math", "setTimeout", "setInterval", "fetch"] as const;
const current = new AsyncLocalStorage<WorkflowContext>();
let simulations = 0;
let restore = (): void => {};

/**
 * A workflow under test shares its globals with the test. While any simulation runs, the ones that
 * are not replay-safe answer by who reads them: a workflow gets its own, and all other code the usual.
 */
export class Globals {
  readonly #workflowContext = { Date, Math: Object.create(Math) } as WorkflowContext;

  constructor(world: World) {
    makeReplaySafe(this.#workflowContext, world);
  }

  /** All that `start` sets going, however much later, is the workflow's. */
  enter(start: () => void): void {
    current.run(this.#workflowContext, start);
  }

  async during<Result>(simulation: () => Promise<Result>): Promise<Result> {
    if (simulations++ === 0) restore = divert();
    try {
      return await simulation();
    } finally {
      if (--simulations === 0) restore();
    }
  }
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
