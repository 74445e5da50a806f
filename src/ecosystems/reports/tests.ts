import type { Sample } from "../../sdk/nouns.ts";

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

export type Status = keyof TestCounts;

export const STATUSES: Status[] = ["passed", "failed", "skipped"];

export interface Test {
  /** Relative to the check's working directory. Absent unless the runner names it whether or not the test passes. */
  file?: string;
  suite: string;
  /** Empty for a test that the runner only counted. */
  name: string;
  /** Among the tests of the same file, suite and name, from 1. */
  occurrence: number;
  status: Status;
}

/** One line of an inventory. Only a line with no `kind` is a test that has to be there next time. */
export interface TestEntry extends Omit<Test, "occurrence"> {
  format: string;
  /**
   * `invented`: the runner made it up to report on something else, such as a file that did not load.
   * `group`: it holds tests and is not counted, but stands in for the test of its name that it may once have been.
   */
  kind?: "invented" | "group";
}

export function noTests(): TestCounts {
  return { passed: 0, failed: 0, skipped: 0 };
}

export function displayName({ file, suite, name }: Omit<Test, "occurrence" | "status">): string {
  if (name === "") return file ? `a test in ${file}` : "a test that the runner does not name";
  return [file === name ? "" : file, suite, name].filter(Boolean).join(" > ");
}

/** Whether this is what `displayName` calls a test that has no name. */
export function standsForNameless(shown: string): boolean {
  return /^a test (in \S+|that the runner does not name)$/.test(shown);
}

const SAMPLE_SIZE = 20;

export function addToSample(sample: Sample, entry: TestEntry, most = SAMPLE_SIZE): void {
  if (sample.count++ >= most) return;
  // Tests that have no name are mentioned once, and counted.
  const name = displayName(entry);
  if (entry.name !== "" || !sample.names.includes(name)) sample.names.push(name);
}

/** The tests of one file whose titles begin and end like this, and differ in between from one run to the next. */
export interface UnstableName extends Pick<TestEntry, "format" | "file"> {
  begins: string;
  ends: string;
  /** Titles that look the same, and do not change. */
  except: string[];
}

export function titleOf({ suite, name }: TestEntry): string {
  return suite ? `${suite} > ${name}` : name;
}

/** A name without its punctuation, which runners rewrite, and with one space around each word. */
export function wordsOf(name: string): string {
  return ` ${name} `.replace(/[^\p{L}\p{N}]+/gu, " ");
}

export function isNamedLike(entry: TestEntry, { format, file, begins, ends, except }: UnstableName): boolean {
  if (entry.format !== format || entry.file !== file || entry.name === "" || entry.kind) return false;
  const title = titleOf(entry);
  return title.startsWith(begins) && title.endsWith(ends) && !except.includes(title);
}

/** The entry under a name that is the same in every run. */
export function steadied(entry: TestEntry, unstable: UnstableName[]): TestEntry {
  const like = unstable.find((name) => isNamedLike(entry, name));
  return like ? { ...entry, suite: "", name: `${like.begins}<varies>${like.ends}` } : entry;
}

/** A reported name without the arguments that a runner appends to it, so that it is as the test's file spells it. */
export function withoutArguments(name: string): string {
  return name.replace(/(\[.*\]|\(\)| with data set .*)$/, "");
}

/** Whether a reported name is that of a test which its file calls `declared`. Go reports a subtest under its function. */
export function isReportOf(reported: string, declared: string): boolean {
  const title = withoutArguments(reported);
  return wordsOf(title).endsWith(wordsOf(declared)) || ` > ${title}`.includes(` > ${declared}/`);
}
