import { setImmediate as settle } from "node:timers/promises";
import { validated } from "../../effects/schemas/mistakes.ts";
import { settingsSpec } from "../../effects/schemas/settings.ts";
import type { Entry, EventOf } from "../../journal/events.ts";
import type { Input, Output, Program } from "../../sdk/protocol.ts";
import type { Workflow } from "../../sdk/run.ts";
import { programOf } from "../../sdk/runtime/program.ts";
import type { ReplayEntry } from "../driver/replay.ts";
import { WorkflowInstance } from "../driver/workflow-instance.ts";
import { SimulatedDriver } from "./driver.ts";
import { Globals } from "./globals.ts";
import { SimulatedRun } from "./run.ts";
import type { Outcome, Script } from "./script.ts";

/**
 * A run with no files, processes or real time. It keeps one instance of the workflow from start to end and never
 * replays it, because a workflow under test may write to the test's own variables.
 */
export class Simulation {
  readonly #run: SimulatedRun;
  readonly #globals: Globals;
  readonly #instance: WorkflowInstance;

  constructor(workflow: Workflow, script: Script) {
    const world = { time: 0, random: script.seed ?? 1 };
    const real = programOf(workflow, world);
    const declared = workflow.declare();
    const settings = validated("in the workflow's settings", settingsSpec, declared.settings);
    this.#run = new SimulatedRun(script, { ...declared, settings });
    world.time = this.#run.clock.now;
    this.#globals = new Globals(world, this.#run.clock);
    const program: Program = { ...real, begin: (...args) => this.#globals.asWorkflow(() => real.begin(...args)) };
    this.#instance = new WorkflowInstance(this.#run.started, {
      workflowContext: { load: () => ({ program, owns: () => false }) },
      settle,
      digest: () => "",
      epochLength: Number.POSITIVE_INFINITY,
    });
  }

  start(): Promise<Outcome> {
    return this.#drive(() => this.#instance.begin(this.#run.started));
  }

  #resume(changes: Script = {}): Promise<Outcome> {
    const { player, clock, journal } = this.#run;
    const { settings } = journal.ledger;
    player.script = { ...player.script, ...changes };
    if (changes.now !== undefined) clock.now = new Date(changes.now).getTime();
    const resumed = {
      type: "resumed",
      settings: { ...settings, limits: { ...settings.limits, ...changes.limits } },
    } as const;
    return this.#drive(() => this.#instance.deliver(journal.append([resumed])[0] as ReplayEntry));
  }

  async #drive(begin: () => Promise<void>): Promise<Outcome> {
    const { stop, detail, at } = await this.#globals.asEngine(async () => {
      await begin();
      return new SimulatedDriver(this.#run).drive(this.#instance);
    });
    const { journal, snapshots, clock, briefs } = this.#run;
    const { sessions, tokens, dollars, toolCalls, time } = journal.ledger.spent;
    const error = this.#instance.ended?.error;
    // A test has no `pawl status` in which to read the whole of the request that stopped the run.
    const request = stop === "needs_human" ? journal.ledger.requests.open.find(({ key }) => key === at) : undefined;
    const outcome: Outcome = {
      ...{
        stop,
        detail: request ? `${request.kind}: ${request.text}` : detail,
        at,
        ...(error !== undefined && { error }),
      },
      ...traceOf(journal.read()),
      briefs: [...briefs],
      files: snapshots.contents(journal.ledger.standing.snapshot),
      spent: { sessions, tokens, dollars, toolCalls, seconds: time / 1000 },
      now: new Date(clock.now),
      resume: async (changes) => (stop === "satisfied" ? outcome : this.#resume(changes)),
    };
    return outcome;
  }
}

type Trace = Pick<Outcome, "path" | "nodes" | "laps" | "units">;

function traceOf(entries: Entry[]): Trace {
  const trace: Trace = { path: [], nodes: [], laps: [], units: {} };
  for (const entry of entries) {
    if (entry.type === "plan") for (const { id } of entry.units) trace.units[id] ??= { state: "pending", attempts: 0 };
    if (entry.type === "unit") {
      const { state, attempts, blockedBy, proof } = entry;
      trace.units[entry.unit] = { state, attempts, blockedBy, proof };
    }
    if (entry.type === "lap") trace.laps.push(entry.outcome);
    if (entry.type === "node" && entry.outcome !== "fork") trace.nodes.push(entry.node);
    const step = entry.type === "result" && entry.output ? describeStep(entry) : undefined;
    if (step) trace.path.push(step);
  }
  return trace;
}

/** A finished step as `Outcome.path` shows it. Bookkeeping is left out. */
function describeStep({ name, input, output }: EventOf<"result">): string | undefined {
  switch (name) {
    case "session":
      return "spent" in (output as Output<"session">) ? undefined : (input as Input<"session">).role.name;
    case "exec":
    case "act":
      return `${name}: ${(input as Input<"exec">).command}`;
    case "check":
      return `${(output as Output<"check">).check}: ${(output as Output<"check">).status}`;
    case "keep":
      return `keep: ${(output as Output<"keep">).outcome}`;
    case "request":
      return `${(input as Input<"request">).kind}: ${(output as Output<"request">).outcome}`;
    case "putBack": {
      const { tampered } = output as Output<"putBack">;
      return tampered.length > 0 ? `put back: ${tampered.join(", ")}` : undefined;
    }
    default:
      return undefined;
  }
}
