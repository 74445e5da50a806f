import { openRequests, refuseAgents, reply } from "../runs/replies.ts";
import { send as sendPosted } from "../runs/steer.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Reply } from "../sdk/protocol.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import { findRunAmong } from "./find-run.ts";
import { print } from "./terminal.ts";

interface Options {
  run?: string;
  reason?: string;
}

export const approve = (words: string[], options: Options): Promise<number> => send("approved", words, options);
export const reject = (words: string[], options: Options): Promise<number> => send("rejected", words, options);
export const answer = (words: string[], options: Options): Promise<number> => send("answered", words, options);

async function send(outcome: Reply["outcome"], words: string[], options: Options): Promise<number> {
  refuseAgents(process.env);
  // Only the first word can name a run, so that an answer or a reason may mention one.
  const leading = outcome === "approved" ? words.length : 1;
  const [run, others] = await findRunAmong(words.slice(0, leading), options.run);
  const rest = [...others, ...words.slice(leading)];
  const named = /^[aq]\d+$/.test(rest[0] ?? "") ? rest.shift() : undefined;
  if (outcome === "approved" && rest.length > 0)
    throw new UsageError(`"${rest[0]}" is not a request's id, such as a1. See: pawl status`);
  const requests = openRequests(run);
  const open = requests.map(({ id }) => id);
  if (!named && open.length > 1)
    throw new UsageError(`${open.length} requests are open, so name one: ${open.join(", ")}. See: pawl status`);
  const id = named ?? open[0];
  if (!id) throw new UsageError(`${run.name} has no open request.`);

  reply(run, id, { outcome, text: options.reason ?? rest.join(" ") });
  await sendPosted(run);
  // That approval is the last thing that a run waits for, so nothing is left to spend.
  if (outcome === "approved" && !run.live && requests.length === 1 && requests[0]?.behaviour) {
    print(`${id} is approved.`);
    run.close();
    const code = await (await import("./resume.ts")).resume(run.name, { plain: true, wait: false });
    return code === EXIT_CODES.needs_human ? 0 : code;
  }
  print(`${id} is ${outcome}. ${run.live ? `${run.name} goes on.` : `Go on with: pawl resume ${run.name}`}`);
  return 0;
}
