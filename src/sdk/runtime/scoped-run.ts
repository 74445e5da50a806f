import { describeBehaviour } from "../behaviour.ts";
import { sections } from "../brief.ts";
import { milliseconds } from "../duration.ts";
import type { Duration, Limits } from "../limits.ts";
import type { Check, Proved, Role, Snapshot, Verdict } from "../nouns.ts";
import type { Proof } from "../proof.ts";
import type { Executed, Merged, Milestone, Restored } from "../protocol.ts";
import type { Ratcheted } from "../ratchet.ts";
import type {
  Action,
  Approval,
  Body,
  CheckOptions,
  ChildOptions,
  ChildResult,
  CommitOptions,
  DoneOptions,
  ExecOptions,
  Halt,
  KeepOptions,
  PutBackOptions,
  RequestOptions,
  Run,
  StopOptions,
  Workflow,
} from "../run.ts";
import type { Availability } from "../unit-state.ts";
import { never } from "./channel.ts";
import { copyState } from "./copy-state.ts";
import { act, approve, ask, askOpenQuestions } from "./people.ts";
import type { Scope } from "./scope.ts";
import { runRole, type SessionOptions } from "./sessions.ts";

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

  get hasGoal(): boolean {
    return this.#scope.channel.beginning.hasGoal ?? false;
  }

  get proof(): Proof | undefined {
    return this.#scope.channel.beginning.proof;
  }

  agent = ((role: Role, snapshot: Snapshot, options: SessionOptions = {}) =>
    runRole(this.#scope, role, bare(snapshot), options)) as Run["agent"];

  check(
    check: Check,
    snapshot: Snapshot,
    { clean, confirm, base, scope, unprotect, ...options }: CheckOptions = {},
  ): Promise<Verdict> {
    const best = base ? bare(options.best ?? base) : this.#scope.standing?.snapshot;
    const input = { check, snapshot: bare(snapshot), best, clean, confirm, base: base && bare(base), scope, unprotect };
    return this.#scope.call("check", input, check?.name);
  }

  putBack(
    snapshot: Snapshot,
    { to = this.#scope.standing?.snapshot, unprotect, lap }: PutBackOptions = {},
  ): Promise<Restored> {
    // A child numbers its laps from 1 again, so they cannot name a ref.
    const input = {
      snapshot: bare(snapshot),
      to: to && bare(to),
      unprotect,
      lap: this.#scope.standing ? undefined : lap,
    };
    return this.#scope.call("putBack", input);
  }

  prove(snapshot: Snapshot, checks: Check[], { base, owed }: { base?: Snapshot; owed?: boolean }): Promise<Proved> {
    const input = { snapshot: bare(snapshot), checks, base: base && bare(base), owed: owed && !this.#scope.standing };
    return this.#scope.call("prove", input);
  }

  commit(snapshot: Snapshot, { onto, work, ...subject }: CommitOptions): Promise<Snapshot> {
    const ends = work && { from: bare(work.from), to: bare(work.to) };
    return this.#scope.call("commit", { snapshot: bare(snapshot), onto: bare(onto), ...subject, work: ends });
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

  merge(ours: Snapshot, theirs: Snapshot, { base }: { base?: Snapshot } = {}): Promise<Merged> {
    return this.#scope.call("merge", { ours: bare(ours), theirs: bare(theirs), base: base && bare(base) });
  }

  async keep(snapshot: Snapshot, { over, base, freeze, ...rules }: KeepOptions = {}): Promise<Ratcheted> {
    const against = over ? { snapshot: bare(over), records: {} } : this.#scope.standing;
    const input = { snapshot: bare(snapshot), rules, over: against, base: base && bare(base), freeze };
    const { standing, ...ratcheted } = await this.#scope.call("keep", input);
    if (ratcheted.outcome === "kept" && !over) this.#scope.stand(standing);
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

  async vouch(given: Verdict | Verdict[], { when, among, ...demand }: DoneOptions = {}): Promise<Approval> {
    const [scope, verdicts, child] = [this.#scope, [given].flat(), this.#scope.standing && true];
    const { snapshot, needsPerson, merge, behaviour, lacking } = await scope.call("vouch", {
      verdicts,
      when,
      demand,
      child,
    });
    if (lacking) return { approved: false, reason: lacking, expired: false, unproved: true };
    // A child's lost tests are approved later, at the end of the whole run. Here only its unproved goal is asked about.
    if (child && demand.explanation && !verdicts.some(({ lost }) => lost))
      return approve(scope, `No test shows that this is done. Accept it?\n${demand.explanation}`, snapshot, {});
    if (!(needsPerson || merge || behaviour) || child) return { approved: true, commit: snapshot.commit };

    const opinion = needsPerson ? "Only a model's opinion says that the goal is met. Accept the result?" : undefined;
    const text = sections(behaviour && describeBehaviour(behaviour), [opinion, merge].filter(Boolean).join("\n"));
    const approval = await approve(scope, text, snapshot, { merge: merge ? true : undefined, behaviour });
    if (approval.approved || !behaviour) return approval;
    return { ...approval, returnedTo: await scope.call("rewind", { snapshot, verdicts, among }) };
  }

  async done(given: Verdict | Verdict[], options: DoneOptions = {}): Promise<never> {
    const verdicts = [given].flat();
    if (verdicts.some((verdict) => verdict instanceof Promise))
      throw new TypeError("run.done was given a promise. Write: run.done(await run.check(...))");
    const { when, among: _, ...demand } = options;
    for (;;) {
      const ruled = await this.#scope.call("done", { verdicts, when, demand, over: this.#scope.standing });
      if (ruled.outcome === "satisfied")
        return this.#scope.finish({ stop: "satisfied", snapshot: ruled.snapshot, verdicts });
      if (ruled.outcome === "refused") await this.stop("no_progress", ruled.why, { at: "done" });
      else {
        const approval = await this.vouch(verdicts, options);
        // The run has gone back to before this work, and the workflow has no other to offer.
        while (!approval.approved && approval.returnedTo)
          await this.stop("no_progress", `a person rejected the result: ${approval.reason}`, {
            at: "done",
            revise: true,
          });
        if (!approval.approved)
          await this.stop("no_progress", `a person rejected the result: ${approval.reason}`, { at: "done" });
      }
    }
  }
}

/** Only the commit and the tree of a value, such as a verdict. It throws a clear error for anything else. */
function bare(snapshot: Snapshot): Snapshot {
  if (typeof snapshot?.commit === "string" && typeof snapshot.tree === "string") {
    return { commit: snapshot.commit, tree: snapshot.tree };
  }
  throw new TypeError("expected a snapshot, such as run.start or (await run.agent(...)).snapshot");
}
