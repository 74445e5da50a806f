import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import { Findings } from "./findings.ts";
import { JUnitDocument, junit } from "./formats/junit.ts";
import { BadReport } from "./limits.ts";
import { Output, type Stream } from "./output.ts";
import type { TestCounts } from "./tests.ts";

export type TestReport =
  | { found: false }
  | {
      found: true;
      /** Several are joined by commas. */
      format: string;
      counts: TestCounts;
      /** Whether the inventory names every test. */
      named: boolean;
      /** The first few that the runner named. */
      failing: string[];
      /** The runner began and never printed its plan or summary. */
      incomplete?: string;
    }
  /** Past a limit, or a report file that cannot be read. */
  | { found: true; refused: string };

export interface ReaderOptions {
  /** The file to write. */
  inventory: string;
  /** The check's working directory as the process saw it. */
  root: string;
}

/** Reads the tests out of one check's output, or out of its report files, into an inventory. */
export class TestReader {
  readonly #options: ReaderOptions;
  #findings: Findings;
  /** It is unset once a report file is read, because the file then replaces the output. */
  #streams: Output | undefined;
  #failure: unknown;

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#findings = new Findings(options.inventory, options.root);
    this.#streams = new Output(this.#findings);
  }

  /** Never throws, so that it can sit in a stream handler. */
  write(stream: Stream, chunk: Buffer): void {
    this.#attempt(() => this.#streams?.write(stream, chunk));
  }

  /** Reads a report file in any format, in place of the command's output. Await each call before the next. */
  async readFile(path: string): Promise<void> {
    if (this.#streams) {
      this.#streams = undefined;
      this.#failure = undefined;
      this.#findings = new Findings(this.#options.inventory, this.#options.root);
    }
    if (this.#failure) return;
    await readReport(path, this.#findings).catch((error: unknown) => {
      this.#failure = error instanceof BadReport ? new BadReport(`${basename(path)}: ${error.message}`) : error;
    });
  }

  /** Throws only when the inventory could not be written. */
  end(): TestReport {
    const { formats, inventory } = this.#findings;
    this.#attempt(() => this.#streams?.end());
    this.#attempt(() => inventory.flush());
    if (this.#failure instanceof BadReport) return { found: true, refused: this.#failure.message };
    if (this.#failure) throw this.#failure;
    if (formats.size === 0) return { found: false };
    const { named, incomplete } = this.#findings;
    return {
      found: true,
      format: [...formats].join(", "),
      counts: inventory.counts,
      named,
      failing: inventory.failing.names,
      ...(incomplete && { incomplete }),
    };
  }

  #attempt(step: () => void): void {
    try {
      if (!this.#failure) step();
    } catch (error) {
      this.#failure = error;
    }
  }
}

async function readReport(path: string, findings: Findings): Promise<void> {
  // Code under test chose what is at this path: a link could lead anywhere, and a pipe would never end.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(({ code }) => {
    throw new BadReport(code === "ELOOP" ? "it is a link, not a file" : `it cannot be opened (${code})`);
  });
  try {
    if (!(await file.stat()).isFile()) throw new BadReport("it is not a plain file");
    const { buffer, bytesRead } = await file.read(Buffer.alloc(256), 0, 256, 0);
    const isXml = buffer.toString("utf8", 0, bytesRead).trimStart().startsWith("<");
    const chunks = file.createReadStream({ start: 0, autoClose: false });
    if (isXml) {
      const document = new JUnitDocument(findings.reportFor(junit.name));
      for await (const text of chunks.setEncoding("utf8")) document.write(text);
      document.end();
    } else {
      const output = new Output(findings);
      for await (const chunk of chunks) output.write("stdout", chunk);
      output.end();
    }
    if (findings.formats.size === 0) throw new BadReport("it holds no test results in a format that pawl reads");
  } finally {
    await file.close();
  }
}
