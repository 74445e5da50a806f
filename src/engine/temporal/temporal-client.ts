import { setTimeout } from "node:timers/promises";
import type { Client, Connection, WorkflowHandle } from "@temporalio/client";
import { UsageError } from "../../sandbox/usage-error.ts";
import { temporal } from "./packages.ts";
import { connectionTo, type TemporalPlace } from "./place.ts";
import {
  MESSAGES_SIGNAL,
  PROGRESS_QUERY,
  REPLAY_AFRESH,
  type RunProgress,
  TICK,
  WORKFLOW,
  type WorkflowInput,
  type WorkflowTask,
} from "./protocol.ts";
import { Codec } from "./store/codec.ts";

/** The workflow has ended, or Temporal has never heard of it. */
export class Closed extends Error {}

/** Temporal, or a worker to answer for it, could not be reached. */
export class Unreachable extends Error {}

export type WorkflowStatus =
  | { is: "running" | "unknown" }
  /** Its workflow task fails again and again. */
  | { is: "stuck"; why: string }
  /** With `hung`, its last task never came back, and a worker that replayed it might hang too. */
  | { is: "closed"; why: string; hung: boolean };

type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle["fetchHistory"]>>["events"]>[number];

const START_TO_CLOSE = 1;
const DEADLINE = 5000;
const GRPC = { cancelled: 1, deadlineExceeded: 4, notFound: 5, resourceExhausted: 8, failedPrecondition: 9 };

/** A process's connection to Temporal. Nothing here is tried for longer than a few seconds. */
export class TemporalClient {
  readonly temporalPlace: TemporalPlace;
  readonly codec: Codec;
  readonly #connection: Connection;
  readonly #client: Client;
  /** This one also asks a workflow that has ended. */
  readonly #closedRunsClient: Client;

  /** `dir` is for the payloads that go by the store. */
  static async to(temporalPlace: TemporalPlace, dir: string, env: NodeJS.ProcessEnv): Promise<TemporalClient> {
    const [{ Client, Connection }, options] = [await temporal.client(), await connectionTo(temporalPlace, env)];
    const { address, tls, apiKey, metadata } = options;
    const channelArgs = { "grpc.initial_reconnect_backoff_ms": 250, "grpc.max_reconnect_backoff_ms": 1000 };
    const connection = Connection.lazy({ address, tls, apiKey, metadata, channelArgs, interceptors: [] });
    return new TemporalClient(temporalPlace, connection, new Codec(dir, temporalPlace.store, env), Client);
  }

  private constructor(temporalPlace: TemporalPlace, connection: Connection, codec: Codec, Kind: typeof Client) {
    const options = { connection, namespace: temporalPlace.namespace, dataConverter: { payloadCodecs: [codec] } };
    this.temporalPlace = temporalPlace;
    this.codec = codec;
    this.#connection = connection;
    this.#client = new Kind({ ...options, workflow: { queryRejectCondition: "NOT_OPEN" } });
    this.#closedRunsClient = new Kind(options);
  }

