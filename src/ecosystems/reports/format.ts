import type { Status, TestCounts, TestEntry } from "./tests.ts";

/** One kind of test output. Adding one is a file in formats/ and a line in formats.ts. */
export interface Format {
  name: string;
  /** The lines that its parser sees while it is not `busy`. Every line of every check is tried on this. */
  wakes: RegExp;
  /** One parser takes stdout and stderr, where the default is one for each. */
  bothStreams?: boolean;
  parser(report: Report): Parser;
}

export interface Parser {
  /** Has no colour codes, line ending or prefix. */
  line(text: string): void;
  /** In the middle of a run: it then sees every line and no other parser does, whatever a test prints. */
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
  /** The runner is there, even if it has no tests. Implied by the rest. */
  recognised(): void;
  add(test: Found): void;
  /** Tests that the runner counted and did not name. */
  addNameless(counts: TestCounts, file?: string): void;
  /** The runner's own totals since the last call. Any tests beyond those added are nameless. */
  settle(totals: TestCounts): void;
  /** What was added stands for several tests each. */
  coarse(): void;
  incomplete(why: string): void;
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
