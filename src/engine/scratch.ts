import { judging } from "../effects/judging.ts";
import type { Step } from "../effects/step.ts";
import { inWorkTree } from "../effects/work.ts";
import type { Auditee } from "../judge/audit/audit.ts";
import { evaluate, truthIn } from "../workflow/condition.ts";
import { planOf } from "../workflow/loop-plan.ts";
import type { Verdict } from "../workflow/nouns.ts";
import { everyCheck } from "../workflow/protocol.ts";
import { remove } from "../workspace/files.ts";
import { judgeFree, stepAside } from "./aside.ts";
import { createRun, type RunSpec } from "./create.ts";
import type { StoredRun } from "./stored-run.ts";

/** Lends a run that has no branch and no driver, and removes it afterwards. */
export async function inScratchRun<Result>(
  spec: RunSpec,
  signal: AbortSignal,
  task: (step: Step, run: StoredRun) => Promise<Result>,
): Promise<Result> {
  const { run, site } = await createRun(spec, { env: spec.repository.env, scratch: true, isCheck: async () => true });
  try {
    return await task(stepAside(run, site, signal), run);
  } finally {
    run.close();
    remove(run.places.run);
  }
}

/** The verdicts on a scratch run's start, and whether `done` holds by them. It is undefined where a rubric would decide. */
export async function judgeAsItIs(step: Step): Promise<{ verdicts: Verdict[]; done: boolean | undefined }> {
  const { start, declared } = step.site.started;
  const verdicts = await judgeFree(step, everyCheck(declared), start, start);
  const own = (declared.unitChecks ?? []).map(({ check }) => check.name);
  const whole =
    declared.checks.length > 0 || own.length === 0 ? [declared.done ?? planOf({ checks: declared.checks }).done] : [];
  return { verdicts, done: evaluate({ all: [...whole, ...own] }, (name) => truthIn(verdicts, name)) };
}

/** A scratch run, as `pawl audit` takes its shortcuts on it. */
export function auditee(step: Step): Auditee {
  const { site } = step;
  return {
    context: judging(step),
    path: (file) => site.path(file),
    async session(name, change) {
      const key = `audit/${name}`;
      const work = await inWorkTree({ ...step, key }, site.started.start, undefined, async (tree) => {
        change(tree.path);
        return { body: name };
      });
      // Frees the tree for the next shortcut, which saves it a `setup`.
      site.abandoned.add(key);
      return work;
    },
  };
}
