import { ChangeTooLarge, type LargestChange } from "../../../git/change-size.ts";
import { digest } from "../../../git/digest.ts";
import type { SessionEnded } from "../../../journal/events.ts";
import { changedPages } from "../../../notes/merge.ts";
import { notesStoreOf } from "../../../notes/store.ts";
import type { RunContext } from "../../../workspace/run-context.ts";
import type { SessionFiles } from "../../../workspace/step.ts";
import type { SharedStore } from "./shared-store.ts";

/** The message of a saved session's commit. `desk` is the session's copy of the notes, which held `version`. */
interface SavedSessionInfo {
  ended?: SessionEnded;
  desk?: { id: string; base?: string; version: string };
}

/**
 * Where one step keeps a session's work between tries, which may be on different machines. A session's end goes here
 * before Temporal hears of it, so it is not repeated even if Temporal was down at the time.
 */
export class SavedSession {
  readonly #sharedStore: SharedStore;
  readonly #runContext: RunContext;
  readonly #remote: string;
  /** What the store has, and what this machine last put there or laid out. */
  readonly #found: string;
  readonly #seen: string;
  #left?: SavedSessionInfo & { commit: string };

  constructor(sharedStore: SharedStore, runContext: RunContext, key: string) {
    this.#sharedStore = sharedStore;
    this.#runContext = runContext;
    this.#remote = `${sharedStore.prefix}/shelves/${digest(key)}`;
    this.#found = `refs/shelves/${digest(key)}/found`;
    this.#seen = `refs/shelves/${digest(key)}/seen`;
  }

  /** `isInUse` says that the session is still running. */
  async put(
    work: SessionFiles | undefined,
    most: LargestChange,
    { ended, isInUse }: { ended?: SessionEnded; isInUse?: boolean },
  ): Promise<void> {
    const [{ git }, tree] = [this.#runContext.store, work?.tree];
    // A change that is too large would be rolled back anyway.
    const files = await (tree?.preview(most, { isInUse }) ?? git.text(["mktree"])).catch((error: unknown) => {
      if (error instanceof ChangeTooLarge && !isInUse) return `${tree?.state.commit}^{tree}`;
      throw error;
    });
    const label: SavedSessionInfo = { ended, desk: work && (await this.#putNotes(work)) };
    const commit = await git.commit(files, tree?.state.commit ? [tree.state.commit] : [], JSON.stringify(label));
    await git.bytes(["update-ref", this.#seen, commit]);
    await this.#sharedStore.snapshots.push([`+${commit}:${this.#remote}`]);
  }

  /** Fetches what an earlier try left, and returns the end of its session if it had one. */
  async look(): Promise<SessionEnded | undefined> {
    const { git } = this.#runContext.store;
    // As a pattern, it is no error if there is nothing.
    await this.#sharedStore.snapshots.fetch([`+${this.#remote}*:${this.#found}*`]);
    const commit = await git.maybe(["rev-parse", "--verify", "--quiet", this.#found]);
    if (commit) this.#left = { ...JSON.parse(await git.text(["log", "-1", "--format=%B", commit])), commit };
    return this.#left?.ended;
  }

  async layOut({ tree, notesCopy }: SessionFiles): Promise<boolean> {
    const [{ store }, notesStore, left] = [this.#runContext, notesStoreOf(this.#runContext), this.#left];
    if (!left) return false;
    // If this machine has seen it, the tree holds that work and perhaps more. So does the copy of the notes,
    // unless it is new: a try clears its copy after merging it, and the workflow may never have heard of that merge.
    const seen = left.commit === (await store.git.maybe(["rev-parse", "--verify", "--quiet", this.#seen]));
    if (left.desk && !(seen && notesCopy.id === left.desk.id)) {
      await this.#sharedStore.fetch(["shared"]);
      notesCopy.become(left.desk, notesStore.read(left.desk.version));
    }
    if (seen) return false;
    await tree.layOut(left.commit);
    await store.git.bytes(["update-ref", this.#seen, left.commit]);
    return true;
  }

  async #putNotes({ notesCopy }: SessionFiles): Promise<SavedSessionInfo["desk"]> {
    const [notesStore, gathered] = [notesStoreOf(this.#runContext), notesCopy.gather()];
    // A page that could not be read would look as if it had been deleted.
    if (!gathered || gathered.leftOut.length > 0) return undefined;
    if (changedPages(notesStore.read(notesCopy.base), gathered.pages).length === 0) return undefined;
    const version = notesStore.write(gathered.pages);
    await this.#sharedStore.push({}, { notes: true });
    return { id: notesCopy.id, base: notesCopy.base, version };
  }
}
