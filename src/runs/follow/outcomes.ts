import { secretsOf } from "../../engine/run-secrets.ts";
import type { StoredRun } from "../../engine/stored-run.ts";
import { quoteForForge } from "../../forge/posted-text.ts";
import { sections } from "../../sdk/brief.ts";
import { count, inert, listed, oneLine } from "../../sdk/words.ts";
import { repliesTo } from "./comments.ts";
import type { Next } from "./looking.ts";
import type { Cause, FollowRecord, FollowState, Revision, Used } from "./state.ts";

export class Outcomes {
  readonly #first: StoredRun;
  readonly #record: FollowRecord;
  readonly #env: NodeJS.ProcessEnv;
  readonly #tell: (text: string) => void;

  constructor(first: StoredRun, record: FollowRecord, env: NodeJS.ProcessEnv, tell: (text: string) => void) {
    this.#first = first;
    this.#record = record;
    this.#env = env;
    this.#tell = tell;
  }

  awaitPerson(revision: Revision, request: string): Next {
    const waiting = `${revision.run} needs a person, and is not pushed until then. See: pawl status ${revision.run}`;
    if (revision.announced === request) return { waiting, forPerson: true };
    const text = `pawl's revision needs a decision from the person who runs it, and is not pushed until then. They can see it with \`pawl status ${revision.run}\`.`;
    this.#record.save({ revision: { ...revision, announced: request }, replies: repliesTo([null], text) });
    return "again";
  }

  pushed(run: StoredRun, { cause }: Revision, commit: string): Next {
    this.#tell(`pushed ${commit.slice(0, 12)}, for ${describeCause(cause)}`);
    const text = `pawl revised the branch for this in ${commit}. Its checks pass there.`;
    return this.#end(usedBy(run), {
      latest: run.name,
      fixed: [...(this.#record.state.fixed ?? []), ...cause.jobs],
      handled: [...this.#record.state.handled, ...cause.comments],
      replies: repliesTo(cause.threads, text),
    });
  }

  answered(run: StoredRun, revision: Revision, answer: string): Next {
    this.#tell(`the agent answered ${describeCause(revision.cause)}, and changed nothing`);
    const opening = `pawl changed nothing for ${subjectOf(revision.cause)}. Its agent answers:`;
    const said = secretsOf(run, this.#env).hide(answer);
    return this.#endUnpushed(revision, sections(opening, quoteForForge(said)), run);
  }

  giveUp(revision: Revision, why: string, run?: StoredRun): Next {
    const reason = oneLine(inert(secretsOf(run ?? this.#first, this.#env).hide(why)), 1500);
    this.#tell(`gave up on ${describeCause(revision.cause)}: ${reason}`);
    const opening = `pawl pushed nothing for ${subjectOf(revision.cause)}, and leaves it to a person.`;
    return this.#endUnpushed(revision, sections(opening, quoteForForge(reason)), run);
  }

  /** Posts `text` on the pull request, and does not try the same thing again. */
  #endUnpushed({ cause, head }: Revision, text: string, run?: StoredRun): Next {
    const { handled, ci, unresolved } = this.#record.state;
    return this.#end(run ? usedBy(run) : {}, {
      handled: [...handled, ...cause.comments],
      ci: ci && { ...ci, tried: [...ci.tried, ...cause.jobs] },
      unresolved: cause.isConflict ? head : unresolved,
      replies: repliesTo(cause.threads.length > 0 ? cause.threads : [null], text),
    });
  }

  /** Whatever it was to answer is looked at again. */
  drop(run: StoredRun, why: string): Next {
    this.#tell(`${run.name} is not pushed, since ${why}`);
    return this.#end(usedBy(run), {});
  }

  #end(used: FollowState["used"], changes: Partial<FollowState>): Next {
    this.#record.save({ ...changes, used: { ...this.#record.state.used, ...used }, revision: undefined });
    return "again";
  }
}

export function usedBy(run: StoredRun): Record<string, Used> {
  const { laps, spent, accounts } = run.ledger();
  return { [run.name]: { laps, spent, accounts } };
}

/** For a reply, where a job's name could be read as Markdown. */
function subjectOf({ jobs, isConflict }: Cause): string {
  return isConflict ? "the conflict with the base" : jobs.length > 0 ? "the failure of CI" : "this";
}

export function describeCause({ comments, jobs, isConflict }: Cause): string {
  if (isConflict) return "the conflict with the base";
  return jobs.length > 0 ? `the failure of ${oneLine(listed(jobs), 200)}` : count(comments.length, "comment");
}
