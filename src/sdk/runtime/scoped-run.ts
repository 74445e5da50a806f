import { describeBehaviour } from "../behaviour.ts";
import { sections } from "../brief.ts";
import { milliseconds } from "../duration.ts";
import type { Role, Snapshot } from "../nouns.ts";
import type { Run } from "../run.ts";
import { never } from "./channel.ts";
import { copyState } from "./copy-state.ts";
import { act, approve, ask, askOpenQuestions } from "./people.ts";
import type { Scope } from "./scope.ts";
import { runRole, type SessionOptions } from "./sessions.ts";

/** The `Run` that a workflow holds: each method turns its arguments into effects in one scope. */
export function runIn(scope: Scope): Run {
  const { channel } = scope;
  const run: Run = {
    name: channel.beginning.run,
    start: scope.start,
    hasGoal: channel.beginning.hasGoal ?? false,
    proof: channel.beginning.proof,

    // A resume changes these three.
    get limits() {
      return scope.limits;
    },
    get givenLimits() {
      return { ...channel.memory.given };
    },
    get resumes() {
      return channel.memory.resumes;
    },

    agent: ((role: Role, snapshot: Snapshot, options: SessionOptions = {}) =>
      runRole(scope, role, bare(snapshot), options)) as Run["agent"],

    check(check, snapshot, { clean, confirm, since, base, scope: paths, unprotect, ...options } = {}) {
      const best = base ? bare(options.best ?? base) : scope.standing?.snapshot;
      const input = { check, snapshot: bare(snapshot), best, clean, confirm, base: base && bare(base) };
      return scope.call("check", { ...input, since: since && bare(since), scope: paths, unprotect }, check?.name);
    },

    putBack(snapshot, { to = scope.standing?.snapshot, unprotect, lap } = {}) {
      // A child numbers its laps from 1 again, so they cannot name a ref.
      const named = scope.standing ? undefined : lap;
      return scope.call("putBack", { snapshot: bare(snapshot), to: to && bare(to), unprotect, lap: named });
    },

    prove(snapshot, checks, { base, owed, suspectSince }) {
      const input = { snapshot: bare(snapshot), checks, base: base && bare(base), owed: owed && !scope.standing };
      return scope.call("prove", { ...input, suspectSince: suspectSince && bare(suspectSince) });
    },

    commit(snapshot, { onto, work, ...subject }) {
      const ends = work && { from: bare(work.from), to: bare(work.to) };
      return scope.call("commit", { snapshot: bare(snapshot), onto: bare(onto), ...subject, work: ends });
    },

    exec: (command, snapshot, { timeout, lap, unit } = {}) =>
      scope.call("exec", { command, snapshot: bare(snapshot), timeout, lap, unit }),
    probe: (command, { unit, attempt } = {}) => scope.call("probe", { command, unit, attempt }),
    testsOf: (base, work) => scope.call("testsOf", { base: bare(base), work: bare(work) }),
    tick: (snapshot, file, ids) => scope.call("tick", { snapshot: bare(snapshot), file, ids }),
    constraints: (add = []) => scope.call("constraints", { add }),
    merge: (ours, theirs, { base } = {}) =>
      scope.call("merge", { ours: bare(ours), theirs: bare(theirs), base: base && bare(base) }),

    async keep(snapshot, { over, base, freeze, ...rules } = {}) {
      const against = over ? { snapshot: bare(over), records: {} } : scope.standing;
      const input = { snapshot: bare(snapshot), rules, over: against, base: base && bare(base), freeze };
      const { standing, ...ratcheted } = await scope.call("keep", input);
      if (ratcheted.outcome === "kept" && !over) scope.stand(standing);
      return ratcheted;
    },

    ask: (question, options = {}) => ask(scope, question, options),
    approve: (text, snapshot, { deadline } = {}) => approve(scope, text, bare(snapshot), { deadline }),
    act: (command, snapshot, options = {}) => act(scope, command, bare(snapshot), options),

    async sleep(duration) {
      const length = milliseconds(String(duration));
      if (Number.isNaN(length)) throw new TypeError(`run.sleep takes a duration such as "30s", not "${duration}"`);
      await scope.call("sleep", { milliseconds: length });
    },

    async race(branches) {
      if (branches.length === 0 || branches.some((branch) => typeof branch !== "function")) {
        throw new TypeError(
          "run.race takes functions, so that it can cancel them: run.race([(run) => run.agent(...)])",
        );
      }
      const race = scope.open("race");
      try {
        return await Promise.race(branches.map(async (branch, index) => branch(runIn(race.within(`${index + 1}`)))));
      } finally {
        await race.close(scope);
      }
    },

    async child(workflow, options = {}) {
      const body = typeof workflow === "function" ? workflow : workflow.body;
      const declared = typeof workflow === "function" ? undefined : workflow.declare().settings.limits;
      const { name = "child", start = scope.start, limits = declared } = options;
      const { scope: inner, result } = scope.openChild(name, bare(start), limits);
      const child = runIn(inner);
      const returned = async (): Promise<never> => {
        await body(child);
        await child.stop("no_progress", `${name} returned without run.done`);
        return never();
      };
      try {
        return await Promise.race([result, returned()]);
      } finally {
        await inner.close(scope);
      }
    },

    async iterate(initial, step) {
      const first = copyState(initial);
      const { key, output } = scope.begin("iterate", null);
      const epoch = await output;
      let state = epoch ? channel.restore<typeof initial>(epoch.checkpoint) : first;
      for (let next = await step(state); next !== undefined; next = await step(state)) {
        state = copyState(next);
        await channel.boundary(key, state);
      }
      return state;
    },

    scope: (name) => runIn(scope.within(name)),

    async record(milestone) {
      await scope.call("record", milestone);
    },

    async stop(reason, detail, options = {}) {
      if (reason === "no_progress") await askOpenQuestions(scope);
      await scope.stop({ reason, detail, ...options });
    },

    async vouch(given, { when, among, ...demand } = {}) {
      const [verdicts, child] = [[given].flat(), scope.standing && true];
      const vouched = await scope.call("vouch", { verdicts, when, demand, child });
      const { snapshot, needsPerson, merge, behaviour, lacking } = vouched;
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
    },

    async done(given, options = {}) {
      const verdicts = [given].flat();
      if (verdicts.some((verdict) => verdict instanceof Promise))
        throw new TypeError("run.done was given a promise. Write: run.done(await run.check(...))");
      const { when, among: _, ...demand } = options;
      for (;;) {
        const ending = await scope.call("done", { verdicts, when, demand, over: scope.standing });
        if (ending.outcome === "satisfied")
          return scope.finish({ stop: "satisfied", snapshot: ending.snapshot, verdicts });
        if (ending.outcome === "refused") await run.stop("no_progress", ending.why, { at: "done" });
        else {
          const approval = await run.vouch(verdicts, options);
          if (approval.approved) continue;
          const detail = `a person rejected the result: ${approval.reason}`;
          // The run has gone back to before this work, and the workflow has no other to offer.
          while (approval.returnedTo) await run.stop("no_progress", detail, { at: "done", revise: true });
          await run.stop("no_progress", detail, { at: "done" });
        }
      }
    },
  };
  return run;
}

/** Only the commit and the tree of a value, such as a verdict. It throws a clear error for anything else. */
function bare(snapshot: Snapshot): Snapshot {
  if (typeof snapshot?.commit === "string" && typeof snapshot.tree === "string") {
    return { commit: snapshot.commit, tree: snapshot.tree };
  }
  throw new TypeError("expected a snapshot, such as run.start or (await run.agent(...)).snapshot");
}
