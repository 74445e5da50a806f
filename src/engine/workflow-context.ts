import { SourceMap } from "node:module";
import { resolve } from "node:path";
import { format } from "node:util";
import { createContext, runInContext, Script } from "node:vm";
import type { Program, World } from "../sdk/protocol.ts";
import { blockIndirectClocks, makeReplaySafe } from "../sdk/runtime/replay-safe.ts";
import { type Bundle, isUsers } from "./bundle.ts";

const FILENAME = "pawl-workflow.js";

/** A bundle, ready to be evaluated afresh for each epoch, in a context with none of Node's globals. */
export class WorkflowContext {
  readonly #script: Script;
  readonly #map?: string;

  constructor({ code, map }: Pick<Bundle, "code" | "map">) {
    this.#script = new Script(code, { filename: FILENAME });
    this.#map = map;
  }

  /** `owns` tells the workflow's promises from pawl's own. */
  load(world: World, log: (text: string) => void): { program: Program; owns(promise: unknown): boolean } {
    const print = (...parts: unknown[]): void => log(format(...parts));
    const console = { log: print, info: print, warn: print, error: print, debug: print };
    const context = createContext({ pawlWorld: world, console, URL, URLSearchParams, TextEncoder, TextDecoder });
    const globals = runInContext("Error.stackTraceLimit = 30; globalThis", context) as typeof globalThis;
    makeReplaySafe(globals, world);
    blockIndirectClocks(globals, world);
    this.#script.runInContext(context);
    return { program: context.pawlProgram as Program, owns: (promise) => promise instanceof globals.Promise };
  }

  /** An error's message, and the user's own file and line. */
  explain(error: unknown): { message: string; at?: string } {
    const { message = String(error), stack = "" } = (error ?? {}) as Partial<Error>;
    if (!this.#map) return { message };
    const map = new SourceMap(JSON.parse(this.#map));
    for (const [, line, column] of stack.matchAll(new RegExp(`${FILENAME}:(\\d+):(\\d+)`, "g"))) {
      const found = map.findEntry(Number(line) - 1, Number(column) - 1);
      if (!("originalSource" in found)) continue;
      const path = resolve("/", found.originalSource);
      if (isUsers(path)) return { message, at: `${path}:${found.originalLine + 1}:${found.originalColumn + 1}` };
    }
    return { message };
  }
}
