/** Finds the tests and the imports of a test file, each as a range of whole lines. */

import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { nesting, type Token, tokensOf } from "../../ecosystems/syntax/tokens.ts";

/** From 0, with both ends included. */
export interface Lines {
  first: number;
  last: number;
}

export interface DeclaredTest extends Lines {
  name: string;
  /** Its name after those of its groups. */
  title: string;
  isGroup: boolean;
  /** Whether it, or a group that holds it, is marked never to run. */
  isSkipped: boolean;
}

export interface Outline {
  lines: string[];
  tokens: Token[];
  /** A group comes before the tests in it. */
  tests: DeclaredTest[];
  /** Functions and types at the top level, with no decorator. */
  helpers: (Lines & { name: string })[];
  /** `bindings` is absent where pawl cannot tell what the import does. */
  imports: (Lines & { bindings: ReturnType<TestSyntax["bindings"]> })[];
}

/** The tokens from one that begins a line to the last of that line. */
interface Row {
  from: number;
  to: number;
  /** How many brackets are open as it begins, and as it ends. */
  depth: number;
  endDepth: number;
}

const LONGEST_HEADING = 40;
/** A comment that a tool obeys is no part of the test below it. */
const DIRECTIVE = /@ts-|eslint|biome-|go:build|\+build|noqa|type:|pragma|istanbul|c8 |v8 |-environment|rubocop/;

export function outlineOf(source: string, language: TestSyntax): Outline {
  const text = source.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const [lines, tokens] = [text.split("\n"), tokensOf(text, language.tokens)];
  const rows = rowsOf(tokens);
  const outline: Outline = { lines, tokens, tests: [], helpers: [], imports: [] };
  const file = { ...outline, rows, language };
  const groups: DeclaredTest[] = [];
  for (const [index, row] of rows.entries()) {
    const { line, kind } = tokens[row.from] as Token;
    if (kind !== "code" || !beginsStatement(file, index)) continue;
    const heading = lines
      .slice(line, line + LONGEST_HEADING)
      .join("\n")
      .trimStart();
    const declared = language.test.exec(heading)?.groups?.name;
    const name = declared ?? ownGroupAt(file, index, heading);
    const end = name === undefined ? undefined : endOfTest(file, index);
    if (name !== undefined && end !== undefined) {
      while ((groups.at(-1)?.last ?? line) < line) groups.pop();
      const title = [groups.at(-1)?.title, name].filter(Boolean).join(" > ");
      const first = firstLineOf(file, index);
      const isMarked = lines.slice(first, line + 1).some((above) => language.skipped?.test(above.trimStart()));
      const isGroup = declared === undefined || (language.group?.test(heading) ?? false);
      const isSkipped = groups.at(-1)?.isSkipped || isMarked;
      const test = { name, title, first, last: lastLineOf(file, end), isGroup, isSkipped };
      outline.tests.push(test);
      groups.push(test);
    } else if (language.import.test(heading)) {
      const last = endOfStatement(rows, index);
      const words = tokens.slice(row.from, (rows[last] as Row).to + 1).filter((token) => token.kind !== "comment");
      const bindings = language.bindings(words.map(({ text }) => text).join(" "));
      outline.imports.push({ first: line, last: lastLineOf(file, last), bindings });
    } else if (row.depth === 0 && /^\S/.test(lines[line] ?? "")) {
      const helper = language.helper?.exec(heading)?.groups?.name;
      const last = helper && !isDecorated(file, index) ? endOfTest(file, index) : undefined;
      if (helper && last !== undefined)
        outline.helpers.push({ name: helper, first: firstLineOf(file, index), last: lastLineOf(file, last) });
    }
  }
  return outline;
}

export function holds({ first, last }: Lines, line: number): boolean {
  return first <= line && line <= last;
}

/** Tells quickly whether a line is in any of these ranges. */
export function lineTest(ranges: Lines[]): (line: number) => boolean {
  const all = new Set<number>();
  for (const { first, last } of ranges) for (let line = first; line <= last; line++) all.add(line);
  return (line) => all.has(line);
}

