import {
  type AgentOptions,
  describeReviews,
  type Review,
  type Role,
  type Run,
  type Session,
  type Snapshot,
  sections,
  union,
} from "../sdk/index.ts";

export interface Cycled extends Session {
  reviews: Review[];
}

interface CycleOptions extends Pick<AgentOptions, "lap" | "task" | "context" | "unit"> {
  /** A reviewer gets this in place of `task` and `context`. */
  forReviewers?: string;
}

/** One session of each role in turn, each on the work of the one before. Together they make one commit. */
export async function cycle(run: Run, roles: Role[], snapshot: Snapshot, options: CycleOptions): Promise<Cycled> {
  const { lap, task, context, unit, forReviewers } = options;
  let work: Cycled = { snapshot, changed: [], tampered: [], reply: "", reviews: [] };
  for (const role of roles) {
    // The loop's evidence is about the work before this lap, and would mislead a reviewer of the work after it.
    const told = role.review
      ? { task: forReviewers }
      : { task, context: sections(context, describeReviews(work.reviews)) };
    const { review, ...session } = await run.agent(role, work.snapshot, { lap, unit, ...told });
    const isSecond = work.snapshot.commit !== snapshot.commit && session.snapshot.commit !== work.snapshot.commit;
    work = review
      ? { ...work, question: session.question, reviews: [...work.reviews, review] }
      : {
          ...work,
          ...session,
          snapshot: isSecond ? await run.commit(session.snapshot, { onto: snapshot }) : session.snapshot,
          guarded: work.guarded ?? session.guarded,
          explanation: session.explanation ?? work.explanation,
          changed: union(work.changed, session.changed),
          tampered: union(work.tampered, session.tampered),
          withheld: union(work.withheld ?? [], session.withheld ?? []),
          outside: union(work.outside ?? [], session.outside ?? []),
        };
    // If a limit or a question is about to stop the run, the work so far is judged first.
    if (session.last || session.question) break;
  }
  return work;
}
