import type { SessionEnded } from "../../../effects/events.ts";
import type { Site } from "../../../effects/site.ts";
import type { Workplace } from "../../../effects/step.ts";
import { ChangeTooLarge, type LargestChange } from "../../../workspace/change-size.ts";
import { digest } from "../../../workspace/digest.ts";
import { changedPages } from "../../../workspace/wiki/merge.ts";
import type { Depot } from "./depot.ts";

/** The message of a shelf's commit. `version` is the wiki as the desk had it. */
interface Label {
  ended?: SessionEnded;
  desk?: { id: string; base?: string; version: string };
}

/**
 * Where one step keeps a session's work between tries, which may be on different machines. A session's end goes here
 * before Temporal hears of it, so it is not repeated even if Temporal was down at the time.
 */
export class Shelf {
  readonly #depot: Depot;
  readonly #site: Site;
  readonly #remote: string;
  /** What the store has, and what this machine last put there or laid out. */
  readonly #found: string;
  readonly #seen: string;
  #left?: Label & { commit: string };

  constructor(depot: Depot, site: Site, key: string) {
    this.#depot = depot;
    this.#site = site;
    this.#remote = `${depot.prefix}/shelves/${digest(key)}`;
    this.#found = `refs/shelves/${digest(key)}/found`;
    this.#seen = `refs/shelves/${digest(key)}/seen`;
  }

  /** `isInUse` says that the session is still running. */
  async put(
    work: Workplace | undefined,
    most: LargestChange,
    { ended, isInUse }: { ended?: SessionEnded; isInUse?: boolean },
  ): Promise<void> {
    const [{ git }, tree] = [this.#site.store, work?.tree];
    // A change that is too large would be undone anyway.
    const files = await (tree?.preview(most, { isInUse }) ?? git.text(["mktree"])).catch((error: unknown) => {
      if (error instanceof ChangeTooLarge && !isInUse) return `${tree?.state.commit}^{tree}`;
      throw error;
    });
    const label: Label = { ended, desk: work && (await this.#putNotes(work)) };
    const commit = await git.commit(files, tree?.state.commit ? [tree.state.commit] : [], JSON.stringify(label));
    await git.bytes(["update-ref", this.#seen, commit]);
    await this.#depot.snapshots.push([`+${commit}:${this.#remote}`]);
  }

  /** Fetches what an earlier try left, and returns the end of its session if it had one. */
  async look(): Promise<SessionEnded | undefined> {
    const { git } = this.#site.store;
    // As a pattern, it is no error if there is nothing.
    await this.#depot.snapshots.fetch([`+${this.#remote}*:${this.#found}*`]);
    const commit = await git.maybe(["rev-parse", "--verify", "--quiet", this.#found]);
    if (commit) this.#left = { ...JSON.parse(await git.text(["log", "-1", "--format=%B", commit])), commit };
    return this.#left?.ended;
  }

  async layOut({ tree, desk }: Workplace): Promise<boolean> {
    const [{ store, wiki }, left] = [this.#site, this.#left];
    if (!left) return false;
    // If this machine has seen it, the tree holds that work and perhaps more. So does the desk, unless it is a new one:
    // a try clears its desk once it has merged the notes, and the workflow may never have heard of that.
    const seen = left.commit === (await store.git.maybe(["rev-parse", "--verify", "--quiet", this.#seen]));
    if (left.desk && !(seen && desk.id === left.desk.id)) {
      await this.#depot.fetch(["shared"]);
      desk.become(left.desk, wiki.read(left.desk.version));
    }
    if (seen) return false;
    await tree.layOut(left.commit);
    await store.git.bytes(["update-ref", this.#seen, left.commit]);
    return true;
  }

  async #putNotes({ desk }: Workplace): Promise<Label["desk"]> {
    const [{ wiki }, gathered] = [this.#site, desk.gather()];
    // A page that could not be read would look as if it had been deleted.
    if (!gathered || gathered.refused.length > 0) return undefined;
    if (changedPages(wiki.read(desk.base), gathered.pages).length === 0) return undefined;
    const version = wiki.write(gathered.pages);
    await this.#depot.push({}, { notes: true });
    return { id: desk.id, base: desk.base, version };
  }
}
