/**
 * A workflow file gives `loop()` its options inside its body, and the run needs them before it starts. So the body is
 * begun once on a run that answers nothing, as far as its first step.
 */
import type { Declaration } from "./protocol.ts";
import type { Run } from "./run.ts";

let rehearsal: { run: Run; opening?: Declaration } | undefined;

/** Tells the run which checks, roles and commands a workflow will use. Call it before the workflow's first step. */
export function declareNeeds(run: Run, declare: () => Declaration): void {
  if (rehearsal?.run === run) rehearsal.opening ??= declare();
}

/** What the file declares, with what the loop or the units that it begins with need. */
export function withOpening(declared: Declaration, run: Run, body: (run: Run) => Promise<unknown>): Declaration {
  rehearsal = { run };
  // A mistake comes again in the run, which reports it with its line.
  (async () => body(run))().catch(() => {});
  const { opening } = rehearsal;
  rehearsal = undefined;
  if (!opening) return declared;
  const joined = <Item extends { name: string }>(own: Item[], more: Item[]): Item[] => [
    ...own,
    ...more.filter(({ name }) => !own.some((item) => item.name === name)),
  ];
  return {
    ...declared,
    checks: joined(declared.checks, opening.checks),
    roles: joined(declared.roles, opening.roles),
    acts: [...declared.acts, ...opening.acts],
    done: opening.done,
  };
}
