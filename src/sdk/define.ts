import type { Check, Role } from "./nouns.ts";
import type { Declaration, Defined } from "./protocol.ts";
import type { Body, Workflow } from "./run.ts";
import type { Settings } from "./settings.ts";

/** What the file defined as it loaded. The run protects and prints it before anything is spent. */
const defined: Pick<Declaration, "checks" | "roles"> = { checks: [], roles: [] };
let loading = true;

/** Where each definition was made, so that a mistake in one can be shown at its line. */
const traces = new Map<string, Error>();

export function traceOf(kind: Defined, name = ""): Error | undefined {
  return traces.get(`${kind} ${name}`);
}

function trace(kind: Defined, name = ""): void {
  traces.set(`${kind} ${name}`, new Error());
}

/** Called once the file has loaded, so that a loop that defines a check at each step leaks nothing. */
export function endOfDefinitions(): void {
  loading = false;
}

/** Defines a role: a brief, an agent, a model and limits. */
export function role<const Fields extends Role>(
  fields: Fields & Record<Exclude<keyof Fields, keyof Role>, never>,
): Fields {
  if (!loading) return fields;
  defined.roles.push(fields);
  trace("role", fields?.name);
  return fields;
}

/** Defines a check. One that is defined as the file loads is protected from the start of the run. */
export function check(fields: Check): Check {
  if (!loading) return fields;
  defined.checks.push(fields);
  trace("check", fields?.name);
  return fields;
}

/** Makes a function into a workflow, which is a file's default export. */
export function workflow(body: Body): Workflow;
export function workflow(settings: Settings, body: Body): Workflow;
export function workflow(first: Settings | Body, second?: Body): Workflow {
  const [settings, body] = typeof first === "function" ? [{}, first] : [first, second];
  if (typeof body !== "function") throw new TypeError("workflow takes a function: workflow(async (run) => { ... })");
  if (loading) trace("settings");
  return { kind: "workflow", body: (run) => body(run), declare: () => ({ settings, ...defined, acts: [] }) };
}
