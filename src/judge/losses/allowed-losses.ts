/** The tests that may disappear without approval: the agent's own, those in unprotected files, and those that moved. */
import { join } from "node:path/posix";
import { isTest } from "../../ecosystems/conventions.ts";
import { Bag } from "../../ecosystems/reports/bag.ts";
import { lostTests } from "../../ecosystems/reports/inventory.ts";
import type { Inventory } from "../../ecosystems/reports/inventory-file.ts";
import type { TestEntry } from "../../ecosystems/reports/tests.ts";
import { formatNamed } from "../../ecosystems/table.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import { LARGEST_SOURCE, type Snapshots } from "../snapshots.ts";
import type { Sides } from "../views.ts";

export type MayGo = (test: TestEntry) => boolean;

const MOST_FILES_READ = 200;

/** A test of `from` may go if its file has changed, and either the agent added the test or the file is unprotected. */
export async function ownOrLifted(
  snapshots: Snapshots,
  { base, candidate, protection }: Sides,
  from: Snapshot,
): Promise<MayGo> {
  const edited = (await snapshots.changes(from.commit, candidate.commit)).flatMap(({ path, before }) =>
    before ? path : [],
  );
  const sinceBase = from.tree === base.tree ? [] : await snapshots.changes(base.commit, from.commit);
  const own = edited.filter((path) => sinceBase.some((change) => change.path === path && !change.before));
  const extended = edited.filter((path) => sinceBase.some((change) => change.path === path && change.before));
  const free = [...own, ...edited.filter(protection.lifted)];
  const read = async ({ commit }: Snapshot, paths: string[]): Promise<string> => {
    const texts: string[] = [];
    for (const path of paths.slice(0, MOST_FILES_READ))
      texts.push(`${(await snapshots.read(commit, path, LARGEST_SOURCE)) ?? ""}`);
    return texts.join("\n").replace(/\\(?=["'`])/g, "");
  };
  const [freeText, extendedText, baseText] = [
    await read(from, free),
    await read(from, extended),
    await read(base, extended),
  ];
  const ownTestFile = [...own, ...extended].some(isTest);

  return ({ file, suite, name }) => {
    const path = file === undefined ? undefined : join(protection.rules.dir, file);
    // In a workspace, a runner's paths start at its own package.
    const isIn = (paths: string[]): boolean => paths.some((other) => other === path || other.endsWith(`/${file}`));
    if (file !== undefined && isIn(free)) return true;
    if (path !== undefined && protection.covers(path) && !isIn(extended)) return false;
    if (name === "") return ownTestFile || edited.some(protection.lifted);
    const names = [
      name
        .replace(/\[.*\]$/, "")
        .split(/::|\//)
        .at(-1),
      name.split("/")[0],
      suite.split(" > ").at(-1),
    ].filter((text) => text !== undefined && text.length > 0) as string[];
    if (names.some((text) => declares(freeText, text))) return true;
    // A test that the agent added to a file of the base shows as a name that the base did not have.
    const [bare = name] = names;
    if (extendedText.includes(bare))
      return !baseText.includes(bare) || (declares(extendedText, bare) && !declares(baseText, bare));
    // A name may be computed. That excuses only a test that the base did not have.
    return ownTestFile;
  };
}

/** Whether a source gives a test this name: as a whole string, as a function, or by a template that begins like it. */
function declares(source: string, name: string): boolean {
  const forms = [`"${name}"`, `'${name}'`, `\`${name}\``, ` ${name}(`, `mod ${name} `, `class ${name}`];
  if (forms.some((form) => source.includes(form))) return true;
  const templates = source.matchAll(/\(\s*["'`]([^"'`$%\n]{3,})(?:[$%]|["']\s*\+)/g);
  return [...templates].some(([, beginning = ""]) => name.startsWith(beginning));
}

/**
 * A test has moved if one of the same status has appeared elsewhere with its name, or is what it was renamed to. Each
 * newcomer excuses one test.
 */
export async function moved(before: Inventory, after: Inventory, renames: [TestEntry, TestEntry][]): Promise<MayGo> {
  const newcomers = new Bag();
  for (const [old, { status }] of renames) newcomers.add(withoutPlace({ ...old, status }));
  await lostTests(after, before, (test) => {
    newcomers.add(withoutPlace(test));
    return true;
  });
  return (test) => newcomers.take(withoutPlace(test)) > 0;
}

function withoutPlace({ format, suite, name, status }: TestEntry): TestEntry {
  const group = formatNamed(format)?.groupOf?.(suite) ?? suite;
  return { format, suite: group, name: `${status} ${name}`, status };
}
