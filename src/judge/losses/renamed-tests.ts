/** A test that has another name or another group, and the same body, is still the same test. */
import type { Inventory } from "../../ecosystems/reports/inventory-file.ts";
import { type TestEntry, titleOf, wordsOf } from "../../ecosystems/reports/tests.ts";
import { namedOnlyIn } from "../../ecosystems/reports/unstable-names.ts";
import { bodyOf, type DeclaredTest } from "../reading/outline.ts";
import type { Snapshots } from "../snapshots.ts";
import type { Edits } from "../views.ts";
import type { MayGo } from "./allowed-losses.ts";
import { plain, testFilesOf } from "./match-tests.ts";

/** A test or a group whose title has left its file, and the present ones that have its body. */
interface Departure {
  old: DeclaredTest;
  copies: DeclaredTest[];
}

/**
 * A test that `after` no longer names was renamed if one that `before` did not have has its status and, but for the
 * name, its text. Each newcomer excuses one test.
 */
export async function renamed(snapshots: Snapshots, edits: Edits, before: Inventory, after: Inventory): Promise<MayGo> {
  if (edits.judged.length === 0 || (await namedOnlyIn(before, after)).length === 0) return () => false;
  const newcomers = new Set(await namedOnlyIn(after, before));
  const departures = await departuresIn(snapshots, edits);
  return (test) => {
    const own = departures.filter(({ old }) => isReportOf(test, old));
    // One name may hold another, so a deleted test must not be mistaken for a renamed one.
    if (own.some(({ old, copies }) => !old.isGroup && copies.length === 0)) return false;
    const successor = [...newcomers].find((other) => other.status === test.status && isCopyIn(own, other));
    return successor !== undefined && newcomers.delete(successor);
  };
}

/** Whether a test is an old one under another name, and so is not an added one. */
export async function newNamesIn(snapshots: Snapshots, edits: Edits): Promise<(test: TestEntry) => boolean> {
  const departures = edits.judged.length > 0 ? await departuresIn(snapshots, edits) : [];
  return (test) => isCopyIn(departures, test);
}

async function departuresIn(snapshots: Snapshots, edits: Edits): Promise<Departure[]> {
  const files = await testFilesOf(snapshots, edits);
  const byBody = new Map<string, DeclaredTest[]>();
  for (const { after } of files)
    for (const test of after.tests) {
      const body = plain(bodyOf(after, test));
      byBody.set(body, [...(byBody.get(body) ?? []), test]);
    }
  return files.flatMap(({ edit, old, before, after }) => {
    const staying = new Set(edit === old ? after.tests.map(({ title }) => title) : []);
    return before.tests
      .filter(({ title }) => !staying.has(title))
      .map((test) => ({ old: test, copies: byBody.get(plain(bodyOf(before, test))) ?? [] }));
  });
}

function isCopyIn(departures: Departure[], test: TestEntry): boolean {
  return departures.some(({ copies }) => copies.some((copy) => isReportOf(test, copy)));
}

/** Runners join a test's name to its groups, its class and its parameters each in their own way, so words are compared. */
function isReportOf(test: TestEntry, { title }: DeclaredTest): boolean {
  const reported = wordsOf(titleOf(test));
  return title.split(" > ").every((part) => reported.includes(wordsOf(part)));
}
