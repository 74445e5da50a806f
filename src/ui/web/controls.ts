/** The routes that steer a run. Each does what the command of the same name does. */

import { Hono } from "hono";
import * as z from "zod";
import { applyFlags, type Flags } from "../../config/flags.ts";
import { revisionSpec } from "../../config/revision.ts";
import { Repository } from "../../git/repository.ts";
import { resumeInBackground } from "../../runs/background.ts";
import { changeLimits, refuseBelowSpent } from "../../runs/change-limits.ts";
import { createRun } from "../../runs/create.ts";
import { openRequests, reply } from "../../runs/replies.ts";
import { ask, send } from "../../runs/steer.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { LIMITS_WITH_FLAGS, type Limits, optionOf } from "../../sdk/limits.ts";
import { mergeAndDescribe } from "../view/merging.ts";
import { postMessage } from "../view/messages.ts";
import { feedbackOf } from "../view/review-comments.ts";
import { refusal } from "./guard.ts";
import { bodyOf, type OfRun } from "./input.ts";
import type { Pending, WatchedRun } from "./watched.ts";

const amount = z.union([z.string(), z.number()]).optional();
/** Limits and nothing else: the page cannot change an agent's command or lift the sandbox. */
const limits = z.strictObject(Object.fromEntries(LIMITS_WITH_FLAGS.map((name) => [optionOf(name), amount])));
const replying = z.strictObject({
  outcome: z.enum(["approved", "rejected", "answered"]),
  text: z.string().default(""),
  commit: z.string().optional(),
  resume: z.boolean().optional(),
});
const saying = z.strictObject({ text: z.string(), keep: z.boolean().optional(), unit: z.string().optional() });
const merging = z.strictObject({
  commit: z.string().optional(),
  into: z.string().optional(),
  without: z.array(z.string()).default([]),
});

const comment = z.strictObject({
  file: z.string(),
  line: z.int().min(1),
  removed: z.boolean().optional(),
  outdated: z.boolean().optional(),
  code: z.string().optional(),
  text: z.string(),
});
const revising = z.strictObject({
  text: z.string().default(""),
  comments: z.array(comment).default([]),
  commit: z.string().optional(),
});
const LIMITS_APPLY = "The new limits apply from now on.";
const REPLIED = { approved: "Approved.", rejected: "Rejected.", answered: "Your answer is sent." };

