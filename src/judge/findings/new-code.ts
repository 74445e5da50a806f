/** The lines that a change adds to the project's own code. */
import { isCode, isManifest, isTest, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { readerFor } from "../../ecosystems/guards/lockfile.ts";
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { INLINE_TESTS } from "../../ecosystems/table.ts";
import { newLineTest } from "../reading/line-diff.ts";
import { lineTest, outlineOf } from "../reading/outline.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import { editsOf, type Sides } from "../views.ts";

export interface NewCode {
  path: string;
  syntax: TestSyntax;
  text: string;
  /** Whether a line, from 0, is new and outside any test that the file holds. */
  isNew(line: number): boolean;
}

const MOST_FILES = 300;
/** In characters. A larger file is generated. */
const LARGEST = 500_000;

/** `withData` adds JSON files, which are read as the JavaScript that they are. */
export async function newCodeIn(snapshots: Snapshots, sides: Sides, { withData = false } = {}): Promise<NewCode[]> {
  const isData = (path: string): boolean =>
    withData && path.endsWith(".json") && !isTest(path) && !isManifest(path) && !readerFor(path);
  const { all } = await editsOf(snapshots, sides);
  const found: NewCode[] = [];
  const read = all.filter(({ path, after }) => after && (isCode(path) || isData(path)));
  for (const { path, before, after } of read.slice(0, MOST_FILES)) {
    const syntax = testSyntaxOf(isData(path) ? `${path}.js` : path);
    const text = syntax && !sides.protection.guardedAs(path) ? await textOf(snapshots, after) : "";
    if (syntax && text && text.length <= LARGEST)
      found.push(newCodeOf(path, syntax, await textOf(snapshots, before), text));
  }
  return found;
}

export function newCodeOf(path: string, syntax: TestSyntax, before: string, text: string): NewCode {
  const isAdded = newLineTest(before, text);
  const isInTest = lineTest(
    INLINE_TESTS.some(({ guard }) => guard?.applies(path)) ? outlineOf(text, syntax).tests : [],
  );
  return { path, syntax, text, isNew: (line) => isAdded(line) && !isInTest(line) };
}

/** Where a pattern matches on new lines, each with its line from 0. */
export function newMatches(
  { text, isNew }: NewCode,
  pattern: RegExp | undefined,
): { match: RegExpExecArray; line: number }[] {
  const matches = pattern ? [...text.matchAll(new RegExp(pattern, "g"))].slice(0, 200) : [];
  return matches
    .map((match) => ({ match, line: text.slice(0, match.index).split("\n").length - 1 }))
    .filter(({ line }) => isNew(line));
}

/** The text with something else in place of each of these matches. */
export function withReplaced(
  text: string,
  matches: RegExpExecArray[],
  replacement: (matched: string) => string,
): string {
  return matches.reduceRight(
    (all, { index, 0: matched }) => all.slice(0, index) + replacement(matched) + all.slice(index + matched.length),
    text,
  );
}
