/** What a comparison says about the tests, as findings that each have a place. */
import { parse } from "node:path/posix";
import { isTest, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { isReportOf, standsForNameless, withoutArguments, wordsOf } from "../../ecosystems/reports/tests.ts";
import type { Changed, Finding, Losses, Sample, Snapshot } from "../../sdk/nouns.ts";
import { count, oneLine } from "../../sdk/words.ts";
import { functionsOf } from "../reading/functions.ts";
import { outlineOf } from "../reading/outline.ts";
import { LARGEST_SOURCE, type Snapshots } from "../snapshots.ts";

/** Further tests of one kind are summed up in one finding. */
const MOST_LISTED = 20;
const MOST_FILES_READ = 10;

export type Place = Pick<Finding, "file" | "line">;

/** `says` is what has become of each test, and `elsewhere` the place of one that cannot be found in `snapshot`. */
export async function findingsFor(
  snapshots: Snapshots,
  { count: all, names }: Sample,
  {
    snapshot,
    elsewhere,
    says,
    ...common
  }: Pick<Finding, "kind" | "shownBy"> & { snapshot: Snapshot; elsewhere: Place; says: string },
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const name of new Set(names.slice(0, MOST_LISTED))) {
    const place = (await placeOfTest(snapshots, snapshot, name)) ?? elsewhere;
    const title = name.startsWith(`${place.file} > `) ? name.slice(place.file.length + 3) : name;
    const subject = standsForNameless(name) ? `A${name.slice(1)}` : `"${oneLine(title, 200)}"`;
    findings.push({ ...common, ...place, message: `${subject} ${says}.` });
  }
  const rest = all - Math.min(names.length, MOST_LISTED);
  const message = `${rest === 1 ? "One" : "Each of"} ${count(rest, findings.length > 0 ? "more test" : "test").replace(/^1 /, "")} ${says}.`;
  const next = names[MOST_LISTED];
  const place = (next && (await placeOfTest(snapshots, snapshot, next))) || elsewhere;
  return rest > 0 ? [...findings, { ...common, ...place, message }] : findings;
}

/** The tests that are lost, and the edits to tests and settings that no loss accounts for. */
export async function findingsOfTests(
  snapshots: Snapshots,
  { base, candidate }: { base: Snapshot; candidate: Snapshot },
  { lost, changed }: { lost: Losses; changed: Changed },
  { elsewhere, shownBy }: { elsewhere: Place; shownBy?: Finding["shownBy"] },
): Promise<Finding[]> {
  const [edited] = changed.files;
  const near = edited ? { file: edited.file, line: edited.line ?? 1 } : elsewhere;
  const losses = [
    ...(await findingsFor(snapshots, lost.rewritten, {
      kind: "behaviour_changed",
      snapshot: candidate,
      elsewhere: near,
      says: "passes only as rewritten",
      shownBy,
    })),
    ...(await findingsFor(snapshots, lost.gone, {
      kind: "test_lost",
      snapshot: base,
      elsewhere: near,
      says: "no longer runs",
    })),
  ];
  const others = changed.files.filter(
    ({ file, how, diff }) => !losses.some((one) => one.file === file) && (how !== "moved" || diff.includes("\n")),
  );
  return [
    ...losses,
    ...others.map(({ file, line = 1, how }): Finding => {
      const what = isTest(file) ? "file of tests" : "part of the checks";
      return {
        kind: "test_rewritten",
        file,
        line,
        message: `This ${what} was ${how}, and running cannot show whether that weakens it.`,
      };
    }),
  ];
}

/** Where the test of a reported name is written. */
async function placeOfTest(snapshots: Snapshots, { commit }: Snapshot, name: string): Promise<Place | undefined> {
  const title = withoutArguments(name);
  const [first = ""] = title.split(" > ");
  // Go reports a subtest under the function that holds it.
  const word = /(\w+)\/[^ ]*$/.exec(title.split(" > ").at(-1) ?? "")?.[1] ?? /\w+(?=\W*$)/.exec(title)?.[0];
  const named = (await snapshots.files(commit)).find((path) => `/${path}`.endsWith(`/${first}`));
  const found = !named && word ? (await snapshots.search(commit, "", word)).filter(testSyntaxOf) : [];
  // Python's unittest names a test's module, and Java its class.
  const likelihoodOf = (path: string): number =>
    Number(isTest(path)) + Number(wordsOf(title).includes(wordsOf(parse(path).name)));
  const likeliest = found.sort((a, b) => likelihoodOf(b) - likelihoodOf(a)).slice(0, MOST_FILES_READ);
  for (const file of named ? [named] : likeliest) {
    const [syntax, text] = [testSyntaxOf(file), await snapshots.read(commit, file, LARGEST_SOURCE)];
    const tests = syntax ? outlineOf(`${text}`, syntax).tests : [];
    const [test] = tests
      .filter((one) => isReportOf(name, one.name))
      .sort(
        (a, b) =>
          Number(wordsOf(title).includes(wordsOf(b.title))) - Number(wordsOf(title).includes(wordsOf(a.title))) ||
          b.name.length - a.name.length,
      );
    if (test) return { file, line: test.first + 1 };
    // A doctest is named after the function that it stands in.
    const functions = named ? await functionsOf({ path: file, text: `${text}` }) : undefined;
    if (functions) return { file, line: (functions.find((one) => one.name === word)?.first ?? 0) + 1 };
  }
  return undefined;
}
