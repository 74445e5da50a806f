/**
 * A worker that replays a history to answer a query also applies the events after the last completed task. It gives them
 * the time of the task before, or of a try that may never be completed, and it keeps that state. No later replay would
 * agree with it. So such a state answers queries, and fails whatever else it is given, which makes the worker drop it.
 */
import type { WorkflowInterceptors } from "@temporalio/workflow";
import { REPLAY_AFRESH } from "../protocol.ts";

export function interceptors(): WorkflowInterceptors {
  let [wasReplaying, isForQueries] = [false, false];
  return {
    internals: [
      {
        activate(input, next): void {
          const { jobs, isReplaying } = input.activation;
          if (jobs?.some((job) => job.queryWorkflow)) isForQueries ||= wasReplaying;
          else if (isForQueries) throw new Error(REPLAY_AFRESH);
          else wasReplaying = isReplaying === true;
          next(input);
        },
      },
    ],
  };
}
