import { setTimeout } from "node:timers/promises";
import { EFFECTS, type EffectTable } from "../../../effects/index.ts";
import { largestChange } from "../../../git/change-size.ts";
import type { Entry, Event, EventOf } from "../../../journal/events.ts";
import { ledgerAfterEvent } from "../../../journal/ledger.ts";
import { Refusal } from "../../../sdk/refusal.ts";
import { Park } from "../../../workspace/park.ts";
import type { RunContext } from "../../../workspace/run-context.ts";
import type { Step, Wait } from "../../../workspace/step.ts";
import { parkForError } from "../../driver/pending-effect.ts";
import type { Activities, EffectRequest, TryOutcome } from "../protocol.ts";
import type { Replica } from "../replica.ts";
import { SavedSession } from "../store/saved-session.ts";
import { Lease } from "./lease.ts";
import { Outbox, TrySuperseded } from "./outbox.ts";

/** Ends a try that has nothing to do but wait. The workflow does that, and sends the step out again. */
class Idle extends Error {
  readonly outcome: TryOutcome;

  constructor(reason: Wait, until: number) {
    super(`waiting for a ${reason}`);
    this.outcome = { is: "waiting", reason, until: Number.isFinite(until) ? until : undefined };
  }
}

/** A wait that is shorter than this is not worth giving up a slot for. */
const SHORT_WAIT = 1000;
const POLL = 1000;
const [FIRST_SAVE, LONGEST_UNSAVED] = [5000, 30_000];
/** How long a cancelled try goes on telling Temporal what it has spent. */
const REPORT_AFTER_CANCEL = 10_000;

/** Runs one try of an effect on this machine, under a step whose journal is elsewhere. */
export async function perform(
  order: EffectRequest,
  { replica, runContext }: { replica: Replica; runContext: RunContext },
  cancelled: AbortSignal,
): ReturnType<Activities["perform"]> {
  const [interrupt, giveUp] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([cancelled, interrupt.signal]);
  cancelled.addEventListener(
    "abort",
    () => void setTimeout(REPORT_AFTER_CANCEL, undefined, { ref: false }).then(() => giveUp.abort()),
  );
  const outbox = new Outbox(replica, runContext.places.run, order.token, giveUp.signal);
  replica.tokens.add(order.token);
  // Other machines spend too, and a person may pause the run.
  const poll = setInterval(() => {
    replica.sync().then(
      ({ tries }) => tries[order.token] ?? interrupt.abort(),
      () => {},
    );
  }, POLL);
  try {
    const events: Event[] = [];
    const outcome = await run(order, {
      replica,
      runContext,
      outbox,
      signal,
      events,
      interrupt: () => interrupt.abort(),
    }).then(
      (output): TryOutcome => ({ is: "finished", events, output }),
      (error: unknown) => outcomeOf(error, signal),
    );
    // Temporal takes no result from a try that it has given up on, and what that try spent still has to count.
    if (outbox.hasSpent) await outbox.flush().catch(() => {});
    return { report: await outbox.close(), outcome };
  } finally {
    clearInterval(poll);
    giveUp.abort();
    replica.tokens.delete(order.token);
  }
}

interface TryContext {
  replica: Replica;
  runContext: RunContext;
  outbox: Outbox;
  signal: AbortSignal;
  /** Those that go with the result. */
  events: Event[];
  interrupt(): void;
}

async function run({ call, waited }: EffectRequest, host: TryContext): Promise<unknown> {
  const { replica, runContext, outbox, signal, events, interrupt } = host;
  const { journal, sharedStore } = replica;
  const { key, name, input } = call;
  const [savedSession, lease] = [
    new SavedSession(sharedStore, runContext, key),
    new Lease(() => outbox.flush(), interrupt),
  ];
  const asEntry = (event: Event): Entry => ({ ...event, seq: 0, time: Date.now() });
  const step: Step = {
    key,
    runContext,
    signal,
    // The clocks of two machines differ, so only the workflow's own entries move the run's.
    ledger: () =>
      outbox.pending.reduce(
        (ledger, event) => ledgerAfterEvent(ledger, { ...asEntry(event), time: ledger.clock.at }),
        replica.ledger,
      ),
    emit: (event) => outbox.add(event),
    remark: (event) => outbox.add(event),
    emitWithResult: (event) => void events.push(event),
    find<Type extends Event["type"]>(type: Type, wanted: string) {
      const own = outbox.pending.findLast((event) => event.type === type && "key" in event && event.key === wanted);
      return own ? (asEntry(own) as Entry<EventOf<Type>>) : journal.find(type, wanted);
    },
    read: (after) => journal.read(after),
    async wait(reason, until, ready) {
      signal.throwIfAborted();
      if (ready?.()) return;
      if (until - Date.now() > SHORT_WAIT) throw new Idle(reason, until);
      await setTimeout(Math.max(0, until - Date.now()), undefined, { signal });
      // A reply may have beaten its deadline.
      await outbox.sync();
    },
    paused: () => replica.progress?.paused ?? false,
    worker: {
      turn: (turn, task) => outbox.turn(turn, task),
      flush: () => outbox.flush(),
      lease: (room) => lease.check(room, outbox.pending, replica.progress?.out ?? 1),
      saveSession: (work, ended) => savedSession.put(work, largestChange(replica.ledger.settings.limits), { ended }),
      keepSavingSession: (work) =>
        repeatUntilStopped(async () => {
          // This throws if the step has gone to another machine, whose work is then the one to keep.
          await outbox.flush();
          await savedSession.put(work, largestChange(replica.ledger.settings.limits), { isInUse: true });
        }),
      restoreSession: (work) => savedSession.layOut(work),
      waited,
    },
  };

  await outbox.sync();
  const ended = name === "session" && step.find("session", key) ? await savedSession.look() : undefined;
  if (ended && !step.find("session_ended", key)) step.emit(ended);
  signal.throwIfAborted();
  return EFFECTS[name as keyof EffectTable](step, input as never);
}

/** Repeats a task until the returned function is called. One that fails is only tried again. */
function repeatUntilStopped(task: () => Promise<void>): () => Promise<void> {
  const stop = new AbortController();
  const repeating = (async (): Promise<void> => {
    for (let pause = FIRST_SAVE; ; pause = Math.min(2 * pause, LONGEST_UNSAVED)) {
      await setTimeout(pause, undefined, { signal: stop.signal });
      await task().catch(() => {});
    }
  })().catch(() => {});
  return () => {
    stop.abort();
    return repeating;
  };
}

function outcomeOf(error: unknown, signal: AbortSignal): TryOutcome {
  if (signal.aborted || error instanceof TrySuperseded) return { is: "interrupted" };
  if (error instanceof Idle) return error.outcome;
  if (error instanceof Refusal) return { is: "finished", events: [], error: error.message };
  if (error instanceof Park) return parked(error);
  return { is: "failed", why: parkForError(error).message };
}

export function parked({ reason, message, details }: Park): TryOutcome {
  return { is: "parked", reason, detail: message, details };
}
