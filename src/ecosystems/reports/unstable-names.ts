/** Finds the tests whose names change from run to run, as when they hold a UUID, a time or a port. */

import { Bag } from "./bag.ts";
import { eachEntry, type Inventory } from "./inventory-file.ts";
import { isNamedLike, type TestEntry, titleOf, type UnstableName } from "./tests.ts";

const MOST_UNSTABLE = 500;
const WORD = /[\w.:+/=-]+|./gs;

/** The named tests of one run that the other lacks. */
export async function namedOnlyIn(inventory: Inventory, other: Inventory): Promise<TestEntry[]> {
  const [shared, found]: [Bag, TestEntry[]] = [new Bag(), []];
  await eachEntry(other, (entry) => shared.add(entry));
  await eachEntry(inventory, (entry) => {
    if (entry.name && !entry.kind && !shared.take(entry) && found.length < MOST_UNSTABLE) found.push(entry);
  });
  return found;
}

/** Compares two runs of the same files. Each name that only the first has is paired with the nearest of the second's. */
export async function unstableNames(first: Inventory, second: Inventory): Promise<UnstableName[]> {
  const [gone, come] = [await namedOnlyIn(first, second), await namedOnlyIn(second, first)];
  const found = new Map<string, UnstableName>();
  for (const entry of gone) {
    const { format, file } = entry;
    const [nearest] = come
      .filter((other) => other.format === format && other.file === file)
      .map((other) => sharedEnds(titleOf(entry), titleOf(other)))
      .sort((a, b) => b.begins.length + b.ends.length - a.begins.length - a.ends.length);
    if (nearest) found.set(JSON.stringify([format, file, nearest]), { format, file, ...nearest, except: [] });
  }
  const changing = new Set(gone.map(titleOf));
  await eachEntry(first, (entry) => {
    for (const name of found.values())
      if (!changing.has(titleOf(entry)) && name.except.length < MOST_UNSTABLE && isNamedLike(entry, name))
        name.except.push(titleOf(entry));
  });
  return [...found.values()];
}

/** Two times may share their first digits by chance, so whole words are compared. */
function sharedEnds(one: string, other: string): Pick<UnstableName, "begins" | "ends"> {
  const [words, others]: [string[], string[]] = [one.match(WORD) ?? [], other.match(WORD) ?? []];
  const first = words.findIndex((word, at) => word !== others[at]);
  const start = first < 0 ? words.length : first;
  const last = words.findLastIndex((word, at) => at < start || word !== others[at + others.length - words.length]);
  return { begins: words.slice(0, start).join(""), ends: words.slice(last + 1).join("") };
}
