import { never } from "./channel.ts";
import type { Condition } from "./condition.ts";
import type { Workflow } from "./define.ts";
import { milliseconds } from "./duration.ts";
import { copyState } from "./json.ts";
import type { Check, Role, Snapshot, Verdict } from "./nouns.ts";
import { act, approve, ask, askOpenQuestions } from "./people.ts";
import type { Executed, Merged, Milestone } from "./protocol.ts";
import type { Ratcheted, RatchetRules } from "./ratchet.ts";
import type {
  Action,
  Approval,
  Body,
  CheckOptions,
  ChildOptions,
  ChildResult,
  ExecOptions,
  Halt,
  RequestOptions,
  Run,
  StopOptions,
} from "./run.ts";
import type { Scope } from "./scope.ts";
import { runRole, type SessionOptions } from "./sessions.ts";
import type { Duration, Limits } from "./settings.ts";
import type { Availability } from "./units/unit.ts";

/** The `Run` that a workflow holds: each method turns its arguments into effects in one scope. */
export class ScopedRun implements Run {
  readonly #scope: Scope;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  get name(): string {
    return this.#scope.channel.beginning.run;
  }

  get start(): Snapshot {
    return this.#scope.start;
  }

  get limits(): Limits {
    return this.#scope.limits;
  }

  get givenLimits(): Limits {
    return { ...this.#scope.channel.memory.given };
  }

  get resumes(): number {
    return this.#scope.channel.memory.resumes;
  }

  agent = ((role: Role, snapshot: Snapshot, options: SessionOptions = {}) =>
    runRole(this.#scope, role, bare(snapshot), options)) as Run["agent"];

  check(check: Check, snapshot: Snapshot, { clean, base, scope, ...options }: CheckOptions = {}): Promise<Verdict> {
    const best = base ? bare(options.best ?? base) : this.#scope.standing?.snapshot;
    const input = { check, snapshot: bare(snapshot), best, clean, base: base && bare(base), scope };
    return this.#scope.call("check", input, check?.name);
  }

  exec(command: string, snapshot: Snapshot, { timeout, lap, unit }: ExecOptions = {}): Promise<Executed> {
    return this.#scope.call("exec", { command, snapshot: bare(snapshot), timeout, lap, unit });
  }

  probe(command: string, { unit, attempt }: { unit?: string; attempt?: number } = {}): Promise<Availability> {
    return this.#scope.call("probe", { command, unit, attempt });
  }

  testsOf(base: Snapshot, work: Snapshot): Promise<{ tests?: Snapshot; code: boolean }> {
    return this.#scope.call("testsOf", { base: bare(base), work: bare(work) });
  }

  tick(snapshot: Snapshot, file: string, ids: string[]): Promise<Snapshot> {
    return this.#scope.call("tick", { snapshot: bare(snapshot), file, ids });
  }

  constraints(add: string[] = []): Promise<string[]> {
    return this.#scope.call("constraints", { add });
  }

  merge(ours: Snapshot, theirs: Snapshot): Promise<Merged> {
    return this.#scope.call("merge", { ours: bare(ours), theirs: bare(theirs) });
  }

  async keep(snapshot: Snapshot, rules: RatchetRules = {}): Promise<Ratcheted> {
    const input = { snapshot: bare(snapshot), rules, over: this.#scope.standing };
    const { standing, ...ratcheted } = await this.#scope.call("keep", input);
    if (ratcheted.outcome === "kept") this.#scope.stand(standing);
    return ratcheted;
  }

  ask(question: string, options: RequestOptions = {}): Promise<string | undefined> {
    return ask(this.#scope, question, options);
  }

  approve(text: string, snapshot: Snapshot, { deadline }: RequestOptions = {}): Promise<Approval> {
    return approve(this.#scope, text, bare(snapshot), { deadline });
  }

  act(command: string, snapshot: Snapshot, options: RequestOptions = {}): Promise<Action> {
    return act(this.#scope, command, bare(snapshot), options);
  }

  async sleep(duration: Duration): Promise<void> {
    const length = milliseconds(String(duration));
    if (Number.isNaN(length)) throw new TypeError(`run.sleep takes a duration such as "30s", not "${duration}"`);
    await this.#scope.call("sleep", { milliseconds: length });
  }

  async race<Result>(branches: ((run: Run) => Promise<Result>)[]): Promise<Result> {
    if (branches.length === 0 || branches.some((branch) => typeof branch !== "function")) {
      throw new TypeError("run.race takes functions, so that it can cancel them: run.race([(run) => run.agent(...)])");
    }
    const race = this.#scope.open("race");
    try {
      return await Promise.race(
        branches.map(async (branch, index) => branch(new ScopedRun(race.within(`${index + 1}`)))),
      );
    } finally {
      await race.close(this.#scope);
    }
  }

  async child(workflow: Body | Workflow, options: ChildOptions = {}): Promise<ChildResult> {
    const body = typeof workflow === "function" ? workflow : workflow.body;
    const declared = typeof workflow === "function" ? undefined : workflow.declare().settings.limits;
    const { name = "child", start = this.start, limits = declared } = options;
    const { scope, result } = this.#scope.openChild(name, bare(start), limits);
    const run = new ScopedRun(scope);
    const returned = async (): Promise<never> => {
      await body(run);
      await run.stop("no_progress", `${name} returned without run.done`);
      return never();
    };
    try {
      return await Promise.race([result, returned()]);
    } finally {
      await scope.close(this.#scope);
    }
  }

  async iterate<State>(initial: State, step: (state: State) => Promise<State | undefined>): Promise<State> {
    const { channel } = this.#scope;
    const first = copyState(initial);
    const { key, output } = this.#scope.begin("iterate", null);
    const epoch = await output;
    let state = epoch ? channel.restore<State>(epoch.checkpoint) : first;
    for (let next = await step(state); next !== undefined; next = await step(state)) {
      state = copyState(next);
      await channel.boundary(key, state);
    }
    return state;
  }

  scope(name: string): Run {
    return new ScopedRun(this.#scope.within(name));
  }

  async record(milestone: Milestone): Promise<void> {
    await this.#scope.call("record", milestone);
  }

  async stop(reason: Halt, detail: string, options: StopOptions = {}): Promise<void> {
    if (reason === "no_progress") await askOpenQuestions(this.#scope);
    await this.#scope.stop({ reason, detail, ...options });
  }

  async vouch(given: Verdict | Verdict[], { when }: { when?: Condition } = {}): Promise<Approval> {
    const { snapshot, needsPerson, merge } = await this.#scope.call("vouch", { verdicts: [given].flat(), when });
    if (!(needsPerson || merge) || this.#scope.standing) return { approved: true, commit: snapshot.commit };
    const opinion = needsPerson ? "Only a model's opinion says that the goal is met. Accept the result?" : undefined;
    return approve(this.#scope, [opinion, merge].filter(Boolean).join("\n"), snapshot, {
      merge: merge ? true : undefined,
    });
  }

  async done(given: Verdict | Verdict[], { when }: { when?: Condition } = {}): Promise<never> {
    const verdicts = [given].flat();
    if (verdicts.some((verdict) => verdict instanceof Promise))
      throw new TypeError("run.done was given a promise. Write: run.done(await run.check(...))");
    for (;;) {
      const ruled = await this.#scope.call("done", { verdicts, when, over: this.#scope.standing });
      if (ruled.outcome === "satisfied")
        return this.#scope.finish({ stop: "satisfied", snapshot: ruled.snapshot, verdicts });
      if (ruled.outcome === "refused") await this.stop("no_progress", ruled.why, { at: "done" });
      else {
        const approval = await this.vouch(verdicts, { when });
        if (!approval.approved)
          await this.stop("no_progress", `a person rejected the result: ${approval.reason}`, { at: "done" });
      }
    }
  }
}

/** Takes a snapshot out of anything that is one, such as a verdict, and catches the likeliest slip. */
function bare(snapshot: Snapshot): Snapshot {
  if (typeof snapshot?.commit === "string" && typeof snapshot.tree === "string") {
    return { commit: snapshot.commit, tree: snapshot.tree };
  }
  throw new TypeError("expected a snapshot, such as run.start or (await run.agent(...)).snapshot");
}
