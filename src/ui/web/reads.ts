/** The routes that read one run. Nothing that a request holds is ever used as a path. */
import { existsSync, readFileSync } from "node:fs";
import { Hono } from "hono";
import * as z from "zod";
import { indexFirst, NotesStore } from "../../notes/store.ts";
import type { VerdictSummary } from "../../sdk/protocol.ts";
import { oneLine } from "../../sdk/words.ts";
import { drawPlan, drawSteps, drawWithCounts, type LiveDrawing } from "../view/drawing-live.ts";
import { experimentsOf } from "../view/experiments.ts";
import type { Lap } from "../view/laps.ts";
import { patchOf, wholePatchOf } from "../view/patch.ts";
import { htmlReportOf } from "../view/report/html.ts";
import { reportOf } from "../view/report/report.ts";
import { seriesOf } from "../view/series.ts";
import { type StepSummary, stepDetail, stepFile, stepsPage, verdictsOn } from "../view/step-details.ts";
import { UNIT_STATES } from "../view/units.ts";
import { Checkouts } from "./checkouts.ts";
import { refusal } from "./guard.ts";
import { type OfRun, queryOf, whole } from "./input.ts";
import { overviewOf, unitRowsOf, worstFirst } from "./overview.ts";
import { type Runs, revisionsAmong, type WatchedRun } from "./watched.ts";

export interface Page<Item> {
  items: Item[];
  total: number;
}

/** A verdict with only what a table needs. */
export type VerdictFigures = Pick<VerdictSummary, "check" | "status" | "score" | "tests">;

export interface LapRow
  extends Pick<
    Lap,
    "lap" | "unit" | "outcome" | "commit" | "why" | "dollars" | "spent" | "landed" | "time" | "after" | "seq"
  > {
  /** How many files were put back. */
  tampered: number;
  verdicts: VerdictFigures[];
}

export interface LapDetail extends LapRow {
  steps: StepSummary[];
  change?: StepSummary["change"];
}

export interface Notes {
  pages: { path: string; text: string }[];
  reflections: { after: number; of: string; text: string; time: number }[];
}

const limit = whole.min(1).max(200).default(50);
const text = z.string().optional();
const flag = z.stringbool().optional();
const paging = z.object({ offset: whole.default(0), limit });
const MOST_REFLECTIONS = 50;
const MOST_EXPERIMENTS = 200;

export function reads(env: NodeJS.ProcessEnv, runs: Runs): Hono<OfRun> {
  return new Hono<OfRun>()
    .get("/", async (c) => {
      const { watched } = c.var;
      const { stop, ledger } = watched.state;
      const mayBeRevised = stop || ledger.requests.open.length > 0;
      const others = mayBeRevised ? (await runs.all((one) => one)).runs : [];
      const revisedBy = revisionsAmong(others).get(watched.run.name);
      return c.json({ ...overviewOf(watched), ...(await new Checkouts(env).stateOf(watched)), revisedBy });
    })
    .get("/series", (c) => {
      const { watched } = c.var;
      return c.json(seriesOf(watched.state, watched.laps, () => watched.history));
    })
    .get("/experiments", (c) => {
      const { run, history } = c.var.watched;
      const { experiments, ...all } = experimentsOf(run, env, history);
      return c.json({ ...all, experiments: experiments.slice(-MOST_EXPERIMENTS), total: experiments.length });
    })
    .get("/laps", (c) => {
      const outcome = z.enum(["kept", "rolled_back", "unchanged"]).optional();
      const query = queryOf(c, paging.extend({ outcome }));
      const laps = c.var.watched.laps.all.filter((lap) => !query.outcome || lap.outcome === query.outcome);
      const { items, total } = pageOf(laps.reverse(), query);
      return c.json({ items: items.map(rowOf), total });
    })
    .get("/laps/:lap", (c) => c.json(lapOf(c.var.watched, c.req.param("lap"))))
    .get("/units", (c) => {
      const query = queryOf(c, paging.extend({ state: z.enum(UNIT_STATES).optional(), id: text, search: text }));
      const search = query.search?.toLowerCase() ?? "";
      const units = unitRowsOf(c.var.watched)
        .filter(({ id, state }) => (query.state ?? state) === state && (query.id ?? id) === id)
        .filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(search));
      return c.json(pageOf(units, query));
    })
    .get("/graph", (c) => c.json(drawingOf(c.var.watched, c.req.query("around"))))
    .get("/steps", (c) => {
      const shape = z.object({
        before: whole.optional(),
        unit: text,
        kind: text,
        search: text,
        timed: flag,
        failed: flag,
        limit,
      });
      return c.json(stepsPage(c.var.watched, queryOf(c, shape)));
    })
    .get("/step", (c) => {
      const { key } = queryOf(c, z.object({ key: z.string() }));
      return c.json(stepDetail(c.var.watched, key) ?? missing(c.var.watched, `step "${key}"`));
    })
    .get("/step.txt", (c) => {
      const { key, part } = queryOf(c, z.object({ key: z.string(), part: z.enum(["brief", "transcript", "output"]) }));
      const path = stepFile(c.var.watched.run, key, part);
      return c.text(
        path && existsSync(path) ? readFileSync(path, "utf8") : missing(c.var.watched, `${part} for "${key}"`),
      );
    })
    .get("/diff", async (c) => {
      const query = queryOf(
        c,
        endsOf(c.var.watched).extend({ file: whole.optional(), context: whole.max(5000).optional() }),
      );
      const { findings = [], changed } = c.var.watched.state.ledger.evidence ?? {};
      const needed = [...findings, ...(changed?.files ?? [])].map(({ file }) => file);
      return c.json(await patchOf(c.var.watched.run, env, { ...query, needed }));
    })
    .get("/diff.txt", async (c) =>
      c.text(await wholePatchOf(c.var.watched.run, env, queryOf(c, endsOf(c.var.watched)))),
    )
    .get("/verdicts", (c) => {
      const { commit } = queryOf(c, z.object({ commit: z.string().regex(/^[0-9a-f]{40,64}$/, "must be a whole id") }));
      const verdicts = verdictsOn(c.var.watched.run, commit);
      return c.json({ items: worstFirst(verdicts), total: verdicts.length });
    })
    .get("/notes", (c) => c.json(notesOf(c.var.watched)))
    .get("/report.md", async (c) => c.text(await reportOf(c.var.watched.run, env)))
    .get("/report.html", async (c) => {
      const { run } = c.var.watched;
      c.header("Content-Disposition", `attachment; filename="${run.name}.html"`);
      return c.html(await htmlReportOf(run, env));
    });
}

