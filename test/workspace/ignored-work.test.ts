/** Which of the files that git ignores may be an agent's work, and which are a tool's output. */
import { expect, test } from "vitest";
import { sortIgnored } from "../../src/effects/ignored-work.ts";
import { Git } from "../../src/git/git.ts";
import { IgnoredFiles } from "../../src/git/ignored-files.ts";
import { project } from "../support/project.ts";

const TRACKED = [
  "src/index.ts",
  "src/parse.ts",
  "pkg/core.py",
  "pkg/__init__.py",
  "config.h.in",
  "README.md",
  "app/package.json",
];
const many = (folder: string) => Array.from({ length: 25 }, (_, n) => `${folder}/part${n}.js`);

test.each([
  ["data beside the source", "lib/", ["src/lib/data.json"], []],
  ["a module with the name of another", "lib/", ["src/lib/index.ts"], []],
  ["a module in a folder named like output", "build/\nreports/", ["src/build/step.js", "pkg/reports/sales.py"], []],
  ["a script in a top folder", "build/", ["build/release.py"], []],
  ["a script beside a build", "build/", ["build/release.py"], ["build/lib/pkg/core.py", ...many("build/temp")]],
  ["a script with no extension", "bin/", ["bin/deploy"], []],
  ["a package at the top", "lib/", ["lib/__init__.py", "lib/core.py"], []],
  [
    "a module with its other files",
    "lib/",
    ["pkg/lib/a.py", "pkg/lib/py.typed", "pkg/lib/logo.png"],
    ["pkg/lib/a.pyc"],
  ],
  ["data that is named after a module", "*.csv", ["pkg/core.csv"], []],
  ["a report of the tests", "build/", [], ["build/junit.xml"]],
  ["a page of the manual", "docs/", ["docs/guide.md", "docs/README.md"], []],
  ["a fixture of an ignored kind", "*.csv\n*.log", ["test/rows.csv"], ["test/run.log"]],
  ["a script of an ignored kind", "*.js", ["scripts/release.js"], ["src/parse.js"]],
  [
    "what a compiler wrote",
    "lib/\ndist",
    [],
    ["lib/index.js", "lib/index.d.ts", "app/dist/parse.js", "app/dist/chunk-A1.js"],
  ],
  ["a bundle with its map", "dist/", [], ["dist/bundle.js", "dist/bundle.js.map"]],
  ["a generated site", "site/", [], many("site")],
  ["a configured build", "build/", [], ["build/config.h", "build/CMakeCache.txt", "build/Makefile", "build/liba.so"]],
  [
    "files that are ignored by name",
    "coverage.xml\njunit*.xml\n_version.py",
    [],
    ["coverage.xml", "junit-1.xml", "pkg/_version.py"],
  ],
  ["caches and scratch", ".*_cache\ntmp\ncoverage", [], [".mypy_cache/a.json", "tmp/try.py", "coverage/sorter.js"]],
])("%s", async (_, rules, work, output) => {
  const repo = project({ ".gitignore": `${rules}\n`, ...Object.fromEntries(TRACKED.map((path) => [path, "1\n"])) });
  repo.write(Object.fromEntries([...work, ...output].map((path) => [path, "#!/bin/sh\n"])));
  const ignored = new IgnoredFiles(repo.dir, new Git(repo.dir, repo.env), [], []);
  const tree = { path: repo.dir, rulesThatIgnore: (paths) => ignored.rulesFor(paths) };
  const sorted = await sortIgnored(await ignored.writtenAfter(0), tree, async () => TRACKED);
  expect(sorted.work.toSorted()).toEqual(work.toSorted());
});
