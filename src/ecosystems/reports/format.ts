import type { Status, TestCounts, TestEntry } from "./tests.ts";

/** One kind of test output. To add one, write it beside its language and list it in that ecosystem's `reports`. */
export interface Format {
  name: string;
  /** Matches the lines that are sent to its parser while that is not `busy`. Every line of output is tested. */
  trigger: RegExp;
  /** One parser takes stdout and stderr, where the default is one for each. */
  bothStreams?: boolean;
  parser(report: Report): Parser;
  /** Set for a runner that starts other runners and hides their output. It takes the names of their tests as its own. */
  startsRunners?: boolean;
  /** Set for a runner whose tests are whole scripts, each of which passes by what it prints. */
  namesScripts?: true;
  /** True if its tests belong to packages and not to files. */
  byPackage?: boolean;
  /** The part of a test's suite that stays the same when the test moves to another file. By default, all of it. */
  groupOf?(suite: string): string;
  /** Whether a file or package that once failed to load has now ended without running its tests. */
  ranNoTests?(name: string, command: string, some: SomeTest): Promise<boolean>;
}

/** A report in XML, which is known by its outermost tag. */
export interface XmlFormat {
  name: string;
  roots: string[];
  reader(report: Report): { open(tag: string, attributes: Attributes): void; close(tag: string): void };
}

export type Attributes = Record<string, string | undefined>;

/** A report that is one JSON document. `read` returns false if the document is of another kind. */
export interface JsonFormat {
  name: string;
  read(document: unknown, report: Report): boolean;
}

/** Whether any test of a run meets a condition. */
export type SomeTest = (wanted: (test: TestEntry) => boolean) => Promise<boolean>;

export interface Parser {
  /** Takes one line, with its colour codes, line ending and workspace prefix removed. */
  line(text: string): void;
  /** True while a test run is open. The parser then gets every line, so that a test's output cannot start another. */
  readonly busy: boolean;
  end(): void;
}

export interface Found {
  file?: string | undefined;
  /** From the outermost in. */
  suites?: (string | undefined)[];
  name: string;
  status: Status;
  kind?: TestEntry["kind"];
}

/** Where a parser puts what it reads. */
export interface Report {
  /** Records that this runner ran, even with no tests. The other methods imply it. */
  recognised(): void;
  add(test: Found): void;
  /** Tests that the runner counted and did not name. */
  addNameless(counts: TestCounts, file?: string): void;
  /** The runner's own totals since the last call. Any tests beyond those added are nameless. */
  settle(totals: TestCounts): void;
  /** Records that each added entry stands for several tests, such as a whole package. */
  coarse(): void;
  /** For a runner that starts others: a failure of one of their tests, as `Suite.name`, has failed a test of its own. */
  failedInside(test: string): void;
  incomplete(why: string): void;
  /** Records that the runner stopped at a failure, on purpose, before it had run every test. */
  stoppedEarly(): void;
  /** The path as a `Test` has it, for a file named relative to where the runner is. */
  locate(file: string, runnersFolder?: string): string;
}

/** Adds up a summary such as `2 failed | 3 passed`, given what each of its words means. */
export function tally(summary: string, words: Record<string, Status>): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const [, number, word = ""] of summary.matchAll(/\b(\d+) ([a-z]+)/g)) {
    if (Object.hasOwn(words, word)) counts[words[word] as Status] += Number(number);
  }
  return counts;
}

/** Splits `outer > inner > name`. */
export function titled(title: string, separator: string): { suites: string[]; name: string } {
  const suites = title.split(separator);
  return { name: suites.pop() ?? "", suites };
}
