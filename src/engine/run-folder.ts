import { existsSync } from "node:fs";
import { join } from "node:path";
import { Repository } from "../git/repository.ts";
import { Store } from "../git/store.ts";
import { Transfer } from "../git/transfer.ts";
import type { Entry, Ledger, Started, Stop } from "../journal/events.ts";
import { Journal } from "../journal/journal.ts";
import { readLedger } from "../journal/recorder.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Places } from "../workspace/run-context.ts";
import type { Home } from "./home.ts";
import { isDriven } from "./local/lock.ts";

/** A run as it lies in `$PAWL_HOME`, whether or not anything is driving it. */
export class RunFolder {
  readonly name: string;
  readonly journal: Journal;
  readonly started: Entry<Started>;
  readonly places: Places;

  constructor(home: Home, name: string) {
    if (!home.has(name)) throw new UsageError(`there is no run named "${name}". See: pawl list`);
    this.name = name;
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

  delivery(env: NodeJS.ProcessEnv): Transfer {
    const { root, commonDir, converts } = this.started.origin;
    return new Transfer(this.store(env), new Repository(root, commonDir, env), converts);
  }

  /** How it last stopped. It is absent while the run is driven, and after a crash. */
  lastStop(): Stop | undefined {
    const [latest] = this.journal.select({ types: ["stopped", "resumed"], newestFirst: true });
    return latest?.type === "stopped" ? latest : undefined;
  }

  close(): void {
    this.journal.close();
  }
}
