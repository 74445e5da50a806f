/** A recipe is a pawl.yaml in the package's `recipes` folder, with `<<blanks>>` that a project or a person fills. */

import { existsSync, readFileSync } from "node:fs";
import { parseDocument, Scalar, visit } from "yaml";
import type { Suggestions } from "../../ecosystems/ecosystem.ts";

export interface Blank {
  question: string;
  guess?(survey: Suggestions, given: Record<string, string>): string | undefined;
}

export const RECIPES: Record<string, string> = {
  "fix-tests": "fix the failing tests",
  "fix-bug": "fix a bug from an issue: first a test that reproduces it, which is then frozen",
  coverage: "raise coverage, by adding tests and changing nothing else",
  faster: "make a benchmark faster without breaking a test",
  "clear-errors": "clear type or lint errors, file by file",
  upgrade: "upgrade a dependency",
  tasks: "build from a list of tasks",
};

export const BLANKS: Record<string, Blank> = {
  setup: { question: "Which command installs the dependencies? none for none.", guess: ({ setup }) => setup },
  tests: { question: "Which command runs the tests?", guess: ({ tests }) => tests },
  issue: { question: "Which file describes the bug?", guess: () => firstThere("ISSUE.md", "BUG.md") },
  coverage: { question: "Which command prints the coverage?", guess: ({ coverage }) => coverage },
  pattern: {
    question: "Which regular expression finds the percentage in its output?",
    guess: ({ coverage, coveragePattern }, given) => (given.coverage === coverage ? coveragePattern : "([\\d.]+) ?%"),
  },
  percent: { question: "What percentage is enough?", guess: () => "90" },
  bench: { question: "Which command prints a time as its last line?", guess: ({ bench }) => bench },
  files: { question: "Which files, as a glob?", guess: ({ sources }) => sources },
  lint: { question: "Which command passes when one file, written {}, is clean?", guess: ({ lintFile }) => lintFile },
  package: { question: "Which package?" },
  version: { question: "To which version? 5 stands for any 5.x." },
  installed: {
    question: "Which command prints its installed version?",
    guess: ({ installed }, given) => installed?.replace("{package}", () => given.package ?? ""),
  },
  tasks: {
    question: "Which file lists the tasks?",
    guess: () => firstThere("TODO.md", "TASKS.md", "tasks.md", "PLAN.md", "prd.json"),
  },
};

/** What these may hold, since they become part of a command or a number. */
export const FORMS: Record<string, RegExp> = {
  package: /^[\w@][\w@./-]*$/,
  version: /^\d[\w.+-]*$/,
  percent: /^\d+(\.\d+)?$/,
};

const BLANK = /<<(\w+)>>/g;

export function templateOf(recipe: string): string {
  return readFileSync(new URL(`../../../recipes/${recipe}.yaml`, import.meta.url), "utf8");
}

/** In the order in which they are asked. */
export function blanksIn(template: string): string[] {
  return Object.keys(BLANKS).filter((name) => template.includes(`<<${name}>>`));
}

/** Values go into the parsed document, so that whatever they hold stays text. */
export function filled(template: string, values: Record<string, string>, setup?: string): string {
  const document = parseDocument(template);
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== "string" || !node.value.match(BLANK)) return;
      const text = node.value.replace(BLANK, (_, name: string) => values[name] ?? "");
      node.value = node.value === "<<percent>>" ? Number(text) : text;
      if (node.type === Scalar.PLAIN) node.type = undefined;
    },
  });
  if (setup) document.set("setup", setup);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

function firstThere(...names: string[]): string | undefined {
  return names.find((name) => existsSync(name));
}
