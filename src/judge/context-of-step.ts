import { digest } from "../git/digest.ts";
import type { Input } from "../sdk/protocol.ts";
import { timeUsed } from "../sessions/budget.ts";
import { inTurn, type Step } from "../workspace/step.ts";
import type { JudgeContext, VerifyingContext } from "./context.ts";
import { protectionOf } from "./protection/of-run.ts";
import type { RunAllowance } from "./run-allowance.ts";
import { RealResults, type Runner } from "./running/results.ts";
import { resultOfRubric } from "./running/rubric.ts";

/** A step as the rules of judging see it. The simulator's steps override the parts that would run a command. */
export function judgeContextOf(step: Step & { judgeOverrides?: Partial<JudgeContext> }): JudgeContext {
  const { runContext, key } = step;
  const { start, origin, inherited, declared } = runContext.started;
  return {
    ...{ key, start, inherited, isOutsideWorkflow: step.isOutsideWorkflow },
    goal: runContext.started.settings.goal,
    originalStart: origin.base.commit,
    declaredCommands: runContext.declaredCommands,
    standIns: () => declared.checks.filter(({ run }) => run),
    snapshots: runContext.store,
    results: new RealResults(runnerOf(step)),
    state: () => step.ledger(),
    protection: (from) => protectionOf(runContext, step.ledger(), from),
    emit: (event) => step.emit(event),
    find: step.find.bind(step) as JudgeContext["find"],
    askedFor(verdict) {
      const recorded = step.find("result", String(verdict.id));
      const isIt = recorded?.name === "check" && digest(recorded.output) === digest(verdict);
      return isIt ? (recorded.input as Input<"check">) : undefined;
    },
    inTurn: (name, task) => inTurn(step, name, task),
    isOutOfTime() {
      const { used, limit } = timeUsed(step.ledger());
      return !step.isOutsideWorkflow && used >= limit;
    },
    warn: (text) => runContext.warnOnce(step, text),
    ...step.judgeOverrides,
  };
}

/** The same for `pawl verify`, whose runs of the checks are counted. */
export function verifyingContextOf(step: Step, allowance: RunAllowance): VerifyingContext {
  return { ...judgeContextOf(step), isVerifying: true, allowance, results: new RealResults(runnerOf(step), allowance) };
}

function runnerOf(step: Step): Runner {
  const { runContext } = step;
  return {
    run: runContext.started.run,
    dir: runContext.started.origin.dir,
    workspace: runContext.workspace,
    sandbox: runContext.sandbox,
    stepLog: runContext.stepLog(step),
    newFile: (kind) => runContext.newFile(kind),
    path: (file) => runContext.path(file),
    pinHidden: (folder) => runContext.pinHidden(folder),
    began: (stage, command, output) => step.emit({ type: "began", key: step.key, stage, command, output }),
    snapshots: runContext.store,
    state: () => step.ledger(),
    byRubric: (request) => resultOfRubric(step, request),
    admit: (alone, task) => runContext.gate.pass(alone, task),
    // A rubric takes a lock across machines because running it twice costs money. A command costs only time.
    inTurn: (key, check, task) => (check.rubric ? inTurn(step, key, task) : runContext.turns.take(key, task)),
    remembered: (key) => step.find("ruling", key)?.ruling,
    async remember(key, check, result) {
      // A hidden check's output may quote its tests, so it stays in the log and out of events sent through Temporal.
      const redacted = step.worker && check.hidden ? { evidence: "", failing: undefined, flaky: undefined } : {};
      step.emit({ type: "ruling", key, check: check.name, ruling: { ...result, ...redacted } });
      await step.worker?.flush();
    },
  };
}
