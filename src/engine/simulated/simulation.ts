import { setImmediate as settle } from "node:timers/promises";
import { validated } from "../../effects/schemas/mistakes.ts";
import { settingsSpec } from "../../effects/schemas/settings.ts";
import { prove, testsOf } from "../../judge/effects.ts";
import { rewind } from "../../judge/rewind.ts";
import { squash } from "../../judge/squash.ts";
import type { Beginning, Delivery, EffectName, Input, Output, Port, Program } from "../../sdk/protocol.ts";
import { Refusal } from "../../sdk/refusal.ts";
import type { Workflow } from "../../sdk/run.ts";
import { programOf } from "../../sdk/runtime/program.ts";
import { Park } from "../../workspace/step.ts";
import { act, exec, record, request, session, sleep, stop } from "./acting.ts";
import { Globals } from "./globals.ts";
import { check, done, judging, keep, putBack, vouch } from "./judging.ts";
import type { Outcome, Script } from "./script.ts";
import { Stage } from "./stage.ts";
import { constraints, probe } from "./units.ts";

type Effects = { [Name in EffectName]?: (stage: Stage, key: string, input: Input<Name>) => Promise<Output<Name>> };

const nothing = async (): Promise<null> => null;
const EFFECTS: Effects = {
  ...{ session, exec, act, request, sleep, stop, record, check, keep, putBack, vouch, done },
  merge: async ({ snapshots }, _key, { ours, theirs, base }) =>
    base ? snapshots.replay(ours, theirs, base) : snapshots.merge(ours, theirs),
  commit: (stage, key, input) => squash(judging(stage, key), input),
  prove: (stage, key, input) => prove(judging(stage, key), input),
  rewind: (stage, key, input) => rewind(judging(stage, key), input),
  testsOf: (stage, key, input) => testsOf(judging(stage, key), input),
  ...{ probe, constraints },
  // A simulated run has no task file.
  tick: async (_stage, _key, { snapshot }) => snapshot,
  cancel: nothing,
  iterate: nothing,
};

/** A workflow that spends nothing meets no limit, and a test should fail sooner than hang. */
const MOST_STEPS = 200_000;

interface Call {
  key: string;
  name: EffectName;
  input: unknown;
  began?: boolean;
  result?: { output?: unknown; error?: string };
  park?: Park;
}

/** An engine with no journal, no processes and no real time, driving the same program that a real one does. */
export class Simulation {
  readonly #stage: Stage;
  readonly #program: Program;
  readonly #globals: Globals;
  readonly #open = new Map<string, Call>();
  #ended?: { error?: unknown };
  /** What a script threw. */
  #broken?: { error: unknown };

  constructor(workflow: Workflow, script: Script) {
    const world = { time: 0, random: script.seed ?? 1 };
    this.#program = programOf(workflow, world);
    const declared = workflow.declare();
    const settings = validated("in the workflow's settings", settingsSpec, declared.settings);
    this.#stage = new Stage(script, { ...declared, settings });
    world.time = this.#stage.clock.now;
    this.#globals = new Globals(world);
  }

  start(): Promise<Outcome> {
    const { snapshots, limits, given, declared } = this.#stage;
    const { goal, proof } = declared.settings;
    const beginning: Beginning = {
      run: "simulated",
      start: snapshots.start,
      limits,
      given,
      hasGoal: Boolean(goal),
      proof,
      args: undefined,
    };
    return this.#drive(() => this.#globals.enter(() => this.#program.begin(this.#port(), JSON.stringify(beginning))));
  }

  #resume(changes: Script = {}): Promise<Outcome> {
    const stage = this.#stage;
    stage.script = { ...stage.script, ...changes, limits: { ...stage.script.limits, ...changes.limits } };
    if (changes.now !== undefined) stage.clock.now = new Date(changes.now).getTime();
    for (const call of this.#open.values()) if (call.park) Object.assign(call, { began: false, park: undefined });
    return this.#drive(() =>
      this.#deliver({ type: "resumed", time: stage.clock.now, limits: stage.limits, given: stage.given }),
    );
  }

  #drive(begin: () => void): Promise<Outcome> {
    return this.#globals.during(async () => {
      begin();
      for (let steps = 0; steps < MOST_STEPS; steps++) {
        await settle();
        const outcome = await this.#step();
        if (outcome) return outcome;
      }
      throw new Error(`the workflow took ${MOST_STEPS} steps without stopping. It was at ${[...this.#open.keys()]}`);
    });
  }

  /** Delivers one result, or moves the clock, or says why the run can do neither. */
  async #step(): Promise<Outcome | undefined> {
    if (this.#ended) return this.#end(this.#ended.error);
    const calls = [...this.#open.values()];
    for (const call of calls) if (!call.began) this.#begin(call);
    await settle();
    if (this.#broken) throw this.#broken.error;

    const { clock } = this.#stage;
    const parked = calls.filter(({ park }) => park);
    const final = parked.find(
      ({ park }) => park?.reason === "satisfied" || park?.reason === "error" || park?.details.now,
    );
    const finished = calls.find(({ result }) => result);
    if (finished && !final) {
      this.#open.delete(finished.key);
      return void this.#deliver({ type: "result", key: finished.key, time: clock.now, ...finished.result });
    }
    if (!final && clock.advance()) return undefined;
    const { park, key = "workflow" } =
      final ?? parked.find(({ park }) => park?.reason !== "needs_human") ?? parked[0] ?? {};
    if (!park) return this.#outcome("error", "the workflow awaits a promise that nothing will settle", key);
    this.#stage.stopped.add(key);
    return this.#outcome(park.reason, park.message, park.details.at ?? key);
  }

  #begin(call: Call): void {
    call.began = true;
    const effect = EFFECTS[call.name];
    if (!effect) throw new Error(`${call.key} needs a real run: pawl/testing has no stand-in for ${call.name}`);
    (effect(this.#stage, call.key, call.input as never) as Promise<unknown>).then(
      (output) => {
        call.result = { output };
      },
      (error: unknown) => {
        if (error instanceof Refusal) call.result = { error: error.message };
        else if (error instanceof Park) call.park = error;
        else this.#broken ??= { error };
      },
    );
  }

  #deliver(delivery: Delivery): void {
    this.#program.deliver(JSON.stringify(delivery));
  }

  #port(): Port {
    return {
      call: (key, name, text) => {
        const input: unknown = JSON.parse(text);
        for (const path of name === "cancel" ? (input as Input<"cancel">).paths : []) {
          this.#stage.clock.cancel(path);
          for (const other of this.#open.keys()) if (other.startsWith(path)) this.#open.delete(other);
        }
        this.#open.set(key, { key, name, input });
      },
      boundary: () => false,
      end: (error) => {
        this.#ended ??= { error };
      },
    };
  }

  #end(error: unknown): Outcome {
    if (error === undefined) return this.#outcome("no_progress", "the workflow returned without run.done", "workflow");
    return { ...this.#outcome("error", error instanceof Error ? error.message : String(error), "workflow"), error };
  }

  #outcome(stop: Outcome["stop"], detail: string, at: string): Outcome {
    const { trace, snapshots, judged, clock, spent } = this.#stage;
    const { sessions, tokens, dollars, toolCalls, time } = spent;
    const outcome: Outcome = {
      ...{ stop, detail, at },
      ...structuredClone(trace),
      files: snapshots.contents(judged.standing.snapshot),
      spent: { sessions, tokens, dollars, toolCalls, seconds: time / 1000 },
      now: new Date(clock.now),
      resume: async (changes) => (stop === "satisfied" ? outcome : this.#resume(changes)),
    };
    return outcome;
  }
}
