import { readFileSync } from "node:fs";
import { join } from "node:path";
import { remove, writeWhole } from "../../../git/files.ts";
import { whileLocked } from "../../../git/lock.ts";
import { oneLine } from "../../../sdk/words.ts";
import { startAfresh } from "../../driver/driver.ts";
import { isDriven } from "../../local/lock.ts";
import type { RunFolder } from "../../run-folder.ts";
import type { TemporalPlace } from "../place.ts";
import { MESSAGES_SIGNAL } from "../protocol.ts";
import { Replica } from "../replica.ts";
import { SharedStore } from "../store/shared-store.ts";
import { Closed, TemporalClient, Unreachable } from "../temporal-client.ts";
import { LocalDelivery } from "./local-delivery.ts";

/** Where on Temporal a run is, as saved in the run's folder. */
export interface RunLocation extends TemporalPlace {
  id: string;
}

/** Failures of the workflow's own code, which Temporal would try again for ever. */
const PERMANENT_FAILURE = /Unhandled Promise rejection|TMPRL1101/;

export function writeRunLocation(dir: string, location: RunLocation): void {
  writeWhole(join(dir, "temporal.json"), `${JSON.stringify(location, null, 2)}\n`);
}

/** Keeps a stored run up to date with its workflow, on the machine that started it. Any number of processes may. */
export class Link {
  /** Set by the process that started the workflow, while it holds the run's lock. */
  following = false;
  /** The last message that Temporal has taken. */
  sent = 0;
  readonly #run: RunFolder;
  readonly #env: NodeJS.ProcessEnv;
  readonly #localDelivery: LocalDelivery;
  #replica?: Promise<Replica>;

  constructor(run: RunFolder, env: NodeJS.ProcessEnv) {
    this.#run = run;
    this.#env = env;
    this.#localDelivery = new LocalDelivery(run, env);
  }

  get replica(): Promise<Replica> {
    this.#replica ??= this.#connect();
    return this.#replica;
  }

  /** Refuses unless Temporal answers. Says whether it knows of a worker. */
  async reach(): Promise<boolean> {
    return (await this.replica).client.reach();
  }

  /** Sends the inbox and fetches what is new. Returns what is wrong, if the run may not be up to date. */
  async sync(): Promise<string | undefined> {
    let trouble: string | undefined;
    try {
      if (this.#run.away) await this.#exchange(await this.replica);
    } catch (error) {
      trouble = (error as Error).message;
    }
    const behind = await this.#guard(() => this.#localDelivery.moveBranch(this.#run.ledger())).catch(String);
    return trouble ?? behind;
  }

  close(): void {
    this.#replica?.then(({ client }) => client.close()).catch(() => {});
  }

  async #connect(): Promise<Replica> {
    const { places, journal } = this.#run;
    const dir = places.run;
    const { id, ...temporalPlace } = JSON.parse(readFileSync(join(dir, "temporal.json"), "utf8")) as RunLocation;
    return new Replica({
      id,
      dir,
      journal,
      sharedStore: new SharedStore(id, dir, temporalPlace.store, this.#env),
      client: await TemporalClient.to(temporalPlace, dir, this.#env),
      sections: ["snapshots", "shared", "files"],
      adopt: (entries, before) => this.#localDelivery.adopt(entries, before),
      guard: (task) => this.#guard(task),
    });
  }

  async #exchange(replica: Replica): Promise<void> {
    const { client, id, journal } = replica;
    try {
      const unread = journal.unread();
      const last = unread.at(-1)?.id ?? 0;
      if (last > this.sent) await client.signal(id, MESSAGES_SIGNAL, unread);
      this.sent = Math.max(this.sent, last);
      await replica.sync();
    } catch (error) {
      if (error instanceof Closed) return this.#conclude(replica);
      if (!(error instanceof Unreachable)) throw error;
      const status = await client.status(id);
      if (status.is === "running") throw error;
      if (status.is === "stuck" && !PERMANENT_FAILURE.test(status.why))
        throw new Error(`its workflow is stuck: ${oneLine(status.why, 300)}`);
      if (status.is === "stuck") await client.terminate(id, oneLine(status.why, 300));
      await this.#conclude(replica);
    }
  }

  /** The workflow is over. One that did not end by itself left no stop, and gets one here. */
  async #conclude(replica: Replica): Promise<void> {
    const [run, { client, id, journal }] = [this.#run, replica];
    await replica.pull();
    // Whoever holds the lock may be about to start a workflow, and will see to the end of it.
    if (!this.following && isDriven(run.places.run)) return;
    if (!run.lastStop()) {
      const status = await client.status(id);
      // A query can meet an execution just as it makes way for the next.
      if (status.is === "running" || status.is === "stuck") return;
      const why = status.is === "closed" ? status.why : "Temporal no longer has its workflow";
      const isPermanent = PERMANENT_FAILURE.test(why);
      if (status.is === "closed" && !status.hung && !why.includes("TMPRL1101"))
        await replica.salvage().catch((error) => (isPermanent ? undefined : Promise.reject(error)));
      await this.#guard(async () => {
        if (run.lastStop()) return;
        const next = isPermanent ? startAfresh(run.started) : `pawl resume ${run.name}`;
        const stop = { type: "stopped", stop: "error", detail: oneLine(why, 600), at: "workflow", next } as const;
        // The run's clock stops at the last that was heard of it.
        journal.copy([{ ...stop, seq: journal.length + 1, time: run.ledger().clock.at }]);
      });
    }
    remove(run.awayMark);
  }

  #guard<Result>(task: () => Promise<Result>): Promise<Result> {
    return whileLocked(join(this.#run.places.run, "sync", "driver.lock"), task);
  }
}
