/** What `units()` needs beyond a loop. */
import { PENDING } from "../effects/probe.ts";
import { isCode } from "../effects/tests-of.ts";
import type { Input, Output } from "../workflow/protocol.ts";
import { isTest } from "../workspace/protection/conventions.ts";
import { perform } from "./acting.ts";
import type { Stage } from "./stage.ts";

export async function probe(stage: Stage, key: string, { command }: Input<"probe">): Promise<Output<"probe">> {
  const { exitCode = 0, output = "" } = await perform(stage, key, command, stage.snapshots.start);
  if (exitCode === 0) return { state: "resolved", value: output };
  return exitCode === PENDING ? { state: "pending" } : { state: "missing", why: `it exited ${exitCode}` };
}

export async function testsOf(
  { snapshots }: Stage,
  _key: string,
  { base, work }: Input<"testsOf">,
): Promise<Output<"testsOf">> {
  const [before, after] = [snapshots.files(base), snapshots.files(work)];
  const changed = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  const tests = changed.filter(isTest).map((path) => [path, after[path] ?? null]);
  return {
    code: changed.some(isCode),
    tests: tests.length > 0 ? snapshots.write(base, Object.fromEntries(tests)).snapshot : undefined,
  };
}

export async function constraints(stage: Stage, _key: string, { add }: Input<"constraints">): Promise<string[]> {
  stage.constraints.push(...add);
  return stage.constraints;
}
