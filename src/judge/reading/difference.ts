/** What an edit did to a guarded file, beyond adding whole tests, importing more, and moving white space. */
import { diffArrays } from "diff";
import { oneLine } from "../../workflow/words.ts";
import { type Language, languageOf } from "./languages.ts";
import { type Lines, type Outline, outlineOf } from "./outline.ts";
import type { Token } from "./tokens.ts";

export interface Difference {
  /** The titles of the whole tests that it added. */
  added: string[];
  /** Whether it left the file with more in it, where that is not read test by test. */
  grew: boolean;
  /** The rest of the edit, as the hunks of a diff, and the line of the new file where they begin. */
  rest?: { line: number; diff: string };
}

/** A line of a file, under the number that it has there. */
interface Numbered {
  number: number;
  text: string;
}

const LARGEST_READ = 1024 * 1024;
const MOST_EDITS = 3000;
const CONTEXT = 2;
/** A new test that assigns to an assertion reaches the other tests too. */
const PATCHES_ASSERTIONS = /\b(assert|expect|chai|TestCase)\w*(\.\w+)*\s*=[^=>]/;

/** Settings are read line by line, and so is a test whose language pawl does not know. */
export function differenceOf(path: string, before: string, after: string, kind: "test" | "settings"): Difference {
  if (Math.max(before.length, after.length) > LARGEST_READ || `${before}${after}`.includes("\0"))
    return {
      added: [],
      grew: after.length > before.length,
      rest: { line: 1, diff: "(too large to show, or not text)" },
    };
  const language = kind === "test" ? languageOf(path) : undefined;
  if (!language) {
    const [then, now] = [numbered(before.split("\n"), []), numbered(after.split("\n"), [])];
    const size = (text: string): number => text.match(kind === "test" ? /\S.*/g : /\S.*?(?:[,{[]|$)/gm)?.length ?? 0;
    return { added: [], grew: size(after) > size(before), rest: hunksOf(then, now) };
  }

  const [then, now] = [outlineOf(lines(before), language), outlineOf(lines(after), language)];
  const added = newTests(then, now);
  const imports = onlyImportsMore(then, now);
  const [skipThen, skipNow] = [imports ? known(then) : [], [...(imports ? known(now) : []), ...added]];
  const leaves = now.tests.filter(
    (test, index) => added.some((range) => holds(range, test.first)) && !holds(test, now.tests[index + 1]?.first ?? -1),
  );
  const same = meaningOf(then, skipThen, language) === meaningOf(now, skipNow, language);
  const rest = same ? undefined : hunksOf(numbered(then.lines, skipThen), numbered(now.lines, skipNow));
  return { added: leaves.map(({ title }) => title), grew: false, rest };
}

function lines(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

function holds({ first, last }: Lines, line: number): boolean {
  return first <= line && line <= last;
}

/** A second test of an old one's name is not new: in Python it takes the first one's place. */
function newTests(then: Outline, now: Outline): Outline["tests"] {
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

function bodyOf({ lines: all }: Outline, { first, last, name }: Outline["tests"][number]): string {
  return all
    .slice(first, last + 1)
    .join("")
    .replace(name, "")
    .replace(/\s+/g, "");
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

function lineTest(ranges: Lines[]): (line: number) => boolean {
  const all = new Set<number>();
  for (const { first, last } of ranges) for (let line = first; line <= last; line++) all.add(line);
  return (line) => all.has(line);
}

/** The tokens without what a formatter changes: white space, the kind of quote, and marks that end a list or a line. */
function meaningOf({ tokens, lines: all }: Outline, skipped: Lines[], { blocks }: Language): string {
  const kept = outside(tokens, skipped);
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

function numbered(all: string[], skipped: Lines[]): Numbered[] {
  const isSkipped = lineTest(skipped);
  return all.flatMap((text, line) =>
    isSkipped(line) || !text.trim() ? [] : { number: line + 1, text: text.trimEnd() },
  );
}

function hunksOf(then: Numbered[], now: Numbered[]): Difference["rest"] {
  const texts = (all: Numbered[]): string[] => all.map(({ text }) => text);
  const parts = diffArrays(texts(then), texts(now), { maxEditLength: MOST_EDITS });
  if (!parts) return { line: 1, diff: "(rewritten throughout)" };
  let at = 0;
  const rows = parts.flatMap(({ value, added, removed }) =>
    value.map((text) => {
      const number = now[removed ? at : at++]?.number ?? (now.at(-1)?.number ?? 0) + 1;
      return { mark: added ? "+" : removed ? "-" : " ", text, number };
    }),
  );
  const isChanged = (index: number): boolean => (rows[index]?.mark ?? " ") !== " ";
  const isShown = (index: number): boolean =>
    index >= 0 && Array.from({ length: 2 * CONTEXT + 1 }).some((_, step) => isChanged(index + step - CONTEXT));
  const shown = rows.flatMap(({ mark, text, number }, index) => {
    const row = mark + (text.length > 300 ? oneLine(text, 300) : text);
    return !isShown(index) ? [] : isShown(index - 1) ? [row] : [`@@ line ${number} @@`, row];
  });
  const line = rows.find(({ mark }) => mark !== " ")?.number ?? 1;
  return { line, diff: shown.join("\n") || "(only its white space, which may matter here)" };
}
