import { digest } from "../../../effects/digest.ts";
import type { SessionEnded } from "../../../effects/events.ts";
import type { Store } from "../../../workspace/store.ts";
import type { Tree } from "../../../workspace/tree.ts";
import type { Depot } from "./depot.ts";

/**
 * Where one step keeps a session's work between tries, which may be on different machines. A session's end goes here
 * before Temporal hears of it, so it is not repeated even if Temporal was down at the time.
 */
export class Shelf {
  readonly #depot: Depot;
  readonly #store: Store;
  readonly #remote: string;
  /** What the store has, and what this machine last put there or laid out. */
  readonly #found: string;
  readonly #seen: string;
  #commit?: string;

  constructor(depot: Depot, store: Store, key: string) {
    this.#depot = depot;
    this.#store = store;
    this.#remote = `${depot.prefix}/shelves/${digest(key)}`;
    this.#found = `refs/shelves/${digest(key)}/found`;
    this.#seen = `refs/shelves/${digest(key)}/seen`;
  }

  async put(tree: Tree | undefined, ended?: SessionEnded): Promise<void> {
    const { git } = this.#store;
    await tree?.stageAll();
    const files = await (tree ? tree.git.text(["write-tree"]) : git.text(["mktree"]));
    const commit = await git.commit(files, tree?.state.commit ? [tree.state.commit] : [], JSON.stringify({ ended }));
    await git.bytes(["update-ref", this.#seen, commit]);
    await this.#depot.snapshots.push([`+${commit}:${this.#remote}`]);
  }

  /** Fetches what an earlier try left, and returns the end of its session if it had one. */
  async look(): Promise<SessionEnded | undefined> {
    const { git } = this.#store;
    // As a pattern, it is no error if there is nothing.
    await this.#depot.snapshots.fetch([`+${this.#remote}*:${this.#found}*`]);
    this.#commit = await git.maybe(["rev-parse", "--verify", "--quiet", this.#found]);
    return this.#commit ? JSON.parse(await git.text(["log", "-1", "--format=%B", this.#commit])).ended : undefined;
  }

  async layOut(tree: Tree): Promise<boolean> {
    const [{ git }, commit] = [this.#store, this.#commit];
    // If this machine has seen it, the tree holds that work and perhaps more.
    if (!commit || commit === (await git.maybe(["rev-parse", "--verify", "--quiet", this.#seen]))) return false;
    await tree.stageAll();
    await tree.git.bytes(["read-tree", "--reset", "-u", commit]);
    await git.bytes(["update-ref", this.#seen, commit]);
    return true;
  }
}
