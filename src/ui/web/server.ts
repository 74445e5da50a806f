import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { Home } from "../../engine/home.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { inert } from "../../sdk/words.ts";
import { Checkouts } from "./checkouts.ts";
import { controls } from "./controls.ts";
import { guard, refusal } from "./guard.ts";
import type { OfRun } from "./input.ts";
import { type RunSummary, summaryOf } from "./overview.ts";
import { reads } from "./reads.ts";
import { changes, events } from "./streams.ts";
import { Runs, revisionsAmong } from "./watched.ts";

export interface ServeOptions {
  env: NodeJS.ProcessEnv;
  host: string;
  /** 0 takes any that is free. */
  port: number;
  /** Names that it answers to, beside `localhost`, `host` and any address. */
  names: string[];
}

export interface Dashboard {
  address: AddressInfo;
  /** It exists only in this process's memory, and in the link. */
  token: string;
  close(): void;
}

const ASSETS = { "app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml" };
/** Telling whether a run is merged takes git, so the list does it only for the newest. */
const MOST_LOOKED_UP = 100;
const URGENCY: RunSummary["phase"][] = ["running", "needs_human"];

export async function serve({ env, host, port, names }: ServeOptions): Promise<Dashboard> {
  const token = randomBytes(24).toString("base64url");
  const runs = new Runs(new Home(env));
  const closing = new AbortController();
  const known = ["localhost", host, ...names].map((name) => name.toLowerCase());
  const app = new Hono()
    .use(guard(token, known))
    .route("/", pages(token))
    .route("/api", api(runs, env, closing.signal))
    .notFound((c) => c.json({ error: `there is no ${c.req.method} ${inert(c.req.path)}. See docs/dashboard.md.` }, 404))
    .onError((error, c) => {
      const status = error instanceof HTTPException ? error.status : error instanceof UsageError ? 400 : 500;
      const message = inert(error.message);
      return c.req.path === "/" ? c.text(`pawl: ${message}`, status) : c.json({ error: message }, status);
    });

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening");
  const close = (): void => {
    closing.abort();
    server.close();
    server.closeAllConnections();
  };
  return { address: server.address() as AddressInfo, token, close };
}

function pages(token: string): Hono {
  const read = (name: string): string => readFileSync(new URL(`assets/${name}`, import.meta.url), "utf8");
  const page = read("index.html").replaceAll("TOKEN", token);
  const app = new Hono().get("/", (c) => c.html(page));
  for (const [name, type] of Object.entries(ASSETS)) {
    const content = read(name);
    app.get(`/${name}`, (c) => c.body(content, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }
  return app;
}

function api(runs: Runs, env: NodeJS.ProcessEnv, closing: AbortSignal): Hono<OfRun> {
  return new Hono<OfRun>()
    .get("/events", (c) => changes(c, runs, closing))
    .get("/runs", async (c) => {
      const listing = await runs.all((watched) => ({ watched, summary: summaryOf(watched) }));
      const newestFirst = listing.runs.sort((a, b) => b.summary.started - a.summary.started);
      const [checkouts, revisions] = [new Checkouts(env), revisionsAmong(newestFirst.map(({ watched }) => watched))];
      for (const { watched, summary } of newestFirst.slice(0, MOST_LOOKED_UP))
        Object.assign(summary, await checkouts.stateOf(watched));
      const summaries = newestFirst.map(({ summary }) => ({ ...summary, revisedBy: revisions.get(summary.run) }));
      return c.json({
        ...listing,
        runs: summaries.sort((a, b) => URGENCY.indexOf(b.phase) - URGENCY.indexOf(a.phase)),
      });
    })
    .use("/runs/:run/*", async (c, next) => {
      const watched = await runs.named(c.req.param("run"));
      if (!watched) throw refusal(404, `there is no run named "${c.req.param("run")}".`);
      c.set("watched", watched);
      await next();
    })
    .get("/runs/:run/events", (c) => events(c, closing))
    .route("/runs/:run", reads(env, runs))
    .route("/runs/:run", controls(env, closing));
}