export function controls(env: NodeJS.ProcessEnv, signal: AbortSignal): Hono<OfRun> {
  return new Hono<OfRun>()
    .post("/requests/:id", async (c) => {
      const [{ watched }, id] = [c.var, c.req.param("id")];
      const { run } = watched;
      const { outcome, text, commit, resume: goOn } = await bodyOf(c, replying);
      const request = openRequests(run, watched.state.ledger).find((open) => open.id === id);
      if (outcome === "approved" && request?.commit && request.commit !== commit)
        throw refusal(409, `${id} is about commit ${request.commit}. Look at that one, and send it as "commit".`);
      reply(run, id, { outcome, text });
      await send(run);
      if (goOn && !(await watched.refresh()).live && !watched.pending) await resume(watched, env, {});
      return c.json({ message: REPLIED[outcome] });
    })
    .post("/say", async (c) =>
      c.json({ message: await postMessage(c.var.watched.run, env, await bodyOf(c, saying), { withCommands: false }) }),
    )
    .delete("/say", async (c) => {
      const { run } = c.var.watched;
      run.journal.post({ type: "unsay" });
      await send(run);
      return c.json({ message: "Every kept and unread message is withdrawn." });
    })
    .post("/pause", async (c) => {
      await halt(c.var.watched, "pause", "pausing");
      return c.json({ message: "It will finish what it is doing, and stop before its next session." });
    })
    .post("/stop", async (c) => {
      await halt(c.var.watched, "stop", "stopping");
      return c.json({ message: "It is stopping." });
    })
    .post("/limits", async (c) => {
      const given = limitsIn(await bodyOf(c, limits));
      if (Object.keys(given).length === 0) throw new UsageError("give at least one limit.");
      await changeLimits(unfinished(await c.var.watched.refresh()).run, given);
      return c.json({ message: LIMITS_APPLY });
    })
    .post("/resume", async (c) => {
      const flags = await bodyOf(c, limits);
      const [given, watched] = [limitsIn(flags), unfinished(await c.var.watched.refresh())];
      if (watched.live) {
        if (Object.keys(given).length === 0) throw new UsageError(`${watched.run.name} is running already.`);
        await changeLimits(watched.run, given);
        return c.json({ message: LIMITS_APPLY }, 202);
      }
      idle(watched);
      refuseBelowSpent(watched.run, given, { needsRoom: true });
      await resume(watched, env, flags);
      return c.json({ message: `${watched.run.name} is running again.` });
    })
    .post("/revise", async (c) => {
      const { commit, ...review } = await bodyOf(c, revising);
      const { run, state, live } = seen(await c.var.watched.refresh(), commit);
      const feedback = feedbackOf(review);
      if (!feedback) throw new UsageError("say what is to change, on a line or on the whole.");
      if (live && state.ledger.requests.open.length === 0)
        throw refusal(409, `${run.name} is still at work. Say something to its agent, or stop it first.`);
      const { run: revision } = await createRun(await revisionSpec(run, feedback, {}, env), { env });
      await resumeInBackground(revision, env, (settings) => settings).finally(() => revision.close());
      return c.json({ run: revision.name, message: `${revision.name} is revising this work.` });
    })
    .post("/merge", async (c) => {
      const { commit, into, without } = await bodyOf(c, merging);
      const watched = seen(await c.var.watched.refresh(), commit);
      const { run } = watched;
      const repository = await Repository.find(run.started.origin.root, env);
      if ("problem" in repository) throw new UsageError(`the project is no longer at ${run.started.origin.root}.`);
      if (into !== undefined && into !== (await repository.branch()))
        throw refusal(409, `${into} is no longer the branch that is checked out. Look again at where this would go.`);
      idle(watched);
      const told: string[] = [];
      const options = { without, signal, withCommands: false, tell: (line: string) => void told.push(line) };
      const { outcome, refused, lines } = await during(watched, "merging", () =>
        mergeAndDescribe(run, repository, options),
      );
      const message = [...told, ...lines].join("\n").trim();
      return refused ? c.json({ outcome, error: message }, 409) : c.json({ outcome, message });
    });
}

function limitsIn(flags: Flags): Limits {
  return applyFlags({}, flags).limits ?? {};
}

/** Refuses to act on any other commit than the one that the person has looked at. */
function seen(watched: WatchedRun, commit: string | undefined): WatchedRun {
  if (commit === undefined || commit === watched.state.ledger.standing.snapshot.commit) return watched;
  throw refusal(409, `${watched.run.name} has kept more since you looked. Look at its changes again.`);
}

function unfinished(watched: WatchedRun): WatchedRun {
  const { name } = watched.run;
  if (watched.state.stop?.stop !== "satisfied") return watched;
  throw new UsageError(`${name} is satisfied. To go on from it, ask for changes.`);
}

function idle({ run, pending }: WatchedRun): void {
  if (pending) throw refusal(409, `${run.name} is ${pending} already.`);
}

async function halt(watched: WatchedRun, how: "pause" | "stop", pending: Pending): Promise<void> {
  if (!watched.live || !(await ask(watched.run, how))) throw new UsageError(`${watched.run.name} is not running.`);
  watched.pending = pending;
}

async function during<Result>(watched: WatchedRun, pending: Pending, work: () => Promise<Result>): Promise<Result> {
  watched.pending = pending;
  try {
    return await work();
  } finally {
    if (watched.pending === pending) watched.pending = undefined;
    watched.actions++;
  }
}

function resume(watched: WatchedRun, env: NodeJS.ProcessEnv, flags: Flags): Promise<void> {
  return during(watched, "resuming", () =>
    resumeInBackground(watched.run, env, (settings) => applyFlags(settings, flags)),
  );
}
