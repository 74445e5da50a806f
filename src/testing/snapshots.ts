import { digest } from "../effects/digest.ts";
import { Refusal } from "../effects/step.ts";
import type { Snapshot, Work } from "../workflow/nouns.ts";
import type { Merged } from "../workflow/protocol.ts";
import type { Files } from "./script.ts";

interface Commit {
  snapshot: Snapshot;
  files: Files;
  parents: Commit[];
}

/** A store of commits in memory. It merges whole files, so two changes to one file conflict. */
export class Snapshots {
  readonly start: Snapshot;
  readonly #commits = new Map<string, Commit>();

  constructor(files: Files) {
    this.start = this.#commit({ ...files }, []);
  }

  files(snapshot: Snapshot): Files {
    return this.#find(snapshot).files;
  }

  write(from: Snapshot, changes: Record<string, string | null> = {}): Work {
    const parent = this.#find(from);
    const changed = Object.keys(changes).filter((path) => changes[path] !== (parent.files[path] ?? null));
    const snapshot = changed.length > 0 ? this.#commit({ ...parent.files, ...changes }, [parent]) : from;
    return { snapshot, changed, tampered: [] };
  }

  merge(ours: Snapshot, theirs: Snapshot): Merged {
    const [our, their] = [this.#find(ours), this.#find(theirs)];
    const [ourPast, theirPast] = [ancestry(our), ancestry(their)];
    const base = [...this.#commits.values()].findLast((old) => ourPast.has(old) && theirPast.has(old)) as Commit;
    if (base === our || base === their) return { outcome: "merged", snapshot: base === our ? theirs : ours };

    const differs = (one: Commit, other: Commit, path: string): boolean => one.files[path] !== other.files[path];
    const incoming = Object.keys({ ...base.files, ...their.files }).filter((path) => differs(base, their, path));
    const paths = incoming.filter((path) => differs(base, our, path) && differs(our, their, path));
    if (paths.length > 0) return { outcome: "conflict", paths };
    const changes = Object.fromEntries(incoming.map((path) => [path, their.files[path] ?? null]));
    return { outcome: "merged", snapshot: this.#commit({ ...our.files, ...changes }, [our, their]) };
  }

  #commit(contents: Record<string, string | null>, parents: Commit[]): Snapshot {
    const present = Object.entries(contents).filter((entry): entry is [string, string] => entry[1] !== null);
    const files = Object.freeze(Object.fromEntries(present));
    const snapshot = { commit: digest(`commit ${this.#commits.size}`), tree: digest(files) };
    this.#commits.set(snapshot.commit, { snapshot, files, parents });
    return snapshot;
  }

  #find({ commit, tree }: Snapshot): Commit {
    const found = this.#commits.get(commit);
    if (found?.snapshot.tree !== tree) throw new Refusal(`${commit} is not a snapshot of this run`);
    return found;
  }
}

function ancestry(commit: Commit): Set<Commit> {
  const all = new Set([commit]);
  for (const { parents } of all) for (const parent of parents) all.add(parent);
  return all;
}
