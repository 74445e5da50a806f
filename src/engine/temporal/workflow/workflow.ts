import {
  CancellationScope,
  continueAsNew,
  defineQuery,
  defineSignal,
  proxyActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Posted } from "../../../journal/events.ts";
import type { StopReason } from "../../../sdk/nouns.ts";
import {
  type Activities,
  MESSAGES_SIGNAL,
  PROGRESS_QUERY,
  REPORT_SIGNAL,
  type RunProgress,
  type TryReport,
  type WorkflowInput,
} from "../protocol.ts";
import { activityOptions } from "./dispatcher.ts";
import { TemporalDriver } from "./driver.ts";
import { Mailbox } from "./mailbox.ts";
import { RecentEvents } from "./recent-events.ts";
import { Tries } from "./tries.ts";

export { pawlTick } from "./tick.ts";

/** About ten minutes of a store that cannot be reached. */
const STORE_TRIES = 15;

/**
 * The one Temporal workflow. An execution reads the run's bundle and journal from the store, drives the run to
 * its next epoch or its stop, and puts what happened back. A stop ends the workflow, and a resume starts another.
 */
export async function pawlRun(launch: WorkflowInput): Promise<StopReason> {
  const { runId: execution } = workflowInfo();
  const { drive, terms } = launch;
  const [recentEvents, mailbox] = [new RecentEvents(launch.length), new Mailbox(launch)];
  const tries = new Tries(recentEvents, execution);
  const activities = proxyActivities<Activities>(activityOptions(launch, STORE_TRIES));
  const root = CancellationScope.current();
  let driver: TemporalDriver | undefined;

  setHandler(defineSignal<[Posted[]]>(MESSAGES_SIGNAL), (messages) => mailbox.post(messages));
  setHandler(defineQuery<RunProgress, [after: number, tokens: string[]]>(PROGRESS_QUERY), (after, tokens) => ({
    execution,
    base: recentEvents.base,
    length: recentEvents.length,
    entries: recentEvents.page(after),
    writtenBy: recentEvents.writtenBy,
    read: mailbox.read,
    paused: driver?.paused ?? false,
    ...tries.progress(tokens),
  }));

  // Being cancelled is a stop like any other, with steps to end and a journal to save.
  return CancellationScope.nonCancellable(async () => {
    const opening = await activities.open({ drive, terms });
    recentEvents.ledger = opening.ledger;
    driver = new TemporalDriver({
      launch,
      opening,
      recentEvents,
      mailbox,
      tries,
      activities,
      cancelled: () => root.consideredCancelled,
    });
    const late: TryReport[] = [];
    setHandler(defineSignal<[TryReport]>(REPORT_SIGNAL), (report) => tries.acceptSignal(report));
    for (const report of launch.late ?? []) tries.accept(report);
    const end = await driver.drive();

    // The journal has to stand still while it is archived.
    setHandler(defineSignal<[TryReport]>(REPORT_SIGNAL), (report) => void late.push(report));
    await activities.archive(drive);
    if (!Array.isArray(end)) return end.stop;
    const asked = root.consideredCancelled ? ["stop" as const] : end;
    const carried = { length: recentEvents.length, read: mailbox.read, inbox: mailbox.unread, asked, late };
    return continueAsNew<typeof pawlRun>({ ...launch, ...carried, terms: undefined });
  });
}
