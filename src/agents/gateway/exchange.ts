import type { IncomingMessage, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import type { Secrets } from "../../sandbox/secrets.ts";
import { formatDuration } from "../../sdk/duration.ts";
import { endingFor, type Failure, failureIn, fault } from "../faults.ts";
import { parseJson } from "../json.ts";
import type { Key } from "../providers.ts";
import type { Report } from "../report.ts";
import type { Tally } from "../tally.ts";
import { after } from "../watchdogs.ts";
import { decoded, endToEnd, type Outgoing, type Upstream } from "./upstream.ts";
import { UsageCounter } from "./usage-counter.ts";
import type { Wire } from "./wires.ts";

const ERROR_LIMIT = 1024 * 1024;

/** What all of a session's exchanges with one provider share. */
export interface ProviderConnection {
  key: Key;
  upstream: Upstream;
  tally: Tally;
  secrets: Secrets;
  silence: number;
  report(report: Report): void;
  /** When a model last began a reply. */
  answeredAt: number;
}

export interface Call extends Outgoing {
  id: string;
  /** Absent where the endpoint is free, and so says nothing about the model's health either. */
  wire: Wire | undefined;
  model: string;
}

/** Forwards one request. The reply is read to its end even when the session has hung up, to learn its cost. */
export async function exchange(
  line: ProviderConnection,
  call: Call,
  response: ServerResponse,
  cancel: AbortController,
): Promise<void> {
  const askedAt = Date.now();
  const host = call.url.host;
  const silence = after(line.silence, () => {
    // The CLI may have given this request up and got its answer from a later one.
    if (call.wire && line.answeredAt <= askedAt) {
      const message = `${host} sent nothing for ${formatDuration(line.silence)}`;
      line.report({ type: "end", ending: fault({ kind: "outage", message }) });
    }
    cancel.abort();
  });
  line.report({ type: "busy", id: call.id });
  try {
    const reply = await line.upstream.send(call, cancel.signal);
    silence.refresh();
    if ((reply.statusCode ?? 0) < 300) await relayReply(line, call, reply, response, silence);
    else await relayError(line, call, reply, response);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    const failure = { status: 502, message: line.secrets.hide(`no reply from ${host}: ${message || code}`) };
    if (call.wire && !cancel.signal.aborted) classify(line, failure);
    if (response.headersSent) response.destroy();
    else refuse(response, failure.status, failure.message);
  } finally {
    clearTimeout(silence);
    cancel.abort();
    line.report({ type: "idle", id: call.id });
  }
}

async function relayReply(
  line: ProviderConnection,
  { id, wire, model, body }: Call,
  reply: IncomingMessage,
  response: ServerResponse,
  silence: NodeJS.Timeout,
): Promise<void> {
  const meter =
    wire &&
    new UsageCounter(wire, (tokens, named) => line.tally.count({ type: "call", id, tokens, model: named || model }));
  if (meter) line.answeredAt = Date.now();
  try {
    const chunks = decoded(reply);
    response.writeHead(reply.statusCode ?? 200, headersOf(reply, line.secrets)).flushHeaders();
    for await (const chunk of line.secrets.unmistakable().hideIn(chunks)) {
      silence.refresh();
      // The meter goes first, so that a limit has closed the gateway before the agent can act on this reply.
      meter?.write(chunk);
      response.write(chunk);
    }
  } finally {
    if (meter && !meter.end(body.length)) {
      line.report({ type: "warning", text: "a reply came without its usage, which was estimated from its size" });
    }
  }
  if (meter?.error) classify(line, failureIn(parseJson(line.secrets.hide(JSON.stringify({ error: meter.error })))));
  else if (meter) line.report({ type: "recovered" });
  response.end();
}

async function relayError(
  line: ProviderConnection,
  call: Call,
  reply: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const status = reply.statusCode ?? 502;
  const body = line.secrets.hide(`${await collect(decoded(reply), ERROR_LIMIT)}`);
  if (call.wire) {
    const failure = failureIn(parseJson(body), status, reply.headers);
    classify(line, { ...failure, message: `${call.url.host} answered ${status}: ${failure.message || body}` });
  }
  // A redirect is not passed on: the session would follow it around the meter.
  if (status < 400) refuse(response, 502, `${call.url.host} redirects; set the base URL to where it points`);
  else response.writeHead(status, headersOf(reply, line.secrets)).end(body);
}

function classify({ key, report }: ProviderConnection, failure: Failure): void {
  const ending = endingFor(failure, `Check ${key.source}: ${new URL(key.base).host} refused that key.`);
  // A 404 may be for a side call to a model that this server lacks. The CLI recovers from that.
  const hopeless = ending.how !== "fault" || (ending.fault.kind === "blocked" && failure.status !== 404);
  report({ type: hopeless ? "end" : "setback", ending });
}

function headersOf(reply: IncomingMessage, secrets: Secrets): Record<string, string> {
  const headers = Object.entries(endToEnd(reply.headers));
  return Object.fromEntries(headers.map(([name, value]) => [name, secrets.hide(`${value}`)]));
}

export async function collect(stream: Readable, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > limit) throw new Error(`the body is larger than ${limit} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** In a shape that every provider's client shows to its user. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  const error = { type: "gateway_error", code: status, message: `pawl's gateway: ${message}` };
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
}
