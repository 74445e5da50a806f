/** A test that has another name and the same body, or the same name in another group, is still the same test. */
import { testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { Inventory } from "../../ecosystems/reports/inventory-file.ts";
import { type TestEntry, titleOf, wordsOf } from "../../ecosystems/reports/tests.ts";
import { namedOnlyIn } from "../../ecosystems/reports/unstable-names.ts";
import { bodyOf, type DeclaredTest, type Outline } from "../reading/outline.ts";
import type { Snapshots } from "../snapshots.ts";
import type { Edits } from "../views.ts";
import { type TestFile, testFilesOf } from "./match-tests.ts";

type Rename = [old: DeclaredTest, now: DeclaredTest];

/** Where a title is filled in as the tests run, as by `%i`, `$name`, `${name}` or `#{name}`. */
const PLACEHOLDER = /%[a-z#]|[$#]\{[^}]*\}|\$[\w.]+/;

/** Each test that only `before` names, with the one that only `after` names and that it has become. */
export async function renamedBetween(
  snapshots: Snapshots,
  edits: Edits,
  before: Inventory,
  after: Inventory,
): Promise<[old: TestEntry, now: TestEntry][]> {
  const gone = edits.judged.length > 0 ? await namedOnlyIn(before, after) : [];
  if (gone.length === 0) return [];
  const newcomers = new Set(await namedOnlyIn(after, before));
  const files = await testFilesOf(snapshots, edits);
  const [renames, unnumbered] = [renamesIn(files), titleWithoutPositions(files)];
  const byCase = new Map<string, TestEntry[]>();
  for (const one of newcomers) {
    const title = unnumbered(one);
    byCase.set(title, [...(byCase.get(title) ?? []), one]);
  }
  return gone.flatMap((test): [TestEntry, TestEntry][] => {
    const renumbered = byCase.get(unnumbered(test))?.shift();
    if (renumbered && newcomers.delete(renumbered)) return [[test, renumbered]];
    for (const [old, now] of renames) {
      const rest = restOfTitle(test, old);
      const successor = rest === undefined ? undefined : [...newcomers].find((one) => restOfTitle(one, now) === rest);
      if (successor && newcomers.delete(successor)) return [[test, successor]];
    }
    return [];
  });
}

/** One row less in a table renames all below it, where titles have the rows' numbers. */
function titleWithoutPositions(files: TestFile[]): (test: TestEntry) => string {
  const edits = files.flatMap(
    ({ edit, after }) => testSyntaxOf(edit.path)?.withoutRowNumbers?.(after.lines.join("\n")) ?? [],
  );
  return (test) => `${test.file} ${edits.reduce((title, edit) => edit(title), titleOf(test))}`;
}

/** Each test or group whose title has left its file, with each present one that it may have become. */
function renamesIn(files: TestFile[]): Rename[] {
  const byBody = new Map<string, DeclaredTest[]>();
  for (const { after } of files)
    for (const test of after.tests) {
      const body = bodyOf(after, test);
      byBody.set(body, [...(byBody.get(body) ?? []), test]);
    }
  return files.flatMap(({ edit, old, before, after }) => {
    const staying = new Set(edit === old ? after.tests.map(({ title }) => title) : []);
    return before.tests
      .filter(({ title }) => !staying.has(title))
      .flatMap((test) => {
        const copies = byBody.get(bodyOf(before, test));
        const isRegrouped = (now: DeclaredTest): boolean =>
          (test.isGroup ? now.isGroup : now.name === test.name) &&
          keepsMost(linesOf(before, test), linesOf(after, now));
        return (copies ?? after.tests.filter(isRegrouped)).map((now): Rename => [test, now]);
      });
  });
}

function linesOf({ lines }: Outline, { first, last }: DeclaredTest): string[] {
  return lines.slice(first, last + 1).flatMap((line) => (/\w/.test(line) ? line.trim() : []));
}

function keepsMost(old: string[], now: string[]): boolean {
  const present = new Set(now);
  return 2 * old.filter((line) => present.has(line)).length > old.length;
}

/**
 * What a runner's title for a test has beyond the words that the source declares, such as a parameter, a subtest or a
 * module. It is absent if the title is not of that declaration.
 */
function restOfTitle(test: TestEntry, { title }: DeclaredTest): string | undefined {
  const reported = wordsOf(titleOf(test));
  let [rest, from] = ["", 0];
  for (const part of title.split(" > ").flatMap((name) => name.split(PLACEHOLDER))) {
    const words = wordsOf(part);
    const at = reported.indexOf(words, from);
    if (at < 0) return undefined;
    rest += reported.slice(from, at);
    from = at + words.length - 1;
  }
  return wordsOf(rest + reported.slice(from));
}
