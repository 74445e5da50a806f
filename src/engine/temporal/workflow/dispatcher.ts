import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  CancellationScope,
  condition,
  isCancellation,
  proxyActivities,
  rootCause,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from "@temporalio/workflow";
import type { Started } from "../../../journal/events.ts";
import type { Writer } from "../../driver/driver.ts";
import type { Call } from "../../driver/workflow-instance.ts";
import { type Activities, homeQueue, sessionQueue, type TryOutcome, type WorkflowInput } from "../protocol.ts";
import type { Tries } from "./tries.ts";

/** Temporal fails a workflow task that leaves 2,000 activities pending, or whose commands come to 4 MB. */
const MOST_OUT = 1500;
const MOST_PER_TASK = 40;
/** How long the user's machine has to take up a step that only it can do. */
const WAIT_FOR_HOME = 15_000;

/** No step is limited by Temporal's clock: a session has limits of its own, and a lost worker stops its heartbeat. */
export function activityOptions({ heartbeatTimeout }: WorkflowInput, maximumAttempts: number): ActivityOptions {
  return { startToCloseTimeout: "365 days", heartbeatTimeout, retry: { maximumAttempts, maximumInterval: "1m" } };
}

/** Sends a try of an effect to a machine that can run it, as an activity. */
export class Dispatcher {
  readonly #launch: WorkflowInput;
  readonly #started: Started;
  readonly #writer: Writer;
  readonly #tries: Tries;
  #task = { at: 0, sent: 0 };

  constructor(launch: WorkflowInput, started: Started, writer: Writer, tries: Tries) {
    this.#launch = launch;
    this.#started = started;
    this.#writer = writer;
    this.#tries = tries;
  }

  async send({ key, name, input }: Call, waited: boolean): Promise<TryOutcome> {
    const { drive } = this.#launch;
    const [queue, atHome] = [workflowInfo().taskQueue, this.#needsHome({ name, input })];
    const { perform } = proxyActivities<Activities>({
      // `RemoteEffect` retries, and not Temporal, so that each try has a token of its own.
      ...activityOptions(this.#launch, 1),
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      summary: key.slice(0, 100),
      taskQueue: name === "session" || name === "exec" ? sessionQueue(queue) : queue,
      ...(atHome && { taskQueue: homeQueue(drive.id), scheduleToStartTimeout: WAIT_FOR_HOME }),
    });
    while (!this.#hasRoom()) {
      await condition(() => this.#tries.size < MOST_OUT);
      await sleep(1);
    }
    if (CancellationScope.current().consideredCancelled) return { is: "interrupted" };
    const token = this.#tries.begin(atHome);
    try {
      const { report, outcome } = await perform({ drive, token, call: { key, name, input }, waited });
      if (report) this.#tries.accept(report);
      return outcome;
    } catch (error) {
      return this.#outcomeOf(error);
    } finally {
      this.#tries.end(token);
    }
  }

  #hasRoom(): boolean {
    const at = workflowInfo().historyLength;
    if (this.#task.at !== at) this.#task = { at, sent: 0 };
    return this.#tries.size < MOST_OUT && this.#task.sent++ < MOST_PER_TASK;
  }

  /** An approved action, a merge and a pull request use the user's own repository and logins. */
  #needsHome({ name, input }: Pick<Call, "name" | "input">): boolean {
    const { deliver = "branch" } = this.#writer.ledger.settings;
    const ends = (name === "vouch" || name === "done") && !(input as { over?: unknown }).over;
    return name === "act" || (ends && deliver !== "branch");
  }

  #outcomeOf(error: unknown): TryOutcome {
    if (isCancellation(error)) return { is: "interrupted" };
    const cause = error instanceof ActivityFailure ? error.cause : error;
    if (!(cause instanceof TimeoutFailure)) return { is: "failed", why: rootCause(error) ?? String(error) };
    if (cause.timeoutType !== "SCHEDULE_TO_START") return { is: "failed", why: "its worker was lost" };
    const { run, origin } = this.#started;
    const detail = `the next step works in ${origin.root}, and no pawl is following the run on that machine`;
    return { is: "parked", reason: "needs_human", detail, details: { next: `pawl resume ${run}` } };
  }
}
