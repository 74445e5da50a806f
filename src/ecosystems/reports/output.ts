/** Sorts a check's output into lines for the right parser: by workspace package, then stream, then format. */

import { stripVTControlCharacters } from "node:util";
import { Lines } from "../../sandbox/lines.ts";
import { FORMATS } from "../table.ts";
import type { Findings } from "./findings.ts";
import type { Format, Parser } from "./format.ts";
import { junit } from "./formats/junit.ts";
import { REPORT_LIMITS, refusePast } from "./limits.ts";

export type Stream = "stdout" | "stderr";

/** Only XML has a use for more of a line than this. */
const LONGEST_LINE = 4096;
const ANY_TRIGGER = new RegExp(FORMATS.map(({ trigger }) => trigger.source).join("|"));

/** `pnpm -r` announces `packages/a test$ vitest`, then starts that script's lines with `packages/a test: `. */
const PNPM_PREFIX = /^((\S+) [\w:.-]+)(\$ |: |:$)/;
/** Running one package at a time, it prints a banner that ends in the folder. */
const PNPM_BANNER = /^> \S*@\S* \S+ (\/.*)$/;

export class Output {
  readonly #findings: Findings;
  readonly #plain: Source;
  readonly #prefixed = new Map<string, Source>();
  readonly #lines: Record<Stream, Lines>;

  constructor(findings: Findings) {
    const split = (stream: Stream): Lines => new Lines((line) => this.#route(stream, line), REPORT_LIMITS.xmlValue);
    this.#findings = findings;
    this.#plain = new Source(findings, ".");
    this.#lines = { stdout: split("stdout"), stderr: split("stderr") };
  }

  write(stream: Stream, chunk: Buffer): void {
    this.#lines[stream].write(chunk);
  }

  end(): void {
    for (const lines of Object.values(this.#lines)) lines.end();
    for (const source of [this.#plain, ...this.#prefixed.values()]) source.end();
  }

  #route(stream: Stream, raw: string): void {
    const line = raw.includes("\x1b") ? stripVTControlCharacters(raw) : raw;
    const [lead = "", prefix = "", folder = "", mark] = PNPM_PREFIX.exec(line) ?? [];
    if (mark === "$ " && !this.#prefixed.has(prefix)) {
      refusePast("packages", this.#prefixed.size + 1, "workspace packages");
      this.#prefixed.set(prefix, new Source(this.#findings, folder));
    }
    const source = this.#prefixed.get(prefix);
    if (!source) this.#plain.line(stream, line);
    else if (mark !== "$ ") source.line(stream, line.slice(lead.length));
  }
}

/** The output of one command, which may start several runners one after another. */
class Source {
  readonly #findings: Findings;
  readonly #parsers = new Map<string, Parser>();
  readonly #latest: Partial<Record<Stream, { format: Format; parser: Parser }>> = {};
  #folder: string;

  constructor(findings: Findings, folder: string) {
    this.#findings = findings;
    this.#folder = folder;
  }

  line(stream: Stream, whole: string): void {
    const line = whole.slice(0, LONGEST_LINE);
    const latest = this.#latest[stream];
    if (line.startsWith("> ")) this.#folder = PNPM_BANNER.exec(line)?.[1] ?? this.#folder;
    if (!latest?.parser.busy && !ANY_TRIGGER.test(line)) return;
    const format = latest?.parser.busy ? latest.format : (FORMATS.find(({ trigger }) => trigger.test(line)) as Format);
    const parser = latest?.format === format ? latest.parser : this.#parser(format, stream);
    this.#latest[stream] = { format, parser };
    parser.line(format === junit ? whole : line);
  }

  end(): void {
    for (const parser of this.#parsers.values()) parser.end();
  }

  #parser(format: Format, stream: Stream): Parser {
    const key = format.bothStreams ? format.name : `${format.name} ${stream}`;
    const parser = this.#parsers.get(key) ?? format.parser(this.#findings.reportFor(format.name, () => this.#folder));
    this.#parsers.set(key, parser);
    return parser;
  }
}
