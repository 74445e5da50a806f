/** Steps a page at a time, straight from the journal, so that the length of a run does not matter. */

import type { StoredRun } from "../../engine/stored-run.ts";
import type { Entry, EventOf } from "../../journal/events.ts";
import type { Session, Snapshot, Verdict } from "../../sdk/nouns.ts";
import type { Executed } from "../../sdk/protocol.ts";
import { excerpt, oneLine } from "../../sdk/words.ts";
import { isIn, type Laps } from "./laps.ts";
import type { RunState } from "./state.ts";
import { titleOfStep } from "./step-title.ts";
import { describeOutcome, OF_A_STEP, UNINTERESTING, unitOf } from "./steps.ts";
import { type Excerpt, excerptOf, type Turn, turnsOf } from "./transcript.ts";

export interface StepSummary {
  key: string;
  /** The number of its first event. */
  seq: number;
  /** The effect, such as `session` or `check`. */
  kind: string;
  /** Its role, or its check. */
  name?: string;
  lap?: number;
  unit?: string;
  /** A verdict's status, a reply's or the ratchet's outcome, or `running`, `finished`, `failed`, `cut`, `error`, `unfinished`. */
  status: string;
  summary: string;
  dollars: number;
  time: number;
  /** When it was at work: more than once if it was interrupted. One that is still going has no end. */
  spans: { from: number; to?: number }[];
  change?: { from: string; to: string };
}

export interface StepDetail extends StepSummary {
  agent?: string;
  command?: string;
  brief?: Excerpt;
  transcript?: Excerpt & { turns: Turn[] };
  output?: Excerpt;
  verdict?: Omit<Verdict, "output">;
  /** Faults, refused hosts, files that were put back, and what a person was asked. */
  remarks: string[];
  input?: string;
  result?: string;
}

export interface StepQuery {
  after?: number;
  before?: number;
  unit?: string;
  /** Only those that took time. */
  timed?: boolean;
  kind?: string;
  /** Only those that went wrong. */
  failed?: boolean;
  /** Words in its row: its unit, title, summary or lap. */
  search?: string;
  limit: number;
}

/** The newest first. `next` is the `before` of the page that follows. */
export type StepPage = { steps: StepSummary[]; next?: number };

export interface Context {
  run: StoredRun;
  state: RunState;
  laps: Laps;
  live: boolean;
}

const LONGEST_JSON = 20_000;
const WRONG = ["fail", "failed", "error", "cut", "conflict", "rolled_back", "rejected", "refused", "unknown"];

export function stepsPage(context: Context, query: StepQuery): StepPage {
  const { after, before, unit, timed, limit } = query;
  const types = timed ? (["session", "began"] as const) : (["session", "began", "request", "result"] as const);
  const containing = unit === undefined ? undefined : JSON.stringify(`${unit}/`).slice(0, -1);
  const steps: StepSummary[] = [];
  const seen = new Map<string, Entry[]>();
  for (const { key, seq } of context.run.journal.select({ types, after, before, containing, newestFirst: true })) {
    if (UNINTERESTING.test(key) || !isIn(unit, key)) continue;
    const entries = seen.get(key) ?? entriesOf(context.run, key);
    seen.set(key, entries);
    // A step has its place where it began, so that it is on one page only.
    if (entries.find(({ type }) => types.some((opening) => opening === type))?.seq !== seq) continue;
    seen.delete(key);
    const step = summaryOf(context, key, entries);
    if (!matches(step, query)) continue;
    if (steps.length === limit) return { steps, next: seq + 1 };
    steps.push(step);
  }
  return { steps };
}

function matches(step: StepSummary, { kind = step.kind, failed, search = "" }: StepQuery): boolean {
  const words = [
    step.kind,
    `${step.unit ?? ""}: ${titleOfStep(step)}`,
    step.summary,
    step.lap !== undefined && `lap ${step.lap}`,
  ]
    .filter(Boolean)
    .join(" ")
    .toLowerCase();
  return step.kind === kind && (!failed || WRONG.includes(step.status)) && words.includes(search.toLowerCase());
}

type StepPart = "brief" | "transcript" | "output";

/** The whole of a step's brief, transcript or output, as the path of its file. */
export function stepFile(run: StoredRun, key: string, part: StepPart): string | undefined {
  return fileAmong(run, entriesOf(run, key), part);
}

function fileAmong(run: StoredRun, entries: Entry[], part: StepPart): string | undefined {
  const result = last(entries, "result");
  const remembered = result?.name === "check" ? (result.output as Verdict | undefined)?.output : undefined;
  const name = part === "output" ? (remembered ?? last(entries, "began")?.output) : last(entries, "session")?.[part];
  return name && run.file(name);
}

