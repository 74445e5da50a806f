import type { Guard } from "../../guards/guard.ts";
import { codeOf, type Item, itemsOf } from "./items.ts";

/**
 * Rust keeps unit tests in the file that they test. This part is each one that the original has, layout aside, with
 * the helpers and macros beside it.
 */
export const rustTests: Guard = {
  applies: (path) => path.endsWith(".rs"),
  describe: (path, text) =>
    itemsOf(text).tests.length + helpersOf(text).length > 0 ? `the tests in ${path}` : undefined,
  revert(original, delivered, { previous }) {
    if (original === undefined) return delivered;
    const [{ tests, modules }, helpers] = [itemsOf(original), helpersOf(original)];
    if (delivered === undefined) return tests.length + helpers.length > 0 ? previous : delivered;
    // New tests may need the helpers as they are now, so a change to one takes its whole module back.
    const kept = new Set(helpersOf(delivered));
    const edited = helpers.every((helper) => kept.has(helper)) ? delivered : withTestModulesOf(original, delivered);
    const wanted = new Set(tests.map((test) => signature(original, test)));
    const altered = (source: string): Item[] => {
      const present = new Set(itemsOf(source).tests.map((test) => signature(source, test)));
      return tests.filter((test) => !present.has(signature(original, test)));
    };

    const restore = (source: string, test: Item): string => {
      const now = itemsOf(source);
      const namesakes = now.tests.filter(({ path }) => path === test.path);
      if (namesakes.some((other) => signature(source, other) === signature(original, test))) return source;
      const changed = namesakes.find((other) => !wanted.has(signature(source, other)));
      if (changed) return source.slice(0, changed.start) + textOf(original, test) + source.slice(changed.end);
      // It is gone, and so may the modules around it be: the outermost missing item goes back.
      const around = modules.filter(({ start, end }) => start < test.start && test.end < end);
      const missing = around.findLast(({ path }) => !now.modules.some((other) => other.path === path)) ?? test;
      const parent = now.modules.find(({ path }) => path === missing.path.replace(/(::)?[^:]+$/, ""));
      const end = parent ? parent.end - 1 : source.length;
      return `${source.slice(0, end)}\n${parent ? "    " : ""}${textOf(original, missing)}\n${source.slice(end)}`;
    };
    const reverted = altered(edited).reduce(restore, edited);
    return altered(reverted).length === 0 ? reverted : previous;
  },
};

/** One version of a source with the other's `#[cfg(test)]` modules, whose tests need the helpers beside them. */
export function withTestModulesOf(other: string, source: string): string {
  return testModulesOf(other).reduce((text, theirs) => {
    const ours = testModulesOf(text).find(({ path }) => path === theirs.path);
    const module = textOf(other, theirs);
    return ours ? text.slice(0, ours.start) + module + text.slice(ours.end) : `${text}\n${module}\n`;
  }, source);
}

function testModulesOf(source: string): Item[] {
  const isForTests = (item: Item): boolean => /^(#\[[^\]]*\]\s*)*?#\[cfg\((all\()?test\b/.test(textOf(source, item));
  const all = itemsOf(source).modules.filter(isForTests);
  return all.filter((item) => !item.path.includes("::"));
}

/** What the test modules hold besides tests and imports, each without its layout. */
function helpersOf(source: string): string[] {
  const modules = testModulesOf(source);
  return itemsOf(source)
    .others.filter((item) => modules.some(({ start, end }) => start < item.start && item.end < end))
    .map((item) => signature(source, { ...item, path: "" }));
}

function textOf(source: string, { start, end }: Item): string {
  return source.slice(start, end);
}

/** rustfmt adds and removes trailing commas as it wraps lines. */
function signature(source: string, test: Item): string {
  const tokens = [...codeOf(textOf(source, test))].map(({ text }) => text);
  return [test.path, ...tokens.filter((text, at) => text !== "," || !/^[)\]}]$/.test(tokens[at + 1] ?? ""))].join(" ");
}
