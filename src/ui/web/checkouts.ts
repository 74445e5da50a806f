/** Where each run would be merged, and whether it has been. The answer is kept until its checkout or its best moves. */
import { existsSync } from "node:fs";
import { Repository } from "../../git/repository.ts";
import { isMerged, type KnownRefs } from "../../runs/disk/merged.ts";
import { leftOutOf } from "../../runs/shipped.ts";
import type { WatchedRun } from "./watched.ts";

export interface MergeState {
  /** The branch that is checked out in the run's project. */
  into?: string;
  merged?: boolean;
  /** The units that a merge of the others left out. */
  mergedWithout?: string[];
}

const answers = new WeakMap<WatchedRun, { asOf: string; answer: MergeState }>();

/** One of these serves one request, so that each project is read once for it. */
export class Checkouts {
  readonly #env: NodeJS.ProcessEnv;
  readonly #heads = new Map<string, Promise<[commit?: string, branch?: string]>>();
  readonly #refs: KnownRefs = new Map();

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  async stateOf(watched: WatchedRun): Promise<MergeState> {
    const { run, live, state } = watched;
    const { root, commonDir, base } = run.started.origin;
    const best = state.ledger.standing.snapshot.commit;
    if (live || best === base.commit || !existsSync(root)) return {};
    const repository = new Repository(root, commonDir, this.#env);
    const reading = this.#heads.get(root) ?? Promise.all([repository.resolve("HEAD"), repository.branch()]);
    this.#heads.set(root, reading);
    const [head, into] = await reading;
    const [asOf, known] = [`${head} ${best}`, answers.get(watched)];
    if (known?.asOf === asOf) return { into, ...known.answer };
    const merged = await isMerged(run, this.#env, this.#refs);
    const mergedWithout = merged || state.units.size === 0 ? undefined : await leftOutOf(run, repository);
    answers.set(watched, { asOf, answer: { merged, mergedWithout } });
    return { into, merged, mergedWithout };
  }
}
