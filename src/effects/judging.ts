import type { JudgeContext } from "../judge/context.ts";
import { RealResults, type Runner } from "../judge/running/results.ts";
import type { Input } from "../workflow/protocol.ts";
import { digest } from "../workspace/digest.ts";
import { ruleByRubric } from "./sessions/rubric.ts";
import { inTurn, type Step } from "./step.ts";

/** A step of a real run, as the rules of judging see it. */
export function judging(step: Step): JudgeContext {
  const { site, key } = step;
  const { start, origin, inherited, declared } = site.started;
  return {
    ...{ key, start, inherited },
    originalStart: origin.base.commit,
    declaredCommands: site.declaredCommands,
    standIns: () => declared.checks.filter(({ run }) => run),
    snapshots: site.store,
    results: new RealResults(runnerOf(step)),
    state: () => step.ledger(),
    protection: (from) => site.protection(step.ledger(), from),
    emit: (event) => step.emit(event),
    find: step.find.bind(step) as JudgeContext["find"],
    askedFor(verdict) {
      const recorded = step.find("result", String(verdict.id));
      const isIt = recorded?.name === "check" && digest(recorded.output) === digest(verdict);
      return isIt ? (recorded.input as Input<"check">) : undefined;
    },
    inTurn: (name, task) => inTurn(step, name, task),
    warn: (text) => site.warnOnce(step, text),
  };
}

function runnerOf(step: Step): Runner {
  const { site } = step;
  return {
    run: site.started.run,
    dir: site.started.origin.dir,
    workspace: site.workspace,
    sandbox: site.sandbox,
    errand: site.errand(step),
    newFile: (kind) => site.newFile(kind),
    path: (file) => site.path(file),
    pinHidden: (folder) => site.pinHidden(folder),
    began: (stage, command, output) => step.emit({ type: "began", key: step.key, stage, command, output }),
    settings: () => step.ledger().settings,
    byRubric: (subject) => ruleByRubric(step, subject),
    admit: (alone, task) => site.gate.pass(alone, task),
    // Two machines that run the same command lose only time. Two that ask a judge pay twice.
    inTurn: (key, check, task) => (check.rubric ? inTurn(step, key, task) : site.turns.take(key, task)),
    remembered: (key) => step.find("ruling", key)?.ruling,
    async remember(key, check, result) {
      // A fleet's events pass through Temporal, and a hidden check's output may quote it. That stays in its log.
      const veil = step.fleet && check.hidden ? { evidence: "", failing: undefined, flaky: undefined } : {};
      step.emit({ type: "ruling", key, check: check.name, ruling: { ...result, ...veil } });
      await step.fleet?.flush();
    },
  };
}
