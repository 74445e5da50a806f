import { replyCommand } from "../../engine/driver/stops.ts";
import type { StoredRun } from "../../engine/stored-run.ts";
import { openRequests } from "../../runs/replies.ts";
import { inShort } from "../../sdk/behaviour.ts";
import { RunState } from "./state.ts";

/** A reply to a stopped run waits in its inbox. This is the state without the requests that those have settled. */
export function withReplies(run: StoredRun, state: RunState): RunState {
  const { ledger, stop } = state;
  if (ledger.requests.open.length === 0) return state;
  const open = stop?.stop === "satisfied" ? [] : openRequests(run, ledger);
  if (open.length === ledger.requests.open.length) return state;
  const seen = Object.assign(new RunState(state.started), state);
  const asked = ledger.requests.open.find(({ behaviour }) => behaviour);
  const isApproved = run.journal
    .unread()
    .some(({ message }) => message.type === "reply" && message.id === asked?.id && message.outcome === "approved");
  const evidence = ledger.evidence && isApproved ? { ...ledger.evidence, awaitsApproval: false } : ledger.evidence;
  seen.ledger = { ...ledger, evidence, requests: { ...ledger.requests, open } };
  if (stop?.stop !== "needs_human") return seen;
  const [first] = open;
  const resume = `pawl resume ${run.name}`;
  seen.stop = first
    ? {
        ...stop,
        detail: `${first.kind} ${first.id}: ${inShort(first, 200)}`,
        next: `${replyCommand(run.name, first)} && ${resume}`,
      }
    : { ...stop, detail: "every request has its reply, and the run has yet to be resumed", next: resume };
  return seen;
}
