import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { withoutKeys } from "../../agents/installed.ts";
import { secretsOf } from "../../engine/run-secrets.ts";
import type { StoredRun } from "../../engine/stored-run.ts";
import { digest } from "../../git/digest.ts";
import type { Entry } from "../../journal/events.ts";
import { runOnHost } from "../../sandbox/host.ts";
import { isWebhook, recipientsOf } from "../../sdk/recipients.ts";
import type { Recipient } from "../../sdk/settings.ts";
import { oneLine } from "../../sdk/words.ts";
import { stateOf } from "../view/follow.ts";
import type { Sent } from "./notice.ts";
import { type Notice, type NoticeEvent, needsNotice, noticeOf } from "./notice.ts";

const TIMEOUT = 10_000;
/** Before each try. */
const PAUSES = [0, 1000, 4000];

/** Tells a run's recipients of each stop and request. It only watches the journal, so it cannot fail the run. */
export class Notifier {
  readonly #run: StoredRun;
  readonly #env: NodeJS.ProcessEnv;
  readonly #warn: (text: string) => void;
  /** A line for each notice that reached a recipient, so that a resume does not send it again. */
  readonly #receipts: string;
  /** Each recipient gets its notices in order, and holds up no other. */
  readonly #queues = new Map<string, Promise<void>>();

  constructor(run: StoredRun, env: NodeJS.ProcessEnv, warn: (text: string) => void) {
    this.#run = run;
    this.#env = env;
    this.#warn = warn;
    this.#receipts = join(run.places.run, "notified");
  }

  readonly onEntry = (entry: Entry): void => {
    try {
      if (needsNotice(entry)) this.#tell(entry);
      // A crash may have come between a request and its notice.
      if (entry.type === "resumed")
        for (const open of this.#run.ledger().requests.open) this.#tell(open as NoticeEvent);
    } catch (error) {
      this.#warn(`notify: ${(error as Error).message}`);
    }
  };

  /** Resolves once every notice is sent or given up. */
  async settled(): Promise<void> {
    await Promise.all(this.#queues.values());
  }

  #tell(event: NoticeEvent): void {
    const recipients = recipientsOf(this.#run.ledger().settings);
    if (recipients.length === 0) return;
    const secrets = secretsOf(this.#run, this.#env);
    const hiding = (_: string, value: unknown): unknown => (typeof value === "string" ? secrets.hide(value) : value);
    const notice = JSON.parse(JSON.stringify(noticeOf(event, stateOf(this.#run)), hiding)) as Notice;
    for (const recipient of recipients) {
      const name = digest(recipient);
      const sending = Promise.resolve(this.#queues.get(name))
        .then(() => this.#sendOnce(recipient, notice, `${notice.id} ${name}\n`))
        .catch((error: Error) => this.#warn(`notify: ${error.message}`));
      this.#queues.set(name, sending);
    }
  }

  async #sendOnce(recipient: Recipient, notice: Notice, receipt: string): Promise<void> {
    if (existsSync(this.#receipts) && readFileSync(this.#receipts, "utf8").includes(receipt)) return;
    let why = "";
    for (const pause of PAUSES) {
      await setTimeout(pause);
      const sent = await (recipient.command ? this.#execute(recipient.command, notice) : this.#post(recipient, notice));
      if (sent.outcome === "sent") return appendFileSync(this.#receipts, receipt);
      why = sent.why;
      if (!sent.retry) break;
    }
    this.#warn(`notify: ${why}, so nobody was told of this ${notice.event}`);
  }

  async #post({ url, urlFrom = "", format }: Recipient, notice: Notice): Promise<Sent> {
    const given = url ?? this.#env[urlFrom] ?? "";
    const address = isWebhook(given) && URL.parse(given);
    if (!address) return { outcome: "failed", why: `${urlFrom} does not hold an http or https URL`, retry: false };
    const { formatOf, post } = await import("./webhook.ts");
    return post(address, format ?? formatOf(address), notice, this.#env, TIMEOUT);
  }

  /** It is the user's own command, so it runs in their own files. The words reach it as data, never as shell. */
  async #execute(command: string, notice: Notice): Promise<Sent> {
    const { root, dir } = this.#run.started.origin;
    const { run, event, title, text, status } = notice;
    const told = { PAWL_RUN: run, PAWL_EVENT: event, PAWL_STOP: status.stop ?? "", PAWL_TITLE: title, PAWL_TEXT: text };
    const { code, stderr } = await runOnHost("sh", ["-c", command], {
      cwd: join(root, dir),
      env: { ...withoutKeys(this.#env), ...told },
      input: `${JSON.stringify(notice)}\n`,
      timeout: TIMEOUT,
      alone: true,
    });
    if (code === 0) return { outcome: "sent" };
    const why = `${oneLine(command, 60)} exited ${code}${stderr.trim() && ` (${oneLine(stderr, 200)})`}`;
    return { outcome: "failed", why, retry: code !== 126 && code !== 127 };
  }
}
