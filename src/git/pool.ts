import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { remove } from "./files.ts";
import type { Tree } from "./tree.ts";

/** Trees of one kind, reused because moving a checkout costs far less than making one. */
export class Pool {
  readonly #dir: string;
  readonly #open: (dir: string) => Tree;
  readonly #trees: Tree[];
  readonly #busy = new Set<Tree>();

  constructor(dir: string, open: (dir: string) => Tree) {
    mkdirSync(dir, { recursive: true });
    this.#dir = dir;
    this.#open = open;
    this.#trees = readdirSync(dir).map((name) => open(join(dir, name)));
  }

  /** Lends the free tree with the highest `rank`, or a new one. A tree that is ranked below zero is never lent. */
  async use<Result>(rank: (tree: Tree) => number, task: (tree: Tree) => Promise<Result>): Promise<Result> {
    const free = this.#trees.filter((tree) => !this.#busy.has(tree) && rank(tree) >= 0);
    const tree = free.sort((a, b) => rank(b) - rank(a))[0] ?? this.#grow();
    this.#busy.add(tree);
    try {
      return await task(tree);
    } finally {
      await tidy(tree).finally(() => this.#busy.delete(tree));
    }
  }

  #grow(): Tree {
    const tree = this.#open(join(this.#dir, `${this.#trees.length + 1}`));
    this.#trees.push(tree);
    return tree;
  }
}

async function tidy(tree: Tree): Promise<void> {
  // An overlay leaves a folder that even its owner may not read, which would stop `cp` and `rm`.
  if (tree.state.layers) remove(tree.overlayScratch);
  await tree.emptyIfOverfilled();
}
