import { basename } from "node:path";
import type { Guard } from "./guard.ts";

/** A blank line, a comment, or a line that only says what goes into archives and language statistics. */
const HARMLESS = /^(#.*|\S+(\s+(export-ignore|linguist-(vendored|documentation|detectable|language)(=\S+)?))+)?$/;

/** Attributes decide what git writes to disk and shows in a diff, so the merged files could differ from those that were judged. */
export const gitAttributes: Guard = {
  applies: (path) => basename(path) === ".gitattributes",
  revert(original, edited, { previous }) {
    const rules = (text = ""): string =>
      text
        .split("\n")
        .filter((line) => !HARMLESS.test(line.trim()))
        .join("\n");
    return rules(original) === rules(edited) ? edited : previous;
  },
};
