// Node loads this before each program of a check. If the program is a test runner, it listens for that runner's
// results. The runners' own JSON reports would replace the reporters that a project has chosen, so they are not used.
const { existsSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { begin, claim } = require("./listing.cjs");

/** Calls `listener` before a method. A runner of an unforeseen version then goes unlisted, and still runs. */
function before(prototype, method, listener) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    try {
      listener.apply(this, args);
    } catch {}
    return original.apply(this, args);
  };
}

function mocha(root) {
  const Mocha = require(root).default ?? require(root);
  const run = Mocha.prototype.run;
  Mocha.prototype.run = function (...args) {
    Mocha.prototype.run = run;
    claim();
    const [runner, listing] = [run.apply(this, args), begin("Mocha")];
    const add = (status) => (test) => {
      const titles = test.titlePath?.() ?? [test.title];
      const kind = test.type === "test" ? undefined : "invented";
      listing.add({ file: test.file, suites: titles.slice(0, -1), name: titles.at(-1), status, kind });
    };
    runner.on("pass", add("passed")).on("fail", add("failed")).on("pending", add("skipped"));
    return runner.on("end", () => listing.end(this.options.bail && runner.failures));
  };
}

/** Jest is started by many programs, such as react-scripts, so it is recognised by what it loads. */
function jest() {
  const load = Module._load;
  let found = false;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (found || request !== "@jest/reporters") return loaded;
    found = true;
    claim();
    before(loaded.SummaryReporter.prototype, "onRunComplete", (_, { testResults, numTotalTestSuites }) => {
      const listing = begin("Jest");
      for (const { testFilePath: file, testExecError, testResults: tests } of testResults) {
        if (testExecError) listing.add({ file, status: "failed", kind: "invented" });
        for (const { ancestorTitles: suites, title: name, status } of tests)
          listing.add({ file, suites, name, status: status === "passed" || status === "failed" ? status : "skipped" });
      }
      listing.end(testResults.length < numTotalTestSuites);
    });
    return loaded;
  };
}

async function vitest(root) {
  const from = async (name) => (await import(pathToFileURL(join(root, "dist", name)))).DefaultReporter;
  const reporter = (await from("node.js")) ?? (await from("reporters.js"));
  const base = Object.getPrototypeOf(reporter.prototype);
  before(base, "onInit", claim);
  before(base, "reportSummary", function (files) {
    const listing = begin("Vitest");
    const visit = ({ type, name, result, tasks }, file, suites) => {
      const status = { pass: "passed", fail: "failed" }[result?.state] ?? "skipped";
      if (!tasks) return listing.add({ file, suites: suites.slice(1), name, status });
      if (type === "suite" && result?.errors?.length)
        listing.add({
          file,
          suites: suites.slice(1),
          name: suites.length ? name : undefined,
          status,
          kind: "invented",
        });
      for (const task of tasks) visit(task, file, [...suites, name]);
    };
    for (const file of files) visit(file, file.filepath, []);
    listing.end(this.ctx.config.bail && files.some(({ result }) => result?.state === "fail"));
  });
}

async function ava(root) {
  const { default: RunStatus } = await import(pathToFileURL(join(root, "lib/run-status.js")));
  let listing;
  before(RunStatus.prototype, "observeWorker", claim);
  before(RunStatus.prototype, "emitStateChange", function ({ type, testFile: file, title, skip, todo, knownFailing }) {
    listing ??= begin("AVA");
    if (type === "test-passed") listing.add({ file, name: title, status: knownFailing ? "skipped" : "passed" });
    else if (type === "test-failed") listing.add({ file, name: title, status: "failed" });
    else if (type === "selected-test" && (skip || todo)) listing.add({ file, name: title, status: "skipped" });
    else if (type === "hook-failed") listing.add({ file, name: title, status: "failed", kind: "invented" });
    else if (type === "uncaught-exception") listing.add({ file, status: "failed", kind: "invented" });
    else if (type === "end") listing.end(this.stats.failedTests > 0 && this.stats.finishedWorkers < this.stats.files);
  });
}

/** A package script may set NODE_OPTIONS afresh, as Jest's guide to ES modules advises. This file is put back in. */
function packageManager() {
  const option = `--require=${JSON.stringify(join(process.env.PAWL_HOOKS, "node/preload.cjs"))} `.replace(
    /[^\w/.=-]/g,
    "\\$&",
  );
  const assignment = /(?<=^|[;&|(\n]|\b(?:env|export)\s|=\S*\s)\s*NODE_OPTIONS=/g;
  before(require("node:child_process"), "spawn", (_, args) => {
    const at = Array.isArray(args) ? args.indexOf("-c") + 1 : 0;
    if (at > 0) args[at] = args[at].replace(assignment, (start) => start + option);
  });
}

async function attach() {
  const program = existsSync(process.argv[1] ?? "") ? realpathSync(process.argv[1]) : "";
  const [, root, name] = /^(.*\/node_modules\/([^/]+))\//.exec(program) ?? [];
  if (/\/(npm-cli|pnpm|yarn)(\.c?js)?$/.test(program)) packageManager();
  else if (name === "mocha") mocha(root);
  else if (name === "vitest" && /\/(vitest\.mjs|cli\.js)$/.test(program)) await vitest(root);
  else if (name === "ava" && /\/cli\.m?js$/.test(program)) await ava(root);
  else if (name) jest();
  else if (process.execArgv.includes("--test")) claim();
}

const isNode = typeof Bun === "undefined" && typeof Deno === "undefined";
if (isNode && isMainThread && process.env.PAWL_REPORTS) attach().catch(() => {});
