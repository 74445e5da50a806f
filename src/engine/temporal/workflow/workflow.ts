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
import { type Activities, type Launch, NEWS, type News, POST, REPORT, type Report } from "../protocol.ts";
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
export async function pawlRun(launch: Launch): Promise<StopReason> {
  const { runId: execution } = workflowInfo();
  const { drive, terms } = launch;
  const [book, mailbox] = [new RecentEvents(launch.length), new Mailbox(launch)];
  const tries = new Tries(book, execution);
  const activities = proxyActivities<Activities>(activityOptions(launch, STORE_TRIES));
  const root = CancellationScope.current();
  let driver: TemporalDriver | undefined;

  setHandler(defineSignal<[Posted[]]>(POST), (messages) => mailbox.post(messages));
  setHandler(defineQuery<News, [after: number, tokens: string[]]>(NEWS), (after, tokens) => ({
    execution,
    base: book.base,
    length: book.length,
    entries: book.page(after),
    read: mailbox.read,
    paused: driver?.paused ?? false,
    ...tries.news(tokens),
  }));

  // Being cancelled is a stop like any other, with steps to end and a journal to save.
  return CancellationScope.nonCancellable(async () => {
    const opening = await activities.open({ drive, terms });
    book.ledger = opening.ledger;
    driver = new TemporalDriver({
      launch,
      opening,
      book,
      mailbox,
      tries,
      activities,
      cancelled: () => root.consideredCancelled,
    });
    const late: Report[] = [];
    setHandler(defineSignal<[Report]>(REPORT), (report) => tries.hear(report));
    for (const report of launch.late ?? []) tries.accept(report);
    const end = await driver.drive();

    // The journal has to stand still while it is archived.
    setHandler(defineSignal<[Report]>(REPORT), (report) => void late.push(report));
    await activities.archive(drive);
    if (!Array.isArray(end)) return end.stop;
    const asked = root.consideredCancelled ? ["stop" as const] : end;
    const carried = { length: book.length, read: mailbox.read, inbox: mailbox.unread, asked, late };
    return continueAsNew<typeof pawlRun>({ ...launch, ...carried, terms: undefined });
  });
}
