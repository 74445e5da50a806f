import { milliseconds } from "../duration.ts";
import type { Snapshot } from "../nouns.ts";
import type { Reply, Request } from "../protocol.ts";
import type { Action, Approval, RequestOptions } from "../run.ts";
import type { Scope } from "./scope.ts";

const ANSWERS_KEPT = 5;

function deadlineOf({ deadline }: RequestOptions): number | undefined {
  if (deadline === undefined) return undefined;
  const length = milliseconds(String(deadline));
  if (Number.isNaN(length)) throw new TypeError(`a deadline is a duration such as "2h", not "${deadline}"`);
  return length;
}

function reasonOf(reply: Reply): string {
  return reply.outcome === "expired" ? "nobody replied before the deadline" : reply.text || "no reason was given";
}

/** The answer to an agent's own question also goes into later briefs. */
export async function ask(scope: Scope, text: string, options: RequestOptions): Promise<string | undefined> {
  const before = scope.channel.memory.questions;
  const after = before.filter((question) => question.text !== text);
  scope.channel.memory.questions = after;
  const reply = await scope.call("request", { kind: "question", text, deadline: deadlineOf(options) }, "question");
  if (after.length < before.length) {
    const { memory } = scope.channel;
    const answer = reply.outcome === "answered" ? reply.text : `They declined to answer: ${reasonOf(reply)}.`;
    memory.answers = [...memory.answers, { question: text, answer }].slice(-ANSWERS_KEPT);
  }
  return reply.outcome === "answered" ? reply.text : undefined;
}

export function openQuestions(scope: Scope): string[] {
  const related = (path: string): boolean => path.startsWith(scope.path) || !path.includes("#");
  return scope.channel.memory.questions.filter(({ path }) => related(path)).map(({ text }) => text);
}

/** If an agent gave up with a question, a person is asked it before the workflow spends more or stops. */
export async function askOpenQuestions(scope: Scope): Promise<void> {
  // Read afresh each time, since a parallel branch may have asked the next one meanwhile.
  for (let [text] = openQuestions(scope); text !== undefined; [text] = openQuestions(scope)) await ask(scope, text, {});
}

export async function approve(
  scope: Scope,
  text: string,
  { commit }: Snapshot,
  options: RequestOptions & Pick<Request, "merge" | "behaviour">,
): Promise<Approval> {
  const reply = await scope.call(
    "request",
    {
      kind: "approval",
      text,
      commit,
      merge: options.merge,
      behaviour: options.behaviour,
      deadline: deadlineOf(options),
    },
    "approval",
  );
  if (reply.outcome === "approved") return { approved: true, commit };
  return { approved: false, reason: reasonOf(reply), expired: reply.outcome === "expired" };
}

export async function act(scope: Scope, command: string, snapshot: Snapshot, options: RequestOptions): Promise<Action> {
  if (typeof command !== "string" || !command.trim()) throw new TypeError("run.act takes a command, as text");
  const request = { kind: "approval", commit: snapshot.commit, command, deadline: deadlineOf(options) } as const;
  for (let unknown = false; ; unknown = true) {
    const text = unknown
      ? `pawl was interrupted while running \`${command}\`, so it may or may not have taken effect. Approve to run it again; reject to go on without.`
      : `Run \`${command}\` outside the sandbox? It cannot be undone.`;
    const { key, output } = scope.begin("request", { ...request, text }, "approval");
    const reply = await output;
    if (reply.outcome !== "approved") return { outcome: unknown ? "unknown" : "rejected", reason: reasonOf(reply) };
    const acted = await scope.call("act", { command, snapshot, approval: key });
    if (acted.outcome === "ran") return acted;
  }
}