  /** Refuses unless the namespace can be reached. Says whether a worker has lately asked the queue for work. */
  async reach(): Promise<boolean> {
    const { namespace, queue } = this.temporalPlace;
    const request = { namespace, taskQueue: { name: queue }, taskQueueType: 1 };
    const { pollers } = await this.#call(() => this.#connection.workflowService.describeTaskQueue(request)).catch(
      (error: Error) => {
        throw UsageError.of({ problem: error.message, fix: "Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE." });
      },
    );
    return pollers.length > 0;
  }

  async start(launch: WorkflowInput): Promise<void> {
    const options = {
      workflowId: launch.drive.id,
      taskQueue: this.temporalPlace.queue,
      // A lost worker may have held the workflow's own task, and not a step.
      workflowTaskTimeout: Math.min(launch.heartbeatTimeout, 120_000),
    };
    await this.#call(() => this.#client.workflow.start(WORKFLOW, { ...options, args: [launch] }), 60_000);
  }

  /** Makes a schedule of ticks, or gives one that exists its new times. Whether it is paused stays as it is. */
  async schedule(scheduleId: string, cron: string, timezone: string, ticks: string): Promise<void> {
    const { ScheduleAlreadyRunning } = await temporal.client();
    const schedule = {
      spec: { cronExpressions: [cron], timezone },
      policies: { overlap: "BUFFER_ONE" as const, catchupWindow: "365 days" as const },
      action: {
        type: "startWorkflow" as const,
        workflowType: TICK,
        taskQueue: this.temporalPlace.queue,
        args: [ticks],
      },
    };
    try {
      await this.#client.schedule.create({ scheduleId, ...schedule });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw (error as Error).cause ?? error;
      await this.#client.schedule.getHandle(scheduleId).update(({ state }) => ({ ...schedule, state }));
    }
  }

  /** Durable when it returns, whether or not any worker is up. */
  signal(id: string, name: string, value: unknown): Promise<void> {
    return this.#call(() => this.#handle(id).signal(name, value));
  }

  /**
   * A worker may answer from a workflow task that another worker took and never completed. Temporal then runs that task
   * again, and its events may come out in another order or with another time. So events are given only if they are from
   * the try that was completed.
   */
  async progress(id: string, after: number, tokens: string[], { evenIfClosed = false } = {}): Promise<RunProgress> {
    const handle = (evenIfClosed ? this.#closedRunsClient : this.#client).workflow.getHandle(id);
    for (let hasSignalled = false; ; await setTimeout(100)) {
      const progress = await this.#call(() =>
        handle.query<RunProgress, [number, string[]]>(PROGRESS_QUERY, after, tokens),
      );
      const { entries, execution, writtenBy } = progress;
      // A workflow that has ended runs no task again.
      if (evenIfClosed || entries.length === 0 || writtenBy === undefined) return progress;
      const fate = await this.#fateOf(id, execution, writtenBy);
      if (fate === "completed") return progress;
      if (fate === "open" || hasSignalled) continue;
      // The worker would answer the same until the run next moves. Any signal makes it replay afresh.
      await this.signal(id, MESSAGES_SIGNAL, []);
      hasSignalled = true;
    }
  }

  async status(id: string): Promise<WorkflowStatus> {
    const handle = this.#handle(id);
    try {
      const { status, raw } = await this.#call(() => handle.describe());
      const running = status.name === "RUNNING";
      if (running && (raw.pendingWorkflowTask?.attempt ?? 0) < 2) return { is: "running" };
      const events = await this.#sinceLastTask(id);
      const why = events.map(troubleIn).find((trouble) => trouble && trouble !== REPLAY_AFRESH);
      const hung = events.some((event) => event.workflowTaskTimedOutEventAttributes?.timeoutType === START_TO_CLOSE);
      if (running) return why ? { is: "stuck", why } : { is: "running" };
      return { is: "closed", hung, why: why ?? `its workflow is ${status.name.toLowerCase().replace("_", " ")}` };
    } catch (error) {
      if (error instanceof Closed) return { is: "unknown" };
      throw error;
    }
  }

  async terminate(id: string, reason: string): Promise<void> {
    await this.#call(() => this.#handle(id).terminate(reason));
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #handle(id: string): WorkflowHandle {
    return this.#client.workflow.getHandle(id);
  }

  /** Whether this try of a task was completed, or another in its place, or none yet. */
  async #fateOf(workflowId: string, runId: string, task: WorkflowTask): Promise<"completed" | "replaced" | "open"> {
    let firstCompleted: number | undefined;
    for await (const event of this.#newestFirst({ workflowId, runId })) {
      if (Number(event.eventId) <= task.id) {
        const { seconds, nanos } = event.eventTime ?? {};
        const began = Number(seconds) * 1000 + Math.floor((nanos ?? 0) / 1e6);
        if (firstCompleted === task.id && began === task.time) return "completed";
        break;
      }
      const completion = event.workflowTaskCompletedEventAttributes;
      if (completion) firstCompleted = Number(completion.startedEventId);
    }
    return firstCompleted === undefined ? "open" : "replaced";
  }

  /** The history since the last workflow task that succeeded, newest first. */
  async #sinceLastTask(workflowId: string): Promise<HistoryEvent[]> {
    const events: HistoryEvent[] = [];
    for await (const event of this.#newestFirst({ workflowId })) {
      if (event.workflowTaskCompletedEventAttributes) break;
      events.push(event);
    }
    return events;
  }

  async *#newestFirst(execution: { workflowId: string; runId?: string }): AsyncGenerator<HistoryEvent> {
    const request = { namespace: this.temporalPlace.namespace, execution, maximumPageSize: 10 };
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await this.#call(() =>
        this.#connection.workflowService.getWorkflowExecutionHistoryReverse({ ...request, nextPageToken }),
      );
      yield* page.history?.events ?? [];
      ({ nextPageToken } = page);
    } while (nextPageToken.length > 0);
  }

  async #call<Result>(request: () => Promise<Result>, timeout = DEADLINE): Promise<Result> {
    const { address, queue, namespace } = this.temporalPlace;
    for (const deadline = Date.now() + timeout; ; await setTimeout(5 + 30 * Math.random())) {
      try {
        return await this.#connection.withDeadline(deadline, request);
      } catch (error) {
        const { name, message, cause = error } = error as Error;
        const { code, details = message } = cause as { code?: number; details?: string };
        if (name === "NamespaceNotFoundError" || (code === GRPC.notFound && /namespace/i.test(details)))
          throw new Unreachable(`Temporal at ${address} has no namespace "${namespace}"`);
        if (name === "WorkflowNotFoundError" || name === "QueryRejectedError") throw new Closed(message);
        // A busy workflow takes one waiting query at a time.
        const isPassing = code === GRPC.resourceExhausted || message.includes(REPLAY_AFRESH);
        if (isPassing && Date.now() < deadline) continue;
        if (code === GRPC.deadlineExceeded || code === GRPC.cancelled || code === GRPC.failedPrecondition)
          throw new Unreachable(`no worker answers on the queue "${queue}" of Temporal at ${address}`);
        throw new Unreachable(`Temporal at ${address} cannot be reached: ${details}`);
      }
    }
  }
}

function troubleIn(event: HistoryEvent): string | undefined {
  const reason = event.workflowExecutionTerminatedEventAttributes?.reason;
  if (reason) return `its workflow was terminated: ${reason}`;
  // An activity's failure is wrapped in one that says only that it failed.
  const failure = event.workflowExecutionFailedEventAttributes?.failure;
  return (failure?.cause ?? failure ?? event.workflowTaskFailedEventAttributes?.failure)?.message ?? undefined;
}
