import type { Limits } from "../limits.ts";
import type { Beginning, Delivery, EffectName, Input, Output, Port, World } from "../protocol.ts";
import type { Standing } from "../ratchet.ts";

/** All that a workflow's runtime remembers between effects. It is JSON, and crosses into each new epoch. */
interface RuntimeMemory {
  counters: Record<string, number>;
  limits: Limits;
  given: Limits;
  resumes: number;
  /** Each running child's best, by path. */
  standings: Record<string, Standing>;
  /** What agents wrote to BLOCKED.md and no person has yet been asked, with the path that asked. */
  questions: { path: string; text: string }[];
  answers: { question: string; answer: string }[];
}

interface Waiter {
  resolve(output: unknown): void;
  reject(error: Error): void;
  /** Made at the call, so that a refusal points at the workflow's own line. */
  error: Error;
}

export function never(): Promise<never> {
  return new Promise(() => {});
}

/** Connects a workflow to its engine. It gives each effect a key, and resolves it when its result is delivered. */
export class Channel {
  readonly beginning: Beginning;
  memory: RuntimeMemory;
  readonly #port: Port;
  readonly #world: World;
  readonly #waiters = new Map<string, Waiter>();

  constructor(port: Port, world: World, beginning: Beginning) {
    this.#port = port;
    this.#world = world;
    this.beginning = beginning;
    this.memory = {
      counters: {},
      limits: beginning.limits,
      given: beginning.given ?? {},
      resumes: 0,
      standings: {},
      questions: [],
      answers: [],
    };
  }

  /** `check/tests#3` is the third step of that name. */
  nextKey(name: string): string {
    const number = (this.memory.counters[name] ?? 0) + 1;
    this.memory.counters[name] = number;
    return `${name}#${number}`;
  }

  call<Name extends EffectName>(key: string, name: Name, input: Input<Name>): Promise<Output<Name>> {
    return new Promise((resolve, reject) => {
      this.#waiters.set(key, { resolve: resolve as Waiter["resolve"], reject, error: new Error() });
      this.#port.call(key, name, JSON.stringify(input));
    });
  }

  deliver(delivery: Delivery): void {
    this.#world.time = delivery.time;
    if (delivery.type === "resumed") {
      this.memory.limits = delivery.limits;
      this.memory.given = delivery.given ?? {};
      if (!delivery.onlyLimits) this.memory.resumes++;
      return;
    }
    const waiter = this.#waiters.get(delivery.key);
    this.#waiters.delete(delivery.key);
    if (delivery.error === undefined) waiter?.resolve(delivery.output);
    else waiter?.reject(Object.assign(waiter.error, { message: delivery.error }));
  }

  /** Forgets a finished race or child, and says whether any of its effects were still open. */
  release(path: string): boolean {
    const open = [...this.#waiters.keys()].filter((key) => key.startsWith(path));
    for (const key of open) this.#waiters.delete(key);
    for (const name of Object.keys(this.memory.counters)) if (name.startsWith(path)) delete this.memory.counters[name];
    delete this.memory.standings[path];
    return open.length > 0;
  }

  /** Lets the engine take a checkpoint here. If it does, a new instance of the workflow goes on in place of this one. */
  async boundary(key: string, state: unknown): Promise<void> {
    const checkpoint = (): string => JSON.stringify({ state, memory: this.memory, world: this.#world });
    if (this.#port.boundary(key, checkpoint)) await never();
  }

  restore<State>(checkpoint: string): State {
    const saved = JSON.parse(checkpoint) as { state: State; memory: RuntimeMemory; world: World };
    this.memory = saved.memory;
    Object.assign(this.#world, saved.world);
    return saved.state;
  }
}
