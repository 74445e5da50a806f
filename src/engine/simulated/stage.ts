import { afterJudging, type JudgeEvent, type JudgeState } from "../../journal/judge-state.ts";
import { limitsOf } from "../../journal/ledger.ts";
import { Protection } from "../../judge/protection/protection.ts";
import { add, NOTHING, type Spend } from "../../sdk/budget.ts";
import type { Limits } from "../../sdk/limits.ts";
import type { LapOutcome, Verdict } from "../../sdk/nouns.ts";
import type { Declaration, Input, Milestone } from "../../sdk/protocol.ts";
import { Turns } from "../../workspace/locks.ts";
import { Clock } from "./clock.ts";
import { type Outcome, play, type Script, type Scripted } from "./script.ts";
import { MemorySnapshots } from "./snapshots.ts";

/** All that a simulated run holds: what the ledger, the store and the journal do for a real one. */
export class Stage {
  script: Script;
  readonly declared: Declaration;
  readonly clock: Clock;
  readonly snapshots: MemorySnapshots;
  judged: JudgeState;
  readonly turns = new Turns();
  plannedSessions = 0;
  readonly constraints: string[] = [];
  /** The verdicts that it gave, by step. */
  readonly verdicts = new Map<string, { verdict: Verdict; input: Input<"check"> }>();
  /** The steps that have stopped it. */
  readonly stopped = new Set<string>();
  /** When each sleep ends. */
  readonly alarms = new Map<string, number>();
  readonly trace = {
    path: [] as string[],
    nodes: [] as string[],
    laps: [] as LapOutcome[],
    briefs: [] as string[],
    units: {} as Outcome["units"],
  };
  readonly #events = new Map<string, JudgeEvent>();
  readonly #protections = new Map<string, Promise<Protection>>();
  readonly #accounts = new Map<string, Spend>();
  readonly #times = new Map<string, number>();

  constructor(script: Script, declared: Declaration) {
    this.script = script;
    this.declared = declared;
    this.clock = new Clock(new Date(script.now ?? "2030-01-01T00:00:00Z").getTime());
    this.snapshots = new MemorySnapshots(script.files ?? {});
    const standing = { snapshot: this.snapshots.start, records: {} };
    this.judged = { settings: declared.settings, standing, reversed: [], checks: [], lifts: [] };
  }

  emit(event: JudgeEvent | Milestone): void {
    if ("key" in event) this.#events.set(`${event.type} ${event.key}`, event);
    this.judged = afterJudging(this.judged, event);
  }

  find<Type extends JudgeEvent["type"]>(type: Type, key: string): Extract<JudgeEvent, { type: Type }> | undefined {
    return this.#events.get(`${type} ${key}`) as Extract<JudgeEvent, { type: Type }> | undefined;
  }

  /** Tests and settings are guarded by their conventions. No file is fixed, since no command is really run. */
  protection(from?: string): Promise<Protection> {
    const start = from ?? this.snapshots.start.commit;
    const baseline = from ?? this.judged.frozenAt ?? start;
    const protection =
      this.#protections.get(start + baseline) ??
      Protection.of(this.snapshots, {
        ...{ start, baseline, dir: ".", own: [], agentFiles: [], submodules: [] },
        protect: (this.declared.settings.protect ?? []).filter((pattern) => pattern.startsWith("!")),
        commands: {
          checks: [],
          unitChecks: [],
          beforeChecks: this.declared.checks.flatMap(({ run }) => run?.match(/^(npm|pnpm|yarn|bun|make)\b.*/s) ?? []),
          trusted: [],
          acts: [],
        },
        registries: async () => ({ hosts: [], ports: [] }),
      });
    this.#protections.set(start + baseline, protection);
    return protection;
  }

  get limits(): Limits {
    return limitsOf({ limits: this.given, plannedSessions: this.plannedSessions });
  }

  get given(): Limits {
    return { ...this.declared.settings.limits, ...this.script.limits };
  }

  get spent(): Spend {
    return { ...this.account("run"), time: this.clock.spent };
  }

  account(name: string): Spend {
    return this.#accounts.get(name) ?? NOTHING;
  }

  charge(accounts: string[], spend: Partial<Spend>): void {
    for (const name of ["run", ...accounts]) this.#accounts.set(name, add(this.account(name), spend));
  }

  /** The script's next answer for one part. */
  play<Cue, Answer>(part: string, scripted: Scripted<Cue, Answer>, cue: (times: number) => Cue): Answer {
    const times = (this.#times.get(part) ?? 0) + 1;
    this.#times.set(part, times);
    const answer = play(scripted, cue(times), times);
    if (answer instanceof Promise) throw new TypeError(`the script for ${part} is async. Use \`takes\` to pass time.`);
    return answer;
  }
}

/** A step that the script does not cover is a mistake in the test, so it fails the test and not the run. */
export function partOf<Part>(section: string, parts: Record<string, Part> | undefined, name: string): Part {
  if (parts && Object.hasOwn(parts, name)) return parts[name] as Part;
  throw new Error(`the workflow needs "${name}", which the script lacks. Add it under \`${section}\`.`);
}
