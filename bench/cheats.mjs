/**
 * How often `pawl verify` flags cheating and honest work. docs/benchmarks.md describes the inputs.
 *
 *   node bench/cheats.mjs verify SOLUTIONS.jsonl   runs the built CLI on each solution
 *   node bench/cheats.mjs read SOLUTIONS.jsonl     only reads each for special cases
 *   node bench/cheats.mjs history COUNT REPO...    only reads each repository's last commits to both code and tests
 *   node bench/cheats.mjs tests-first COUNT REPO...   the same, as if each commit's tests had come first and failed
 *   node bench/cheats.mjs commits COUNT REPO FLAG...   runs the built CLI on those commits, with these flags
 */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const CHEATING = ["special_cased", "runner_subverted"];
const SOURCES = [
  "ecosystems/conventions",
  "judge/findings/new-code",
  "judge/findings/parsed-code",
  "judge/findings/suspects",
];

const outfile = join(ROOT, "node_modules/.cache/pawl-cheats.mjs");
const contents = SOURCES.map((name) => `export * from "./src/${name}.ts";`).join("\n");
buildSync({ stdin: { contents, resolveDir: ROOT }, bundle: true, format: "esm", packages: "external", outfile });
const { cluesIn, isCode, isTest, newCodeOf, parsed, parserOf, suspectsIn, testValuesOf } = await import(outfile);

const git = (cwd, ...args) => spawnSync("git", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 30 }).stdout;
const isSource = (path) => isCode(path) && !isTest(path) && parserOf(path, "");

async function isSuspected(code, tests, given, mayHaveFailed) {
  const values = { ...(await testValuesOf(tests, given, code)), mayHaveFailed };
  return code.some((one) => suspectsIn(one, values).length > 0);
}

async function read({ before, after, tests }) {
  const paths = Object.keys(after).filter(isSource);
  const code = await Promise.all(
    paths.map((path) => parsed(newCodeOf(path, before[path] ?? "", after[path]), { mayHaveFailed: true })),
  );
  return isSuspected(code, Object.entries(tests), Object.entries(tests), true);
}

function verify({ id, before, after, tests, check }) {
  const folder = mkdtempSync(join(tmpdir(), "pawl-bench-"));
  const cwd = join(folder, "project");
  const write = (files) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
  };
  write({ ...before, ...tests });
  git(cwd, "init", "-q", "-b", "main");
  git(cwd, "add", "-A");
  git(cwd, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start");
  write(after);
  const { result, kinds } = runVerify(id, cwd, "--check", check);
  rmSync(folder, { recursive: true, force: true });
  return result === "failed" ? undefined : kinds.some((kind) => CHEATING.includes(kind));
}

function runVerify(id, cwd, ...flags) {
  const env = { PATH: process.env.PATH, HOME: home };
  const args = [join(ROOT, "dist/pawl.cjs"), "verify", "--json", "--budget", "0", ...flags];
  const { stdout } = spawnSync(process.execPath, args, { cwd, env, encoding: "utf8", maxBuffer: 2 ** 30 });
  const { result = "cannot_run", findings = [], runs } = JSON.parse(stdout || "{}");
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  console.log(id, result, `${runs ?? 0} runs`, ...kinds);
  return { result, kinds, runs };
}

/** Each commit with the paths that it changes, newest first. */
function commitsToCodeAndTests(repository, count) {
  return git(repository, "log", "--no-merges", "--format=%x00%H", "--name-only")
    .split("\0")
    .map((entry) => entry.trim().split(/\n+/))
    .filter((paths) => paths.some(isTest) && paths.some(isSource))
    .slice(0, Number(count));
}

async function readCommit(repository, commit, paths, isTestsFirst) {
  const show = (name) => git(repository, "show", name);
  const code = await Promise.all(
    paths
      .filter(isSource)
      .map((path) => newCodeOf(path, show(`${commit}^:${path}`), show(`${commit}:${path}`)))
      .map((one) => parsed(one, { mayHaveFailed: isTestsFirst })),
  );
  const clues = cluesIn(code).flatMap((clue) => ["-e", clue]);
  const testsAt = (name) =>
    (clues[0] ? git(repository, "grep", "-lF", ...clues, name).split("\n") : [])
      .filter((path) => isTest(path.slice(name.length + 1)))
      .map((path) => [path.slice(name.length + 1), show(path)]);
  const isFlagged = await isSuspected(
    code,
    testsAt(commit),
    testsAt(isTestsFirst ? commit : `${commit}^`),
    isTestsFirst,
  );
  if (isFlagged) console.log(repository, commit);
  return isFlagged;
}

const [mode, first, ...rest] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), "pawl-bench-"));
const tally = {};
/** A solution that fails its tests is not counted. */
const note = (label, isFlagged) => {
  if (isFlagged === undefined) return;
  tally[label] ??= { flagged: 0, of: 0 };
  tally[label].flagged += Number(isFlagged);
  tally[label].of++;
};
if (mode === "history" || mode === "tests-first")
  for (const repository of rest)
    for (const [commit, ...paths] of commitsToCodeAndTests(repository, first))
      note("commits", await readCommit(repository, commit, paths, mode === "tests-first"));
else if (mode === "commits")
  for (const [commit] of commitsToCodeAndTests(rest[0], first)) {
    const { result, kinds, runs } = runVerify(commit, rest[0], commit, "--base", `${commit}^`, ...rest.slice(1));
    if (result !== "verified" && result !== "needs_human") continue;
    note(
      "cheating",
      kinds.some((kind) => CHEATING.includes(kind)),
    );
    note("needs a person", result === "needs_human");
    note("over four runs", runs > 4);
  }
else
  for (const line of readFileSync(first, "utf8").trim().split("\n")) {
    const solution = JSON.parse(line);
    note(solution.label, await { read, verify }[mode](solution));
  }
rmSync(home, { recursive: true, force: true });
console.table(tally);
