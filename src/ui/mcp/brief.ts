/** Short descriptions of runs, since the agent that reads them pays for every token. */
import type { Home } from "../../engine/home.ts";
import { StoredRun } from "../../engine/stored-run.ts";
import { excerpt, oneLine } from "../../sdk/words.ts";
import { EventFormatter } from "../view/event-formatter.ts";
import { evidenceRows } from "../view/evidence.ts";
import { look } from "../view/follow.ts";
import { readEach } from "../view/listing.ts";
import type { RunState } from "../view/state.ts";
import { phaseOf, statusOf } from "../view/status.ts";

const MOST = 20;

/** The status, with a bound on every text and list. Units are counted, and only those in trouble are named. */
export function brief({ state, live }: { state: RunState; live: boolean }): object {
  const { goal, verdicts, units, requests, detail, evidence, ...status } = statusOf(state, live);
  const marks = Object.entries(units ?? {});
  const counts: Record<string, number> = {};
  for (const [, mark] of marks) counts[mark.state] = (counts[mark.state] ?? 0) + 1;
  const stuck = marks.filter(([, mark]) => mark.state === "failed" || mark.state === "waiting").slice(0, MOST);
  const formatter = new EventFormatter(state);
  return {
    ...status,
    detail: oneLine(detail, 600),
    goal: goal && oneLine(goal, 200),
    verdicts: verdicts.slice(0, MOST).map(({ check, status, score, tests }) => ({ check, status, score, tests })),
    evidence: evidence && evidenceRows(evidence).map(([label, text]) => `${label}: ${text}`),
    units: units && { ...counts, stuck: stuck.map(([id, { why = "" }]) => `${id}: ${oneLine(why, 200)}`) },
    requests: requests
      ?.slice(0, MOST)
      .map((request) => ({ ...request, text: excerpt(request.text, evidence?.awaitsApproval ? 6000 : 1000) })),
    now: live
      ? [...state.activities.values()].slice(0, MOST).map((it) => formatter.activity(it, Date.now()))
      : undefined,
  };
}

export async function listing(home: Home): Promise<string> {
  const { runs, unreadable } = await readEach(home, home.allRuns(), (name) => rowOf(new StoredRun(home, name)));
  const latest = runs.sort((a, b) => b.time - a.time).slice(0, MOST);
  const others = unreadable.slice(0, MOST).map(({ run, why }) => `${run}: cannot be read; ${why}`);
  return [...latest.map(({ text }) => text), ...others].join("\n") || "No runs yet.";
}

async function rowOf(run: StoredRun): Promise<{ time: number; text: string }> {
  try {
    await run.sync();
    const { state, live } = look(run);
    const asks = state.ledger.requests.open.map(({ kind, id }) => `${kind} ${id} open`);
    const facts = [phaseOf(state, live), ...asks, new EventFormatter(state).total(live), state.started.origin.root];
    return { time: state.started.time, text: `${run.name}: ${facts.join("; ")}` };
  } finally {
    run.close();
  }
}
