import type { Home } from "./home.ts";
import { RunFolder } from "./run-folder.ts";
import type { Link } from "./temporal/client/link.ts";

/** A run's folder that can bring itself up to date, where Temporal drives the run. */
export class StoredRun extends RunFolder {
  /** What went wrong in the latest `sync`. */
  trouble?: string;
  readonly #env: NodeJS.ProcessEnv;
  #link?: Promise<Link>;

  constructor(home: Home, name: string) {
    super(home, name);
    this.#env = home.env;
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

  override close(): void {
    super.close();
    void this.#link?.then((link) => link.close());
  }
}

/** Opens a run and brings it up to date, for as long as `task` takes. */
export async function withRun<Result>(
  home: Home,
  name: string,
  task: (run: StoredRun) => Promise<Result>,
): Promise<Result> {
  const run = new StoredRun(home, name);
  try {
    await run.sync();
    return await task(run);
  } finally {
    run.close();
  }
}
