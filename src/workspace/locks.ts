/** Lets many steps run together, or one alone. They enter in order, so that one which needs to be alone gets its turn. */
export class Gate {
  readonly #queue: { alone: boolean; enter: () => void }[] = [];
  #inside = 0;
  #alone = false;

  async pass<Result>(alone: boolean, task: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((enter) => {
      this.#queue.push({ alone, enter });
      this.#admit();
    });
    try {
      return await task();
    } finally {
      this.#inside--;
      this.#admit();
    }
  }

  get idle(): boolean {
    return this.#inside === 0;
  }

  #admit(): void {
    for (let next = this.#queue[0]; next && (this.idle || !(next.alone || this.#alone)); next = this.#queue[0]) {
      this.#queue.shift();
      this.#inside++;
      this.#alone = next.alone;
      next.enter();
    }
  }
}

/** One task at a time for each name. */
export class Turns {
  readonly #gates = new Map<string, Gate>();

  async take<Result>(name: string, task: () => Promise<Result>): Promise<Result> {
    const gate = this.#gates.get(name) ?? new Gate();
    this.#gates.set(name, gate);
    try {
      return await gate.pass(true, task);
    } finally {
      if (gate.idle) this.#gates.delete(name);
    }
  }
}
