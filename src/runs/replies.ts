import type { StoredRun } from "../engine/stored-run.ts";
import type { EventOf } from "../journal/events.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Reply } from "../sdk/protocol.ts";

const LONGEST = 64 * 1024;
const OUTCOMES = ["approved", "rejected", "answered"];

/** The requests that have no reply, in the journal or on its way there. */
export function openRequests(run: StoredRun, ledger = run.ledger()): EventOf<"request">[] {
  const replied = run.journal.unread().flatMap(({ message }) => (message.type === "reply" ? [message.id] : []));
  return ledger.requests.open.filter(({ id }) => !replied.includes(id));
}

/** Inside a sandbox the journal is out of reach. This stops an agent that runs without one from replying by habit. */
export function refuseAgents(env: NodeJS.ProcessEnv, act = "reply to a request"): void {
  if (env.PAWL_ROLE) throw new UsageError(`only a person can ${act}, and this is an agent's session.`);
}

/** Posts a person's reply. A request takes one, whoever sends it and whether or not the run is live. */
export function reply(run: StoredRun, id: string, { outcome, text }: Reply): void {
  const request = openRequests(run).find((open) => open.id === id);
  const closed = new UsageError(
    `${run.name} has no open request ${id}: it may already have a reply. See: pawl status ${run.name}`,
  );
  if (!request) throw closed;
  if (!OUTCOMES.includes(outcome)) throw new UsageError(`a reply is one of ${OUTCOMES.join(", ")}, not "${outcome}".`);
  if (request.expires !== undefined && Date.now() > request.expires)
    throw new UsageError(`${id} is past its deadline. Go on with: pawl resume ${run.name}`);
  if (request.kind === "question" && outcome === "approved")
    throw new UsageError(`${id} is a question. Reply with: pawl answer ${id} "..."`);
  if (request.kind === "approval" && outcome === "answered")
    throw new UsageError(`${id} is an approval. Reply with: pawl approve ${id}, or pawl reject ${id} "why"`);
  if (outcome === "answered" && !text.trim())
    throw new UsageError(`the answer is empty. Reply with: pawl answer ${id} "..."`);
  if (text.length > LONGEST) throw new UsageError("a reply may be at most 64 KB. Put the rest in a file, and name it.");
  if (!run.journal.post({ type: "reply", id, outcome, text })) throw closed;
}