/** A test's text without its name, its comments and what a formatter changes. It is known by this after a change of name. */
export function bodyOf({ lines }: Outline, { first, last, name }: DeclaredTest): string {
  const code = lines.slice(first, last + 1).filter((line) => !/^\s*(\/\/|#(?!\[)|\/?\*( |\*|\/|$))/.test(line));
  return plain(code.join("").replace(name, "")).replace(/\s+/g, "");
}

/** Without the marks that a formatter changes. */
export function plain(text: string): string {
  return text.replace(/[\\"'`;,]/g, "");
}

type File = Outline & { rows: Row[]; language: TestSyntax };

function rowsOf(tokens: Token[]): Row[] {
  const rows: Row[] = [];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.line !== tokens[index - 1]?.endLine) rows.push({ from: index, to: index, depth, endDepth: depth });
    depth += nesting(token);
    Object.assign(rows.at(-1) as Row, { to: index, endDepth: depth });
  }
  return rows;
}

function textOf({ lines, tokens, rows }: File, index: number): string {
  return lines[tokens[rows[index]?.from ?? -1]?.line ?? -1] ?? "";
}

function lastLineOf({ tokens, rows }: File, index: number): number {
  return (tokens[(rows[index] as Row).to] as Token).endLine;
}

function codeOf({ tokens, rows }: File, first: number, last = first): Token[] {
  return tokens.slice(rows[first]?.from, (rows[last]?.to ?? 0) + 1).filter(({ kind }) => kind !== "comment");
}

/** Under `if (x)` with no braces, a new test would take the place of the statement that was there. */
function beginsStatement(file: File, index: number): boolean {
  const { rows, language } = file;
  if (language.blocks === "indentation") return rows[index]?.depth === 0;
  let before = index - 1;
  while (before >= 0 && codeOf(file, before).length === 0) before--;
  if (before < 0) return true;
  const [last, line] = [codeOf(file, before).at(-1) as Token, textOf(file, before)];
  if (last.kind === "code" && /^(else|return|await|=>|[=,(.?:&|+]+)$/.test(last.text)) return false;
  return !(last.text === ")" && /\b(if|for|while)\s*\(/.test(line));
}

/** The name of the group that begins at this row, where a function of the project's own makes it. */
function ownGroupAt(file: File, index: number, heading: string): string | undefined {
  const { language, rows } = file;
  const name = language.ownGroup?.exec(heading)?.groups?.name;
  const inside = name === undefined ? [] : rows.slice(index + 1, endOfStatement(rows, index));
  return inside.some((_, at) => language.test.test(textOf(file, index + 1 + at).trimStart())) ? name : undefined;
}

function isDecorated(file: File, index: number): boolean {
  const above = file.rows.slice(0, index).findLastIndex(({ depth }, at) => depth === 0 && codeOf(file, at).length > 0);
  return textOf(file, above).startsWith("@");
}

function endOfStatement(rows: Row[], index: number): number {
  const { depth } = rows[index] as Row;
  let last = index;
  while ((rows[last] as Row).endDepth > depth && last + 1 < rows.length) last++;
  return last;
}

/** The last row of the test that begins at this one, unless something else shares a line with it. */
function endOfTest(file: File, index: number): number | undefined {
  const { rows, language } = file;
  if (language.blocks === "indentation") return endOfIndented(file, index);
  let last = endOfStatement(rows, index);
  // Attributes and annotations stand on lines of their own.
  for (let first = index; /^\s*(@|#\[)/.test(textOf(file, first)) && codeOf(file, last).at(-1)?.text !== "}"; ) {
    first = last + 1;
    if (first >= rows.length) return undefined;
    last = endOfStatement(rows, first);
  }
  // The body's bracket may stand on a line of its own.
  const isOpen = ![";", "}"].includes(codeOf(file, last).at(-1)?.text ?? "");
  if (isOpen && last + 1 < rows.length && codeOf(file, last + 1)[0]?.text === "{")
    last = endOfStatement(rows, last + 1);
  const code = codeOf(file, index, last);
  let depth = 0;
  for (const [at, token] of code.entries()) {
    depth += nesting(token);
    const next = code[at + 1];
    const goesOn = next === undefined || (next.text === ";" && at + 2 === code.length);
    const ends = token.text === ";" || token.text === "}" || (token.text === ")" && /^[,&|?]/.test(next?.text ?? ""));
    if (depth < 0 || (depth === 0 && token.kind === "code" && ends && !goesOn)) return undefined;
  }
  return depth === 0 ? last : undefined;
}

function endOfIndented(file: File, index: number): number {
  const { rows, tokens } = file;
  const indent = (at: number): number => textOf(file, at).search(/\S/);
  let last = index;
  for (let next = index + 1; next < rows.length; next++) {
    const { depth, from } = rows[next] as Row;
    if (depth > 0 || indent(next) > indent(index)) last = next;
    else if (tokens[from]?.kind !== "comment")
      return indent(next) === indent(index) && textOf(file, next).trim() === "end" ? next : last;
  }
  return last;
}

/** A test begins at its decorators, and at the comments above it. */
function firstLineOf(file: File, index: number): number {
  const { rows, tokens, language } = file;
  const { depth } = rows[index] as Row;
  let first = index;
  while (first > 0) {
    let above = first - 1;
    while (above > 0 && (rows[above] as Row).depth > depth) above--;
    const text = textOf(file, above).trimStart();
    const isRemark = codeOf(file, above).length === 0 && !DIRECTIVE.test(tokens[rows[above]?.from ?? 0]?.text ?? "");
    if (!isRemark && !language.prefix?.test(text)) break;
    first = above;
  }
  return (tokens[(rows[first] as Row).from] as Token).line;
}
