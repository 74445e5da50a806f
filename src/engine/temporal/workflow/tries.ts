import type { Writer } from "../../driver/driver.ts";
import type { PushCounts, RunProgress, TryReport } from "../protocol.ts";

/** The tries that are running on workers: what each has reported, and which holds each lock ("turn"). */
export class Tries {
  readonly pushes: Record<string, PushCounts> = {};
  signals = 0;
  readonly #writer: Writer;
  readonly #execution: string;
  readonly #current = new Map<string, { atHome: boolean; version: number; turns: string[] }>();
  /** How many events each try has reported. It outlasts the try, whose last report may come late, and twice. */
  readonly #taken = new Map<string, number>();
  /** For each turn, its holder and then those who wait for it. */
  readonly #lines = new Map<string, string[]>();
  #count = 0;

  constructor(writer: Writer, execution: string) {
    this.#writer = writer;
    this.#execution = execution;
  }

  get size(): number {
    return this.#current.size;
  }

  begin(atHome: boolean): string {
    const token = `${this.#execution}/${++this.#count}`;
    this.#current.set(token, { atHome, version: 0, turns: [] });
    return token;
  }

  /** Its turns pass on, so a lost worker holds nothing up for longer than it takes to notice. */
  end(token: string): void {
    this.#queue(token, []);
    this.#current.delete(token);
  }

  /** A report that came as a signal, and not with an activity's result. */
  acceptSignal(report: TryReport): void {
    this.signals++;
    this.accept(report);
  }

  accept({ token, from, events, turns, pusher, pushes }: TryReport): void {
    const [current, taken = from] = [this.#current.get(token), this.#taken.get(token)];
    const fresh = events.slice(Math.max(0, taken - from));
    this.#writer.append(current ? fresh : fresh.filter(({ type }) => type === "usage"));
    this.#taken.set(token, Math.max(taken, from + events.length));
    const known: Record<string, number> = this.pushes[pusher] ?? {};
    for (const [section, count] of Object.entries(pushes)) known[section] = Math.max(count, known[section] ?? 0);
    this.pushes[pusher] = known;
    if (!current || turns.version <= current.version) return;
    current.version = turns.version;
    this.#queue(token, turns.names);
  }

  progress(tokens: string[]): Pick<RunProgress, "out" | "wantedAtHome" | "pushes" | "tries"> {
    const tries: RunProgress["tries"] = {};
    for (const token of tokens) {
      const turns = this.#current.get(token)?.turns.filter((name) => this.#lines.get(name)?.[0] === token);
      if (turns) tries[token] = { taken: this.#taken.get(token) ?? 0, turns };
    }
    const wantedAtHome = [...this.#current.values()].some(({ atHome }) => atHome);
    return { out: this.size, wantedAtHome, pushes: this.pushes, tries };
  }

  /** Puts a try in line for these turns, and takes it out of line for any other. */
  #queue(token: string, names: string[]): void {
    const current = this.#current.get(token);
    if (!current) return;
    for (const name of new Set([...current.turns, ...names])) {
      const line = this.#lines.get(name) ?? [];
      const next = names.includes(name) ? [...new Set([...line, token])] : line.filter((other) => other !== token);
      if (next.length > 0) this.#lines.set(name, next);
      else this.#lines.delete(name);
    }
    current.turns = names;
  }
}
