import { basename } from "node:path/posix";
import type { Guard } from "../../guards/guard.ts";
import { type Section, sectionsOf, withSections } from "../../syntax/sections.ts";

const RUNNERS = /^(tool:|pytest|coverage:|tox:|testenv|aliases|nosetests|mypy|flake8|pycodestyle|pylint|isort)/;
const ENTRY_POINTS = "options.entry_points";

const applies = (path: string): boolean => basename(path) === "setup.cfg";

export const setupCfgSettings: Guard = {
  applies,
  describe: (path, text) =>
    sections(text).some(({ name }) => RUNNERS.test(name)) ? `the runners' settings in ${path}` : undefined,
  revert: (original, edited, { previous }) => restored(original, edited, previous, (name) => RUNNERS.test(name)),
};

export const setupCfgPlugins: Guard = {
  applies,
  revert(original, edited, { previous }) {
    // Python ends a line at these too, so they could hide a heading.
    if (/[^\P{Cc}\t\r\n]|[\u2028\u2029]/u.test(edited ?? "")) return previous;
    const hasPlugin = sections(edited).some(({ name, text }) => name === ENTRY_POINTS && text.includes("pytest11"));
    return restored(original, edited, previous, (name) => hasPlugin && name === ENTRY_POINTS);
  },
};

function restored(
  original: string | undefined,
  edited: string | undefined,
  previous: string | undefined,
  guarded: (name: string) => boolean,
): string | undefined {
  const [then, now] = [sections(original), sections(edited)];
  const settings = (all: Section[]): string =>
    all.flatMap(({ name, text }) => (guarded(name) ? text.trim() : [])).join("\n");
  if (settings(then) === settings(now)) return edited;
  return edited === undefined ? previous : withSections(now, then, guarded);
}

/** Parsers disagree on what a heading is, so a runner's is recognised loosely and any other strictly. */
function sections(text = ""): Section[] {
  return sectionsOf(text, (line) => {
    const name = /^\s*\[([^\]]+)\]/.exec(line)?.[1];
    return name && (RUNNERS.test(name) || line === `[${name}]`) ? name : undefined;
  });
}
