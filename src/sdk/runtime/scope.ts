import { type Limits, LOOP_LIMITS } from "../limits.ts";
import type { Snapshot } from "../nouns.ts";
import type { Allowance, EffectName, Input, Output } from "../protocol.ts";
import type { Standing } from "../ratchet.ts";
import type { ChildResult } from "../run.ts";
import { type Channel, never } from "./channel.ts";

interface Child {
  path: string;
  start: Snapshot;
  limits?: Limits;
  finish(result: ChildResult): void;
}

/** A place in a workflow: the path of its steps, and the races and children that it runs inside. */
export class Scope {
  readonly channel: Channel;
  /** Empty, or ending in a slash. */
  readonly path: string;
  readonly #children: Child[];
  readonly #lives: { over: boolean }[];

  constructor(channel: Channel, path = "", children: Child[] = [], lives: { over: boolean }[] = []) {
    this.channel = channel;
    this.path = path;
    this.#children = children;
    this.#lives = lives;
  }

  get start(): Snapshot {
    return this.#children.at(-1)?.start ?? this.channel.beginning.start;
  }

  /** The innermost child's best. At the top the run itself holds it. */
  get standing(): Standing | undefined {
    const child = this.#children.at(-1);
    return child && this.#standingOf(child);
  }

  /** The run's limits. A child may give its loops others; what it may spend is an allowance, within the run's. */
  get limits(): Limits {
    const own = this.#children.flatMap(({ limits = {} }) => Object.entries(limits));
    const forLoops = own.filter(([name, limit]) => LOOP_LIMITS.includes(name) && limit !== undefined);
    return { ...this.channel.memory.limits, ...Object.fromEntries(forLoops) };
  }

  get allowances(): Allowance[] {
    return this.#children.flatMap(({ path, limits }) => (limits ? [{ path, limits }] : []));
  }

  stand(standing: Standing): void {
    const child = this.#children.at(-1);
    if (child) this.channel.memory.standings[child.path] = standing;
  }

  begin<Name extends EffectName>(
    name: Name,
    input: Input<Name>,
    label?: string,
  ): { key: string; output: Promise<Output<Name>> } {
    if (this.#lives.some(({ over }) => over)) return { key: "", output: never() };
    const key = this.channel.nextKey(`${this.path}${name}${label ? `/${label}` : ""}`);
    return { key, output: this.channel.call(key, name, input) };
  }

  call<Name extends EffectName>(name: Name, input: Input<Name>, label?: string): Promise<Output<Name>> {
    return this.begin(name, input, label).output;
  }

  within(name: string): Scope {
    return new Scope(this.channel, `${this.path}${name}/`, this.#children, this.#lives);
  }

  /** A scope that can be closed, under a path that is never used again. */
  open(name: string, child?: Omit<Child, "path">): Scope {
    const path = `${this.channel.nextKey(this.path + name)}/`;
    const children = child ? [...this.#children, { ...child, path }] : this.#children;
    return new Scope(this.channel, path, children, [...this.#lives, { over: false }]);
  }

  openChild(name: string, start: Snapshot, limits?: Limits): { scope: Scope; result: Promise<ChildResult> } {
    let finish: Child["finish"] = () => {};
    const result = new Promise<ChildResult>((resolve) => {
      finish = resolve;
    });
    return { scope: this.open(name, { start, limits, finish }), result };
  }

  /** Cancels whatever still runs here, and returns once it has ended. */
  async close(parent: Scope): Promise<void> {
    const life = this.#lives.at(-1);
    if (life) life.over = true;
    if (this.channel.release(this.path)) await parent.call("cancel", { paths: [this.path] });
  }

  /** Ends the innermost child. At the top, the run has already ended. */
  finish(result: ChildResult): Promise<never> {
    this.#children.at(-1)?.finish(result);
    return never();
  }

  /** Parks the run, or ends the child at `path`: by default the innermost. */
  async stop(stop: Input<"stop">, path?: string): Promise<void> {
    const child = this.#children.findLast((candidate) => path === undefined || candidate.path === path);
    if (!child) return void (await this.call("stop", { ...stop, at: this.path + (stop.at ?? "stop") }));
    child.finish({ stop: stop.reason, detail: stop.detail, snapshot: this.#standingOf(child).snapshot });
    await never();
  }

  #standingOf(child: Child): Standing {
    return this.channel.memory.standings[child.path] ?? { snapshot: child.start, records: {} };
  }
}
