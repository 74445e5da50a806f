import { proxyActivities, workflowInfo } from "@temporalio/workflow";
import { HEARTBEAT_TIMEOUT, type Ticks } from "../protocol.ts";

/** What a Temporal Schedule starts. The tick itself needs the project, so it waits for the `pawl schedule` that has it. */
export function pawlTick(taskQueue: string): Promise<string> {
  const { tick } = proxyActivities<Ticks>({
    taskQueue,
    startToCloseTimeout: "365 days",
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    retry: { maximumAttempts: 3 },
  });
  const { typedSearchAttributes, startTime } = workflowInfo();
  const due = typedSearchAttributes.get({ name: "TemporalScheduledStartTime", type: "DATETIME" }) ?? startTime;
  return tick(due.getTime());
}
