/** What `units()` needs beyond a loop. */
import { PENDING } from "../../effects/probe.ts";
import type { Input, Output } from "../../sdk/protocol.ts";
import { perform } from "./acting.ts";
import type { Stage } from "./stage.ts";

export async function probe(stage: Stage, key: string, { command }: Input<"probe">): Promise<Output<"probe">> {
  const { exitCode = 0, output = "" } = await perform(stage, key, command, stage.snapshots.start);
  if (exitCode === 0) return { state: "resolved", value: output };
  return exitCode === PENDING ? { state: "pending" } : { state: "missing", why: `it exited ${exitCode}` };
}

export async function constraints(stage: Stage, _key: string, { add }: Input<"constraints">): Promise<string[]> {
  stage.constraints.push(...add);
  return stage.constraints;
}
