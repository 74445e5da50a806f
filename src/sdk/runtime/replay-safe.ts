import type { World } from "../protocol.ts";

const REFUSED: Record<string, string> = {
  setTimeout: "use run.sleep",
  setInterval: "use run.sleep in a loop",
  setImmediate: "use run.sleep",
  fetch: "use run.exec or run.act",
  process: "pass values in through the workflow file, or read them in run.exec",
  performance: "use Date.now",
  crypto: "use Math.random",
  WeakRef: "hold a plain reference",
  FinalizationRegistry: "hold a plain reference",
};

/**
 * Gives a workflow a clock and random numbers that are the same on every replay: the time of the latest result, and a
 * sequence from the run's seed. Anything that cannot be made safe throws an error that names it.
 */
export function makeReplaySafe(workflowContext: typeof globalThis, world: World): void {
  workflowContext.Date = new Proxy(workflowContext.Date, {
    construct: (target, args, derived) => Reflect.construct(target, args.length > 0 ? args : [world.time], derived),
    apply: (target) => new target(world.time).toString(),
    get: (target, name) => (name === "now" ? (): number => world.time : Reflect.get(target, name)),
  });
  workflowContext.Math.random = (): number => {
    // A Weyl sequence through MurmurHash3's finaliser: 32 bits of state, which fit in a checkpoint.
    world.random = (world.random + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(world.random ^ (world.random >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
  for (const [name, instead] of Object.entries(REFUSED)) {
    const refuse = (): never => {
      throw new Error(`${name} is not replay-safe, so a workflow cannot use it: ${instead}`);
    };
    // Libraries test for these before they use them, so only calls are refused.
    const methods = {
      now: refuse,
      randomUUID: refuse,
      getRandomValues: refuse,
      hrtime: refuse,
      cwd: refuse,
      exit: refuse,
    };
    const stub = name === "process" ? Object.defineProperty(methods, "env", { get: refuse }) : methods;
    const callable = new Proxy(Function, { apply: refuse, construct: refuse });
    Object.assign(workflowContext, { [name]: ["process", "performance", "crypto"].includes(name) ? stub : callable });
  }
}

/** Blocks the indirect ways to read the real clock. It changes prototypes, so no other code may share these globals. */
export function blockIndirectClocks(workflowContext: typeof globalThis, world: World): void {
  // Date libraries clone through it.
  workflowContext.Date.prototype.constructor = workflowContext.Date;
  const { prototype } = workflowContext.Intl.DateTimeFormat;
  const { formatToParts } = prototype;
  const format = Object.getOwnPropertyDescriptor(prototype, "format")?.get;
  prototype.formatToParts = function (date = world.time) {
    return formatToParts.call(this, date);
  };
  Object.defineProperty(prototype, "format", {
    get(): (date?: Date | number) => string {
      return (date = world.time) => format?.call(this)(date);
    },
  });
}
