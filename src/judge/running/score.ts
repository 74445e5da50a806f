import { Lines } from "../../sandbox/lines.ts";
import type { Check } from "../../sdk/nouns.ts";
import { inert } from "../../sdk/words.ts";

/** What `report: verdict` and a rubric's judge print. */
export interface PrintedVerdict {
  met?: boolean;
  value?: number;
  rationale: string;
}

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const LONGEST_LINE = 64 * 1024;

function parseNumber(text: string | undefined): number | undefined {
  const value = NUMBER.test(text?.trim() ?? "") ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

export function readPrintedVerdict(json: unknown): PrintedVerdict | undefined {
  if (typeof json !== "object" || json === null) return undefined;
  const { met, value, rationale } = json as Record<string, unknown>;
  const valid = (met === undefined || typeof met === "boolean") && (value == null || Number.isFinite(value));
  if (!valid) return undefined;
  return {
    met,
    value: typeof value === "number" ? value : undefined,
    rationale: typeof rationale === "string" ? inert(rationale) : "",
  };
}

export function reaches({ score, target }: Check, value: number): boolean {
  return target === undefined || (score === "lower" ? value <= target : value >= target);
}

/** Watches a command's output for its score, or for its own verdict. The last one printed counts. */
export class ScoreReader {
  readonly #check: Check;
  readonly #pattern?: RegExp;
  readonly #streams: Record<"stdout" | "stderr", Lines>;
  readonly #matched: { stdout?: string; stderr?: string } = {};
  #last?: string;
  #json?: unknown;
  #claims = 0;

  constructor(check: Check) {
    this.#check = check;
    this.#pattern = check.pattern === undefined ? undefined : new RegExp(check.pattern);
    const lines = (stream: "stdout" | "stderr"): Lines =>
      new Lines((line) => this.#take(stream, inert(line)), LONGEST_LINE);
    this.#streams = { stdout: lines("stdout"), stderr: lines("stderr") };
  }

  write(stream: "stdout" | "stderr", chunk: Buffer): void {
    if (this.#check.score || this.#check.report === "verdict") this.#streams[stream].write(chunk);
  }

  /** How many lines could have been the result. */
  get claims(): number {
    return this.#claims;
  }

  end(): { score?: number; stated?: PrintedVerdict } {
    for (const lines of Object.values(this.#streams)) lines.end();
    const stated = readPrintedVerdict(this.#json);
    if (!this.#check.score) return { stated };
    if (this.#pattern) return { stated, score: parseNumber(this.#matched.stdout ?? this.#matched.stderr) };
    return { stated, score: this.#check.report === "verdict" ? stated?.value : parseNumber(this.#last) };
  }

  #take(stream: "stdout" | "stderr", line: string): void {
    const match = this.#pattern?.exec(line);
    if (match) this.#matched[stream] = match[1] ?? match[0];
    if (match) this.#claims++;
    if (stream === "stderr" || !line.trim()) return;
    this.#last = line;
    if (!this.#pattern && this.#check.report !== "verdict" && NUMBER.test(line.trim())) this.#claims++;
    if (this.#check.report !== "verdict" || !/^\s*\{/.test(line)) return;
    try {
      this.#json = JSON.parse(line);
      if (!match && readPrintedVerdict(this.#json)?.met !== undefined) this.#claims++;
    } catch {
      // It only looked like JSON.
    }
  }
}
