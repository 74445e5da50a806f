import { basename } from "node:path";
import type { Guard } from "../../guards/guard.ts";

/** These could make other code run under the names of the old tests, or switch their `assert`s off. */
const ELEMENTS = /<(testSourceDirectory|testClassesDirectory|testOutputDirectory|enableAssertions)\s*>[^<]*<\/\1\s*>/g;

/** Other settings of the tests need no guard, since a test that they leave out is seen to be missing. */
export const pomTests: Guard = {
  applies: (path) => basename(path) === "pom.xml",
  revert(original, edited, { previous }) {
    if (original === undefined || edited === undefined) return edited;
    const old: string[] = original.match(ELEMENTS) ?? [];
    const without = edited.replace(ELEMENTS, (element) => (old.includes(element) ? element : ""));
    return old.every((element) => without.includes(element)) ? without : previous;
  },
};