export function stepDetail(context: Context, key: string): StepDetail | undefined {
  const entries = entriesOf(context.run, key);
  if (entries.length === 0) return undefined;
  const [session, began, result] = [last(entries, "session"), last(entries, "began"), last(entries, "result")];
  const file = (part: StepPart): Excerpt | undefined => {
    const path = fileAmong(context.run, entries, part);
    return path ? excerptOf(path) : undefined;
  };
  const { output: _, ...verdict } = (result?.name === "check" ? (result.output ?? {}) : {}) as Verdict;
  const transcript = file("transcript");
  const json = (value: unknown): string | undefined =>
    value === undefined ? undefined : excerpt(JSON.stringify(value, withoutBulk, 2), LONGEST_JSON);
  return {
    ...summaryOf(context, key, entries),
    agent: session?.agent,
    command: session ? undefined : began?.command,
    brief: file("brief"),
    transcript: transcript && { ...transcript, turns: turnsOf(transcript.text, session?.agent ?? "") },
    output: file("output"),
    verdict: verdict.check === undefined ? undefined : verdict,
    remarks: entries.flatMap(remarksOn).slice(-50),
    input: json(result?.input),
    result: result?.error ?? json(result?.output),
  };
}

/** Every verdict that was given on exactly this commit, the latest of each check. */
export function verdictsOn(run: StoredRun, commit: string): Verdict[] {
  const verdicts = new Map<string, Verdict>();
  for (const { name, output } of run.journal.select({ types: ["result"], containing: `"commit":"${commit}"` })) {
    const verdict = output as Verdict | undefined;
    if (name === "check" && verdict?.commit === commit) verdicts.set(verdict.check, verdict);
  }
  return [...verdicts.values()];
}

function entriesOf(run: StoredRun, key: string): Entry[] {
  return [...run.journal.select({ types: [...OF_A_STEP, "usage"], key })];
}

function last<Type extends Entry["type"]>(entries: Entry[], type: Type): Entry<EventOf<Type>> | undefined {
  return entries.findLast((entry) => entry.type === type) as Entry<EventOf<Type>> | undefined;
}

function summaryOf({ state, laps, live }: Context, key: string, entries: Entry[]): StepSummary {
  const [{ seq, time }] = entries as [Entry];
  const [session, result, request] = [last(entries, "session"), last(entries, "result"), last(entries, "request")];
  const running = live && state.activities.has(key);
  const { snapshot: from } = (result?.input ?? {}) as { snapshot?: Snapshot };
  const output = (result?.output ?? {}) as Partial<Session & Verdict & Executed> & { outcome?: string };
  const ended = last(entries, "session_ended");
  const finished = result || ended ? "finished" : request && !last(entries, "reply") ? "waiting" : "unfinished";
  const { ending } = ended ?? {};
  const hasFailed = output.exitCode || ending?.how === "fault" || (ending?.how === "finished" && ending.exitCode !== 0);
  const outcome = output.outcome === "ran" ? "finished" : output.outcome;
  const told =
    (output.hidden ? "hidden from the agent" : undefined) ??
    request?.text ??
    (running ? state.activities.get(key)?.detail : undefined);
  const unit = unitOf(key);
  return {
    key,
    seq,
    kind:
      request?.kind ??
      result?.name ??
      (session ? "session" : /(^|\/)check\//.test(key) ? "check" : (/(\w+)#\d+$/.exec(key)?.[1] ?? "exec")),
    name: session?.role ?? output.check ?? /(?:^|\/)check\/(.*)#\d+$/.exec(key)?.[1],
    lap: session?.lap ?? laps.of(key, seq)?.lap,
    unit: state.units.has(unit) ? unit : undefined,
    status: running
      ? "running"
      : result?.error
        ? "error"
        : (output.status ?? (ended?.cut ? "cut" : hasFailed ? "failed" : (outcome ?? finished))),
    summary: oneLine(told ?? describeOutcome({ entries, result }).replace(/^(pass|fail|error|skipped): /, ""), 300),
    dollars: entries.reduce((sum, entry) => sum + (entry.type === "usage" ? (entry.spend.dollars ?? 0) : 0), 0),
    time,
    spans: spansOf(entries, running),
    change:
      from && output.snapshot && result?.name !== "vouch"
        ? { from: from.commit, to: output.snapshot.commit }
        : undefined,
  };
}

function spansOf(entries: Entry[], running: boolean): StepSummary["spans"] {
  const spans: StepSummary["spans"] = [];
  const opening = last(entries, "session") ? "session" : "began";
  for (const { type, time } of entries) {
    const open = spans.at(-1);
    if (open && type !== opening) open.to = time;
    else if (type === opening) spans.push({ from: time, to: time });
  }
  const open = spans.at(-1);
  if (open && running) open.to = undefined;
  return spans.slice(-20);
}

function remarksOn(entry: Entry): string[] {
  if (entry.type === "fault") return [`The provider failed: ${entry.fault.message}`];
  if (entry.type === "refused") return [`The sandbox refused ${entry.host}. To allow it: ${entry.allow}`];
  if (entry.type === "session_ended" && entry.cut) return [`It was cut short: ${entry.cut}`];
  if (entry.type === "request") return [`A person was asked: ${entry.text}`];
  if (entry.type === "reply") return [`It was ${entry.outcome}${entry.text && `: ${entry.text}`}`];
  const { tampered } = (entry.type === "result" ? (entry.output ?? {}) : {}) as Partial<Session>;
  return tampered?.length ? [`These files were changed, and put back: ${tampered.join(", ")}`] : [];
}

/** These two fields are long, and can be read in the session's brief and the check's output. */
function withoutBulk(key: string, value: unknown): unknown {
  return key === "context" || key === "evidence" ? undefined : value;
}
