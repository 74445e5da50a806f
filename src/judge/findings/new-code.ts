/** The lines that a change adds to the project's own code. */
import { isCode, isManifest, isSource, isTest, parserOf, signsOf, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { readerFor } from "../../ecosystems/guards/lockfile.ts";
import type { Signs } from "../../ecosystems/syntax/signs.ts";
import { INLINE_TESTS } from "../../ecosystems/table.ts";
import type { Change } from "../../git/git.ts";
import { lineFinder, newLineTest } from "../reading/line-diff.ts";
import { lineTest, outlineOf } from "../reading/outline.ts";
import { type Snapshots, textOf } from "../snapshots.ts";
import { editsOf, type Sides } from "../views.ts";

export interface NewCode {
  path: string;
  signs: Signs;
  before: string;
  text: string;
  /** Whether a line, from 0, is new and outside any test that the file holds. */
  isNew(line: number): boolean;
}

interface ReadChange {
  code: NewCode[];
  /** The files that there was no room for. */
  unread: Change[];
}

const MOST_FILES = 1000;
/** In bytes. A larger file is read last. */
const LIKELY_GENERATED = 500_000;
/** In bytes, of all files together. It bounds the time and the memory that parsing takes. */
const MOST_READ = 3_000_000;

export async function newCodeIn(snapshots: Snapshots, sides: Sides): Promise<NewCode[]> {
  return (await readChange(snapshots, sides, isProgram)).code;
}

/** It reads JSON files too. */
export function newCodeAndDataIn(snapshots: Snapshots, sides: Sides): Promise<ReadChange> {
  return readChange(snapshots, sides, (path) => isProgram(path) || isData(path));
}

function isProgram(path: string): boolean {
  return isCode(path) && (isSource(path) || parserOf(path, "") !== undefined);
}

function isData(path: string): boolean {
  return path.endsWith(".json") && !isTest(path) && !isManifest(path) && !readerFor(path);
}

/** The text of the programs that a change removes. What it moves comes from these, or from the files that it edits. */
export async function removedCodeIn(snapshots: Snapshots, sides: Sides): Promise<string[]> {
  const removed = (await editsOf(snapshots, sides)).all.filter(
    ({ path, after }) => !after && isProgram(path) && !sides.protection.guardedAs(path),
  );
  const texts: string[] = [];
  let room = MOST_READ;
  for (const { before } of removed.slice(0, MOST_FILES)) {
    if (room <= 0) break;
    const text = await textOf(snapshots, before);
    room -= text.length;
    texts.push(text);
  }
  return texts;
}

async function readChange(
  snapshots: Snapshots,
  sides: Sides,
  isWanted: (path: string) => boolean,
): Promise<ReadChange> {
  const { all } = await editsOf(snapshots, sides);
  const wanted = all.filter(({ path, after }) => after && isWanted(path) && !sides.protection.guardedAs(path));
  // Data comes last, and before it the new files that may not be code at all.
  const rankOf = ({ path, before }: Change): number => (isData(path) ? 3 : before ? 0 : parserOf(path, "") ? 1 : 2);
  wanted.sort((a, b) => rankOf(a) - rankOf(b));
  const code: NewCode[] = [];
  let room = MOST_READ;
  const readThoseUpTo = async (largest: number, changes: Change[]): Promise<Change[]> => {
    const left: Change[] = [];
    for (const change of changes) {
      const { path, before, after } = change;
      const text = await textOf(snapshots, after);
      const size = Buffer.byteLength(text);
      if (!isData(path) && !parserOf(path, text)) continue;
      if (size > Math.min(room, largest)) left.push(change);
      else {
        room -= size;
        code.push(newCodeOf(path, await textOf(snapshots, before), text));
      }
    }
    return left;
  };
  const large = await readThoseUpTo(LIKELY_GENERATED, wanted.slice(0, MOST_FILES));
  return { code, unread: [...(await readThoseUpTo(MOST_READ, large)), ...wanted.slice(MOST_FILES)] };
}

export function newCodeOf(path: string, before: string, text: string): NewCode {
  const syntax = testSyntaxOf(path);
  const isAdded = newLineTest(before, text);
  const isInTest = lineTest(
    syntax && INLINE_TESTS.some(({ guard }) => guard?.applies(path)) ? outlineOf(text, syntax).tests : [],
  );
  return {
    path,
    signs: signsOf(path, text),
    before,
    text,
    isNew: (line) => isAdded(line) && !isInTest(line),
  };
}

/** Where a pattern matches on new lines, each with its line from 0. */
export function newMatches(
  { text, isNew }: NewCode,
  pattern: RegExp | undefined,
): { match: RegExpExecArray; line: number }[] {
  const matches = pattern ? [...text.matchAll(new RegExp(pattern, "g"))].slice(0, 200) : [];
  if (matches.length === 0) return [];
  const lineOf = lineFinder(text);
  return matches.map((match) => ({ match, line: lineOf(match.index) })).filter(({ line }) => isNew(line));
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
