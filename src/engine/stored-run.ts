import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Entry, Started } from "../effects/events.ts";
import type { Ledger } from "../effects/ledger.ts";
import type { Places } from "../effects/site.ts";
import { Secrets } from "../sandbox/secrets.ts";
import type { Snapshot } from "../workflow/nouns.ts";
import { Delivery } from "../workspace/delivery.ts";
import { knownSecrets } from "../workspace/known-secrets.ts";
import { Repository } from "../workspace/repository.ts";
import { Store } from "../workspace/store.ts";
import type { Home } from "./home.ts";
import { Journal } from "./local/journal.ts";
import { isDriven } from "./local/lock.ts";
import { readLedger } from "./local/recorder.ts";
import type { Link } from "./temporal/client/link.ts";
import { UsageError } from "./usage-error.ts";

/** A run as it lies in `$PAWL_HOME`, whether or not anything is driving it. */
export class StoredRun {
  readonly name: string;
  readonly journal: Journal;
  readonly started: Entry<Started>;
  readonly places: Places;
  /** What went wrong in the latest `sync`. */
  trouble?: string;
  readonly #env: NodeJS.ProcessEnv;
  #link?: Promise<Link>;

  constructor(home: Home, name: string) {
    if (!home.has(name)) throw new UsageError(`there is no run named "${name}". See: pawl list`);
    this.name = name;
    this.#env = home.env;
    this.journal = Journal.open(home.runDir(name));
    this.started = this.journal.started;
    this.places = home.places(name, this.started.origin.commonDir);
  }

  get live(): boolean {
    return this.away || isDriven(this.places.run);
  }

  /** Whether Temporal was driving it, when any process last looked. */
  get away(): boolean {
    return this.started.engine !== undefined && existsSync(this.awayMark);
  }

  get awayMark(): string {
    return join(this.places.run, "away");
  }

  /**
   * Called before reading and after posting. A run that is driven on this machine is always up to date.
   * It never throws: what can be read is then as it last was, and `trouble` says why.
   */
  async sync(): Promise<void> {
    if (this.started.engine) this.trouble = await (await this.link()).sync();
  }

  /** For a run on Temporal. */
  link(): Promise<Link> {
    this.#link ??= import("./temporal/client/link.ts").then(({ Link }) => new Link(this, this.#env));
    return this.#link;
  }

  ledger(): Ledger {
    return readLedger(this.journal);
  }

  file(name: string): string {
    return join(this.places.run, "files", name);
  }

  store(env: NodeJS.ProcessEnv): Store {
    return new Store(join(this.places.run, "store.git"), this.started.origin.identity, env);
  }

  /** The best snapshot as a commit in the user's repository. It is sent again, in case its branch was deleted. */
  result(env: NodeJS.ProcessEnv, { commit }: Snapshot = this.ledger().standing.snapshot): Promise<string> {
    return this.delivery(env).send(commit);
  }

  delivery(env: NodeJS.ProcessEnv): Delivery {
    const { root, commonDir, converts } = this.started.origin;
    return new Delivery(this.store(env), new Repository(root, commonDir, env), converts);
  }

  /** What must not be in anything that is shown to others. */
  secrets(env: NodeJS.ProcessEnv): Secrets {
    const { settings } = this.ledger();
    return new Secrets().add(...knownSecrets({ dir: this.places.run, origin: this.started.origin, settings, env }));
  }

  close(): void {
    this.journal.close();
    void this.#link?.then((link) => link.close());
  }
}