/** The two ends of a diff, which by default is all that the run has kept. */
function endsOf({ state }: WatchedRun): z.ZodObject<Record<"from" | "to", z.ZodDefault<z.ZodString>>> {
  return z.object({
    from: z.string().default(state.started.origin.base.commit),
    to: z.string().default(state.ledger.standing.snapshot.commit),
  });
}

function pageOf<Item>(all: Item[], { offset, limit }: z.output<typeof paging>): Page<Item> {
  return { items: all.slice(offset, offset + limit), total: all.length };
}

function missing({ run }: WatchedRun, what: string): never {
  throw refusal(404, `${run.name} has no ${what}.`);
}

function rowOf({
  lap,
  unit,
  outcome,
  commit,
  why,
  tampered,
  verdicts,
  dollars,
  spent,
  landed,
  time,
  after,
  seq,
}: Lap): LapRow {
  return {
    ...{ lap, unit, outcome, commit, why: why && oneLine(why, 300), tampered: tampered.length },
    verdicts: verdicts.map(({ check, status, score, tests }) => ({ check, status, score, tests })),
    ...{ dollars, spent, landed, time, after, seq },
  };
}

function lapOf(watched: WatchedRun, number: string): LapDetail {
  const lap = watched.laps.all.findLast((one) => `${one.lap}` === number) ?? missing(watched, `lap ${number}`);
  const steps = stepsPage(watched, { after: lap.after, before: lap.seq, unit: lap.unit, limit: 200 })
    .steps.filter(({ key }) => lap.unit !== undefined || key.startsWith(lap.scope ?? ""))
    .reverse();
  const changes = steps.flatMap(({ kind, change }) =>
    change && (kind === "session" || kind === "exec") ? change : [],
  );
  const [first, last] = [changes[0], changes.at(-1)];
  return { ...rowOf(lap), steps, change: first && last && { from: first.from, to: last.to } };
}

function drawingOf(watched: WatchedRun, around?: string): LiveDrawing {
  const { state, live } = watched;
  const { drawing, unitChecks } = state.started.declared;
  if (unitChecks || state.units.size > 0) return drawPlan(state, live, around);
  if (drawing) return drawWithCounts(state, live, drawing, watched.edgeCounts);
  return drawSteps(stepsPage(watched, { limit: 20 }).steps.reverse());
}

function notesOf({ run, state }: WatchedRun): Notes {
  const pages = indexFirst(new NotesStore(run.places.run).read(state.ledger.memory.notes)).map(([path, page]) => ({
    path,
    text: `${page}`,
  }));
  const reflections: Notes["reflections"] = [];
  for (const { after, of, text, time } of run.journal.select({ types: ["reflection"], newestFirst: true }))
    if (text && reflections.push({ after, of, text, time }) === MOST_REFLECTIONS) break;
  return { pages, reflections };
}
