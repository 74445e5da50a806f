import type { Program } from "../../../sdk/protocol.ts";
import { blockIndirectClocks, makeReplaySafe } from "../../../sdk/runtime/replay-safe.ts";
import type { InstanceOptions } from "../../driver/workflow-instance.ts";

/** The name by which the local realm knows a bundle's lines. */
const FILENAME = "pawl-workflow.js";
/** Temporal's sandbox has these and the local realm does not. */
const EXTRAS = ["assert", "atob", "btoa", "AbortController", "AsyncLocalStorage", "clearTimeout"];

/** Evaluates a bundle inside Temporal's sandbox, with the local realm's globals laid over Temporal's own. */
export function workflowContextOf(code: string): InstanceOptions["workflowContext"] {
  return {
    load(world, log) {
      const print = (...parts: unknown[]): void => log(parts.map(show).join(" "));
      const own = {
        ...Object.fromEntries(EXTRAS.map((name) => [name, undefined])),
        pawlWorld: world,
        console: { log: print, info: print, warn: print, error: print, debug: print },
        // Temporal replaces Date with a function that cannot be extended. Its prototype leads back to the class.
        Date: Date.prototype.constructor,
        Math: Object.create(Math),
        Intl,
        Error,
      } as unknown as typeof globalThis;
      makeReplaySafe(own, world);
      blockIndirectClocks(own, world);
      Error.stackTraceLimit = 30;
      sparePromisesTheirStacks();
      const globals = Object.create(globalThis, Object.getOwnPropertyDescriptors(own)) as { pawlProgram: Program };
      const source = `(function (globalThis, ${Object.keys(own).join()}) {\n${code}\n})\n//# sourceURL=${FILENAME}`;
      // biome-ignore lint/security/noGlobalEval: running the pinned bundle is this workflow's purpose
      globalThis.eval(source)(globals, ...Object.values(own));
      return { program: globals.pawlProgram, owns: () => false };
    },
  };
}

/**
 * Temporal takes a stack for every promise, by a bare `new Error()`, for a query that pawl has no use for. With a plan
 * of thousands of units that outlasts the five seconds that a workflow may run for. The bundle keeps the real Error.
 */
function sparePromisesTheirStacks(): void {
  globalThis.Error = new Proxy(Error, {
    construct: (target, args, derived) => (args.length === 0 ? {} : Reflect.construct(target, args, derived)),
  });
}

/** An error as JSON, with its stack counted from the bundle's own first line. */
export function portable(error: unknown): { message: string; stack: string } {
  const { message = String(error), stack = "" } = (error ?? {}) as Partial<Error>;
  const lines = new RegExp(`${FILENAME}:(\\d+)`, "g");
  return { message: String(message), stack: String(stack).replace(lines, (_, line) => `${FILENAME}:${line - 1}`) };
}

function show(part: unknown): string {
  if (typeof part !== "object" || part instanceof Error) return String(part);
  try {
    return JSON.stringify(part);
  } catch {
    return String(part);
  }
}
