/** What an edit did to a guarded file, beyond adding whole tests, importing more, and moving white space. */
import { testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import type { Token } from "../../ecosystems/syntax/tokens.ts";
import { onlyGainRows, type Tables, tablesIn } from "./case-rows.ts";
import { type DiffLine, diffLines, hunksOf, undone, type Version } from "./line-diff.ts";
import { bodyOf, type DeclaredTest, holds, type Lines, lineTest, type Outline, outlineOf } from "./outline.ts";

export interface Difference {
  /** The titles of the whole tests that it added. */
  added: string[];
  /** Whether it left the file with more in it, where that is not read test by test. */
  grew: boolean;
  rest?: Rest;
}

/** The rest of an edit. */
export interface Rest {
  /** The line of the new file where it begins, and its hunks. */
  line: number;
  diff: string;
  /** The names of the tests that it touches. */
  tests?: string[];
  /** It is empty where the file is too large or too changed to compare. */
  lines: (Pick<DiffLine, "mark" | "text"> & { inTest: boolean })[];
}

export const LARGEST_READ = 1024 * 1024;
/** A new test that assigns to an assertion reaches the other tests too. */
const PATCHES_ASSERTIONS = /\b(assert([A-Z_]\w*)?|expect|chai|TestCase)(\.\w+)*\s*=[^=>]/;

/** Settings are read line by line, and so is a test whose language pawl does not know. */
export function differenceOf(path: string, before: string, after: string, kind: "test" | "settings"): Difference {
  if (Math.max(before.length, after.length) > LARGEST_READ || `${before}${after}`.includes("\0"))
    return {
      added: [],
      grew: after.length > before.length,
      rest: { line: 1, diff: "(too large to show, or not text)", lines: [] },
    };
  const language = kind === "test" ? testSyntaxOf(path) : undefined;
  if (!language) {
    const whole = (text: string): Version => ({ lines: text.split("\n"), ignored: [] });
    const size = (text: string): number => text.match(kind === "test" ? /\S.*/g : /\S.*?(?:[,{[]|$)/gm)?.length ?? 0;
    return { added: [], grew: size(after) > size(before), rest: restOf(diffLines(whole(before), whole(after))) };
  }

  const { old, now, added } = read(before, after, language);
  const same = meaningOf(old, language) === meaningOf(now, language) || onlyAddsRows(old, now, language);
  const addedLines = lineTest(added);
  return {
    added: now.tests.filter((test) => addedLines(test.first) && isLeaf(now, test)).map(({ title }) => title),
    grew: false,
    rest: same ? undefined : restOf(diffLines(old, now), leavesOf(old), leavesOf(now)),
  };
}

/** The file with the edit's new tests and imports, and with the rest of it undone. */
export function withOnlyNewTests(before: string, after: string, language: TestSyntax): string | undefined {
  const { old, now } = read(before, after, language);
  const diff = diffLines(old, now);
  return diff && undone(now, diff);
}

/** Both versions, each with the lines that new tests, their helpers and imports account for. */
function read(
  before: string,
  after: string,
  language: TestSyntax,
): Record<"old" | "now", Outline & Version> & { added: DeclaredTest[] } {
  const [old, now] = [outlineOf(before, language), outlineOf(after, language)];
  const [added, imports] = [newTests(old, now), onlyImportsMore(old, now)];
  return {
    old: { ...old, ignored: imports ? known(old) : [] },
    now: {
      ...now,
      ignored: [...(imports ? known(now) : []), ...added, ...(added.length > 0 ? newHelpers(old, now) : [])],
    },
    added,
  };
}

function onlyAddsRows(old: Outline & Version, now: Outline & Version, language: TestSyntax): boolean {
  const split = ({ tokens, ignored }: Outline & Version): Tables => tablesIn(outside(tokens, ignored), language);
  const [before, after] = [split(old), split(now)];
  return (
    onlyGainRows(before.tables, after.tables, language) &&
    meaningOf({ ...old, tokens: before.rest }, language) === meaningOf({ ...now, tokens: after.rest }, language)
  );
}

function isLeaf({ tests }: Outline, test: DeclaredTest): boolean {
  return !holds(test, tests[tests.indexOf(test) + 1]?.first ?? -1);
}

function leavesOf({ tests }: Outline): DeclaredTest[] {
  return tests.filter(({ isGroup }) => !isGroup);
}

function restOf(diff: DiffLine[] | undefined, testsBefore: DeclaredTest[] = [], testsAfter: DeclaredTest[] = []): Rest {
  if (!diff) return { line: 1, diff: "(rewritten throughout)", lines: [] };
  const [inOld, inNew] = [lineTest(testsBefore), lineTest(testsAfter)];
  const changed = diff.filter(({ mark }) => mark !== " ");
  const removed = new Set(changed.flatMap(({ mark, before }) => (mark === "-" ? before : [])));
  const added = new Set(changed.flatMap(({ mark, after }) => (mark === "+" ? after : [])));
  const touched = [...testsBefore.filter(holdsAnyOf(removed)), ...testsAfter.filter(holdsAnyOf(added))];
  return {
    tests: touched.map(({ name }) => name),
    line: (changed[0]?.after ?? 0) + 1,
    diff: hunksOf(diff),
    lines: changed.map(({ mark, text, before, after }) => ({
      mark,
      text: text.trim(),
      inTest: mark === "+" ? inNew(after) : inOld(before),
    })),
  };
}

function holdsAnyOf(lines: Set<number>): (test: Lines) => boolean {
  return ({ first, last }) =>
    Array.from({ length: last - first + 1 }, (_, at) => first + at).some((line) => lines.has(line));
}

/** A second test of an old one's name is not new: in Python it takes the first one's place. */
export function newTests(then: Outline, now: Outline): DeclaredTest[] {
  const old = new Set(then.tests.map(({ title }) => title));
  const present = new Set(now.tests.map(({ title }) => title));
  // A test that was renamed, or put in another group, is an old test that changed.
  const lost = then.tests.filter(({ title }) => !present.has(title));
  const bodies = new Set(lost.map((test) => bodyOf(then, test)));
  const names = new Set(lost.map(({ name }) => name));
  const altered = now.tests.filter(
    (test) => !old.has(test.title) && (names.has(test.name) || bodies.has(bodyOf(now, test))),
  );
  return now.tests.filter(
    (test) =>
      !old.has(test.title) &&
      !altered.some((other) => holds(test, other.first)) &&
      !PATCHES_ASSERTIONS.test(now.lines.slice(test.first, test.last + 1).join("\n")),
  );
}

/** Those whose names the file never used, so that no old test can come to call them. */
function newHelpers(then: Outline, now: Outline): Lines[] {
  const used = new Set(then.lines.join(" ").match(/[\w$]+/g));
  return now.helpers.filter(
    ({ name, first, last }) => !used.has(name) && !PATCHES_ASSERTIONS.test(now.lines.slice(first, last + 1).join("\n")),
  );
}

function known({ imports }: Outline): Lines[] {
  return imports.filter(({ bindings }) => bindings);
}

/** Whether every name that the old tests use still comes from where it did. */
function onlyImportsMore(then: Outline, now: Outline): boolean {
  const bound = ({ imports }: Outline): string[] =>
    imports.flatMap(({ bindings = [] }) => bindings.map(([name, source]) => `${name}\n${source}`));
  const [before, after] = [new Set(bound(then)), new Set(bound(now))];
  const body = outside(then.tokens, known(then));
  const used = new Set(body.filter((_, at) => body[at - 1]?.text !== ".").map(({ text }) => text));
  const differing = [...before, ...after].filter((binding) => before.has(binding) !== after.has(binding));
  return differing.every((binding) => !used.has(binding.slice(0, binding.indexOf("\n"))));
}

function outside(tokens: Token[], skipped: Lines[]): Token[] {
  const isSkipped = lineTest(skipped);
  return tokens.filter(({ line }) => !isSkipped(line));
}

/** The tokens without what a formatter changes: white space, the kind of quote, and marks that end a list or a line. */
function meaningOf({ tokens, lines: all, ignored }: Outline & Version, { blocks }: TestSyntax): string {
  const kept = outside(tokens, ignored);
  const words = kept.flatMap(({ text, kind, line }, at) => {
    const [previous, next] = [kept[at - 1], kept[at + 1]];
    const word = kind === "string" ? text.replace(/^'([^'"\\]*)'$/, '"$1"') : text.replace(/\s+/g, " ");
    if (blocks === "indentation") return line === previous?.endLine ? word : `\n${all[line]?.search(/\S/)} ${word}`;
    if (text === "return" && next?.line !== line) return "return\n";
    const endsLine = text === ";" && next?.line !== line && previous?.text !== ")";
    const endsCall = text === ";" && previous?.text === ")" && !/\b(if|for|while)\s*\(/.test(all[line] ?? "");
    return kind === "code" && (endsLine || endsCall || (text === "," && /^[)\]}]$/.test(next?.text ?? ""))) ? [] : word;
  });
  return words.join(" ");
}
