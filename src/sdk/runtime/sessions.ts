import * as z from "zod/mini";
import { describeReviews, describeVerdicts, section, sections } from "../brief.ts";
import { union } from "../lists.ts";
import type { Review, Role, Session, Snapshot } from "../nouns.ts";
import { type Parsed, parseReply, replyInstructions, type StandardSchema } from "../reply.ts";
import type { AgentOptions } from "../run.ts";
import { excerpt, oneLine } from "../words.ts";
import { never } from "./channel.ts";
import { askOpenQuestions, openQuestions } from "./people.ts";
import type { Scope } from "./scope.ts";

const REVIEW = { error: 'expected {"approved": true or false, "findings": ["..."]}' };
const reviewSchema = z.object(
  {
    approved: z.boolean(REVIEW).check(z.describe("false only if a finding must be fixed before this work is accepted")),
    findings: z.prefault(z.array(z.string(REVIEW), REVIEW), []),
  },
  REVIEW,
);

export type SessionOptions = AgentOptions & { output?: StandardSchema };

const MOST_FINDINGS = 20;

/** `run.agent`: a plain session, a review, or a session with typed output. */
export async function runRole(
  scope: Scope,
  role: Role,
  snapshot: Snapshot,
  options: SessionOptions,
): Promise<Session & { review?: Review; output?: unknown }> {
  if (options.output) {
    for (let from = snapshot; ; ) {
      const { session, parsed } = await askTwice(scope, role, from, options, options.output);
      if ("value" in parsed) return { ...session, output: parsed.value };
      if (options.optional) return session;
      const detail = `${role.name} gave an invalid reply twice: ${parsed.problem}`;
      await scope.stop({ reason: "blocked", detail, at: `session/${role.name}` });
      from = session.snapshot;
    }
  }
  if (!role?.review) return once(scope, role, snapshot, options);
  const { session, parsed } = await askTwice(
    scope,
    role,
    snapshot,
    options,
    z.toJSONSchema(reviewSchema, { io: "input" }),
  );
  const review = { kind: "review", role: role.name, commit: snapshot.commit } as const;
  if ("problem" in parsed) {
    return { ...session, review: { ...review, status: "error", findings: [`no valid review: ${parsed.problem}`] } };
  }
  const findings = parsed.value.findings.slice(0, MOST_FINDINGS).map((finding) => oneLine(finding, 1000));
  return { ...session, review: { ...review, status: parsed.value.approved ? "approved" : "objected", findings } };
}

async function askTwice<Output>(
  scope: Scope,
  role: Role,
  snapshot: Snapshot,
  options: AgentOptions,
  schema: StandardSchema<Output>,
): Promise<{ session: Session; parsed: Parsed<Output> }> {
  const form = section("Your reply", replyInstructions(schema));
  const first = await once(scope, role, snapshot, options, form);
  const parsed = await parseReply(first.reply, schema);
  if ("value" in parsed || (role.review && first.last)) return { session: first, parsed };
  const complaint = `The last session's reply was invalid: ${parsed.problem}. It ended:\n\n${excerpt(first.reply, 2000)}`;
  const second = await once(scope, role, first.snapshot, options, sections(form, complaint));
  const session = {
    ...second,
    changed: union(first.changed, second.changed),
    tampered: union(first.tampered, second.tampered),
    guarded: first.guarded ?? second.guarded,
  };
  return { session, parsed: await parseReply(second.reply, schema) };
}

async function once(
  scope: Scope,
  role: Role,
  snapshot: Snapshot,
  options: SessionOptions,
  closing?: string,
): Promise<Session> {
  // No await unless there is a question, so that an error's stack still holds the workflow's line.
  if (!role?.review && openQuestions(scope).length > 0) await askOpenQuestions(scope);
  const { feedback = [], task, lap, unit, optional } = options;
  const answers = scope.channel.memory.answers.map(
    ({ question, answer }) =>
      `An earlier session asked: ${excerpt(question, 600)}\nThe answer: ${excerpt(answer, 4000)}`,
  );
  const context = sections(
    section("Answers from a person", sections(...answers)),
    describeVerdicts(feedback.filter((item) => item.kind === "verdict")),
    describeReviews(feedback.filter((item) => item.kind === "review")),
    options.context,
    closing,
  );
  const session = await scope.call(
    "session",
    { role, snapshot, task, context, lap, unit, optional, allowances: scope.allowances },
    role?.name,
  );
  if ("spent" in session) {
    await scope.stop({ reason: "budget_exceeded", detail: session.detail }, session.spent);
    return never();
  }
  if (session.question && !unit && !optional)
    scope.channel.memory.questions.push({ path: scope.path, text: session.question });
  return session;
}
