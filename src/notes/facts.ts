/**
 * Turns events into facts: which session changed what, at what cost, and how it was judged. The record and the report use them.
 * A session belongs to the lap with its scope and number, which keeps apart the changes of loops that run side by side.
 * `ui/view/laps.ts` knows no changes: it divides all of a run's time and spending, a judge's included, between its laps.
 */

import { cancels, type Entry, type EventOf } from "../journal/events.ts";
import { union } from "../sdk/lists.ts";
import type { LapOutcome, Session, Verdict } from "../sdk/nouns.ts";
import type { Input, Output } from "../sdk/protocol.ts";
import { inert, oneLine } from "../sdk/words.ts";

/** A change, who made it, and what it cost. `from` and `to` are commits of the run's store. */
export interface Attempt {
  from: string;
  to: string;
  /** The files at `to`. */
  tree?: string;
  roles: string[];
  changed: string[];
  changedCount?: number;
  tampered: string[];
  /** The agent's own account, shortened. */
  said: string;
  /** The first line of that. */
  idea?: string;
  dollars: number;
}

export type Fact =
  | ({ kind: "session"; key: string; lap?: number; unit?: string; review: boolean } & Attempt)
  | { kind: "verdict"; verdict: Verdict }
  | ({ kind: "lap" } & Pick<EventOf<"lap">, "lap" | "unit" | "outcome" | "why"> & Attempt)
  /** One of pawl's own sessions, such as the curator's. */
  | { kind: "own_session"; key: string; dollars: number }
  /** What the ratchet decided about a snapshot outside any lap. */
  | { kind: "keep"; outcome: LapOutcome; why?: string; from: string; to: string };

export type FactOf<Kind extends Fact["kind"]> = Extract<Fact, { kind: Kind }>;

/** What has begun and is not yet a fact: dollars by step, and attempts by lap. It is JSON, so a reader can stop and go on. */
export interface PendingFacts {
  dollars: Record<string, number>;
  laps: Record<string, Attempt>;
}

/** A workflow may number its sessions' laps and never record one. */
const MOST_OPEN_LAPS = 256;

/** The fact that an event completes, if any. It keeps `open` up to date. */
export function factOf(entry: Entry, open: PendingFacts): Fact | undefined {
  if (entry.type === "usage" && entry.spend.dollars)
    open.dollars[entry.key] = (open.dollars[entry.key] ?? 0) + entry.spend.dollars;
  if (entry.type === "lap") {
    const { lap, unit, outcome, why, commit, tampered, roles = [] } = entry;
    // Loops that run side by side each count their laps from 1.
    const name =
      Object.keys(open.laps).find((one) =>
        entry.scope === undefined ? one.endsWith(` ${lap}`) : one === `${entry.scope} ${lap}`,
      ) ?? `${lap}`;
    const attempt = open.laps[name] ?? { from: commit, to: commit, roles, changed: [], said: "", dollars: 0 };
    delete open.laps[name];
    return { kind: "lap", ...attempt, lap, unit, outcome, why, tampered };
  }
  if (entry.type !== "result" && entry.type !== "curated" && entry.type !== "reflection") return undefined;
  const dollars = open.dollars[entry.key] ?? 0;
  delete open.dollars[entry.key];
  if (entry.type !== "result") return { kind: "own_session", key: entry.key, dollars };
  for (const key of Object.keys(open.dollars)) if (cancels(entry, key)) delete open.dollars[key];
  if (!entry.output) return undefined;
  if (entry.name === "check") return { kind: "verdict", verdict: entry.output as Verdict };
  if (entry.name === "keep") {
    const [{ snapshot }, { outcome, why, standing }] = [entry.input as Input<"keep">, entry.output as Output<"keep">];
    const ofLap = Object.entries(open.laps).some(
      ([name, { to }]) => to === snapshot.commit || name.startsWith(`${scopeOf(entry.key)} `),
    );
    return ofLap ? undefined : { kind: "keep", outcome, why, from: standing.snapshot.commit, to: snapshot.commit };
  }
  return entry.name === "session" || entry.name === "exec" ? sessionOf(entry, dollars, open) : undefined;
}

function sessionOf(
  { key, input, output }: EventOf<"result">,
  dollars: number,
  { laps }: PendingFacts,
): Fact | undefined {
  const { role, snapshot: from, lap, unit } = input as Partial<Input<"session">> & Pick<Input<"exec">, "snapshot">;
  const { snapshot, changed = [], changedCount, tampered = [], reply = "" } = output as Partial<Session>;
  if (!snapshot) return undefined;
  const review = role?.review ?? false;
  const said = oneLine(inert(reply), 400);
  const roles = [role?.name ?? "run"];
  const attempt = {
    from: from.commit,
    to: snapshot.commit,
    tree: snapshot.tree,
    roles,
    changed,
    changedCount,
    tampered,
    said,
    idea: review ? undefined : oneLine(inert(reply).trim().split("\n", 1)[0] ?? "", 200),
    dollars,
  };
  if (lap !== undefined) {
    const name = `${scopeOf(key)} ${lap}`;
    const earlier = laps[name];
    laps[name] = earlier ? followedBy(earlier, { ...attempt, said: review ? "" : said }) : attempt;
    for (const stale of Object.keys(laps).slice(0, -MOST_OPEN_LAPS)) delete laps[stale];
  }
  return { kind: "session", key, lap, unit: unit?.id, review, ...attempt };
}

/** The path that a session, a command or the ratchet ran under. */
function scopeOf(key: string): string {
  return key.replace(/(session\/[^/]*|exec|keep)#\d+$/, "");
}

function followedBy(first: Attempt, next: Attempt): Attempt {
  return {
    from: first.from,
    to: next.to,
    tree: next.tree,
    roles: union(first.roles, next.roles),
    changed: union(first.changed, next.changed),
    changedCount: Math.max(first.changedCount ?? 0, next.changedCount ?? 0) || undefined,
    tampered: union(first.tampered, next.tampered),
    said: next.said || first.said,
    idea: next.idea || first.idea,
    dollars: first.dollars + next.dollars,
  };
}
