/** What a test writes to stand in for agents, checks, commands and people, and what it gets back. */

import type { Duration, Limits } from "../../sdk/limits.ts";
import type { LapOutcome, Role, StopReason } from "../../sdk/nouns.ts";
import type { Request } from "../../sdk/protocol.ts";
import type { UnitStatus } from "../../sdk/unit-state.ts";
import { asTest } from "./globals.ts";

/** A whole snapshot: text by path. */
export type Files = Readonly<Record<string, string>>;

/** One answer for every time; a list with one for each time, whose last repeats; or a function, which is not async. */
export type Scripted<Cue, Answer> = Answer | Answer[] | ((cue: Cue) => Answer);

interface Timed {
  /** How far it moves the clock. */
  takes?: Duration;
}

export interface Writing extends Timed {
  /** `null` deletes a file. */
  write?: Record<string, string | null>;
  /** As if written to APPROVAL.md. */
  explanation?: string;
}

export interface Turn extends Writing {
  /** Anything but text is sent as JSON, as for typed output or a review. */
  reply?: unknown;
  /** As if written to BLOCKED.md. */
  question?: string;
  dollars?: number;
  tokens?: number;
  toolCalls?: number;
}

export interface SessionCue {
  role: Role;
  files: Files;
  brief: string;
  /** Of this role, from 1. */
  turn: number;
  /** In `units()`. */
  unit?: { id: string; attempt: number };
}

export interface Finding extends Timed {
  /** When absent, it passes if every test does and the score reaches the check's target. */
  status?: "pass" | "fail" | "error";
  score?: number;
  /** Whether each test passed, by name. */
  tests?: Record<string, boolean>;
  evidence?: string;
}

export interface CommandResult extends Writing {
  exitCode?: number;
  output?: string;
}

/** `undefined` is silence: the request expires, or the run stops as `needs_human`. */
export type Response = (Timed & ({ approve: true } | { reject: string } | { answer: string })) | undefined;

export interface Script {
  /** The files that the run starts from. */
  files?: Files;
  /** By role. */
  agents?: Record<string, Scripted<SessionCue, Turn>>;
  /** By name. As in a real run, only a score may vary for the same files, and the ratchet asks for verdicts of its own. */
  checks?: Record<string, (files: Files) => boolean | Finding>;
  /** For `exec`, `act` and probes, by command. */
  commands?: Record<string, Scripted<Files, CommandResult>>;
  person?: Scripted<Request, Response>;
  /** Laid over the workflow's own. */
  limits?: Limits;
  /** Sets the clock, which then moves only by sleeps, deadlines and `takes`. */
  now?: Date | string | number;
  /** For `Math.random`. */
  seed?: number;
}

export interface Outcome {
  stop: StopReason;
  detail: string;
  at: string;
  /** What the workflow threw. */
  error?: unknown;
  /** Each step as it finished, such as `prover`, `proof: fail`, `keep: kept` or `approval: rejected`. */
  path: string[];
  /** The nodes of a graph, as each was left. */
  nodes: string[];
  laps: LapOutcome[];
  units: Record<string, Pick<UnitStatus, "state" | "attempts" | "blockedBy" | "proof">>;
  /** Each session's brief, as it began. */
  briefs: string[];
  /** The best snapshot: what the run's branch would hold. */
  files: Files;
  spent: { sessions: number; tokens: number; dollars: number; toolCalls: number; seconds: number };
  now: Date;
  /** Like `pawl resume`, with these parts of the script replaced. */
  resume(changes?: Omit<Script, "files" | "seed">): Promise<Outcome>;
}

/** Gives a script's answers, and counts how often each of its parts has been asked. */
export class ScriptPlayer {
  script: Script;
  readonly #times = new Map<string, number>();

  constructor(script: Script) {
    this.script = script;
  }

  turn(cue: Omit<SessionCue, "turn">): Turn {
    const { name } = cue.role;
    return this.#next(`role ${name}`, partOf("agents", this.script.agents, name), (turn) => ({ ...cue, turn })) ?? {};
  }

  command(command: string, files: Files): CommandResult {
    return this.#next(`command ${command}`, partOf("commands", this.script.commands, command), () => files) ?? {};
  }

  response(request: Request): Response {
    return this.#next<Request, Response>("the person", this.script.person, () => request);
  }

  finding(check: string, files: Files): Finding {
    const found = this.#next<Files, boolean | Finding>(check, partOf("checks", this.script.checks, check), () => files);
    return typeof found === "object" ? found : { status: found ? "pass" : "fail" };
  }

  #next<Cue, Answer>(part: string, scripted: Scripted<Cue, Answer>, cue: (times: number) => Cue): Answer {
    const times = (this.#times.get(part) ?? 0) + 1;
    this.#times.set(part, times);
    let answer: unknown = scripted;
    if (typeof scripted === "function") answer = asTest(() => (scripted as (cue: Cue) => Answer)(cue(times)));
    if (Array.isArray(scripted)) answer = scripted[Math.min(times, scripted.length) - 1];
    if (answer instanceof Promise) throw new TypeError(`the script for ${part} is async. Use \`takes\` to pass time.`);
    return answer as Answer;
  }
}

function partOf<Part>(section: string, parts: Record<string, Part> | undefined, name: string): Part {
  if (parts && Object.hasOwn(parts, name)) return parts[name] as Part;
  throw new Error(`the workflow needs "${name}", which the script lacks. Add it under \`${section}\`.`);
}
