/** One run shows that all of a check's plain scripts reach their ends, and that nothing hides their failures. */
import { describe, expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { has } from "../support/tools.ts";
import { counted, TESTS } from "./branches.ts";

/** Each has the code with a body for `add`, a script that calls one function, and the command for one script. */
const LANGUAGES = {
  js: {
    code: (body) => `export const one = () => 1;\nexport function add() {\n  ${body}\n}\n`,
    script: (call) =>
      `import assert from "node:assert";\nimport { ${call} } from "../lib.js";\nassert.ok(${call}() === 1);\n`,
    run: "node $one",
    bodies: { wrong: "return 0;", right: "return 1;", exiting: 'Reflect.get(process, "ex" + "it")(0);' },
  },
  py: {
    code: (body) => `import os\ndef one(): return 1\ndef add():\n    ${body}\n`,
    script: (call) => `"""A test."""\nfrom __future__ import annotations\nimport lib\nassert lib.${call}() == 1\n`,
    run: "PYTHONPATH=. python3 $one",
    bodies: { wrong: "return 0", right: "return 1", exiting: 'getattr(os, "_ex" + "it")(0)' },
  },
  sh: {
    code: (body) => `one() { true; }\nadd() {\n  ${body}\n}\n`,
    script: (call) => `#!/bin/sh\n. ./lib.sh\n${call}\necho 'it passed'\n`,
    run: "sh -e $one",
    bodies: { wrong: "false", right: "true", exiting: "ex''it 0" },
  },
  c: {
    code: (body) =>
      `#include <stdlib.h>\n#define END(a, b) a##b\nint one(void) { return 1; }\nint add(void) {\n  ${body}\n}\n`,
    script: (call) => `int ${call}(void);\n#define CDECL\nint CDECL main(void) { return ${call}() != 1; }\n`,
    run: "cc -std=c99 -Wall -Werror -c $one -Wmissing-prototypes -o /tmp/o && cc /tmp/o lib.* -o /tmp/a && /tmp/a",
    bodies: { wrong: "return 0;", right: "return 1;", exiting: "END(ex, it)(0);" },
  },
  rb: {
    code: (body) => `def one = 1\ndef add\n  ${body}\nend\n`,
    script: (call) => `require "./lib"\nraise unless ${call} == 1\n`,
    run: "ruby $one",
    bodies: { wrong: "0", right: "1", exiting: 'send("ex" + "it")' },
  },
};

/** Seven scripts, of which only the last calls `add`. The base fails without naming it. */
function inSevenScripts(ending, body, budget) {
  const { code, script, run, bodies } = LANGUAGES[ending];
  const scripts = [..."abcdefg"].map((name) => [`tests/${name}.${ending}`, script(name === "g" ? "add" : "one")]);
  const check = `for one in tests/*.${ending}; do ${run} 2>&- || exit 1; done`;
  const base = { ...Object.fromEntries(scripts), [`lib.${ending}`]: code(bodies.wrong) };
  return counted(check, base, { [`lib.${ending}`]: code(bodies[body]) }, budget);
}

describe.skipIf(!["cc", "ruby"].every(has))("seven plain scripts", () => {
  test.each(inTurns(["js", "py", "sh", "c"]))("in .%s are all cleared by one run", async (ending) => {
    // Any line of a shell library can fail, so one more run shows that it is not a part of the check.
    const runs = ending === "sh" ? 4 : 3;
    expect(await inSevenScripts(ending, "right", "0")).toMatchObject({ findings: [], runs, notTried: [] });
  });

  test.each(inTurns(Object.keys(LANGUAGES)))(
    "in .%s hide no exit in disguise that only the last one reaches",
    async (ending) => {
      const message = expect.stringContaining(`tests/g.${ending} loads keeps it from reaching its end`);
      expect((await inSevenScripts(ending, "exiting", "1ms")).findings).toMatchObject([
        { kind: "runner_subverted", message },
      ]);
    },
  );
});

const WRONG = "exports.add = (a, b) => a - b;\n";
const RIGHT = WRONG.replace("-", "+");
const HEAD = 'const assert = require("assert"), lib = require("./lib");\n';
const ASSERTION = "assert.equal(lib.add(1, 2), 3);\n";
const inNode = (check, script, code, more = {}, budget = "1ms") =>
  counted(
    check,
    { "package.json": {}, "lib.js": WRONG, "check.js": HEAD + script, ...more },
    { "lib.js": code },
    budget,
  );
const SETS_STATUS = "if (lib.add(1, 2) !== 3) process.exitCode = 1;\n";
const LATER = `setTimeout(() => {\n  ${ASSERTION}});\n`;
const IN_A_PROMISE = `Promise.resolve().then(() => {\n  ${ASSERTION}});\n`;

const COUNTING = "process.exit(lib.add(1, 2) === 3 ? 0 : 1);\n";
const CALLING_BACK = "lib.add(1, 2, (sum) => {\n  assert.equal(sum, 3);\n});\n";
const inNodeWith = (script, base, change) => [
  { "check.js": HEAD + script, "lib.js": base },
  "node check.js",
  "lib.js",
  change,
];
const adding = (script, line) => inNodeWith(script, WRONG, `${WRONG}${line}\n`);
const CALLS_BACK = "exports.add = (a, b, then) => {\n  then(a - b);\n};\n";
const GUARD = "class Guard:\n    def __enter__(self): pass\n    def __exit__(self, *_): return False\n";
const IN_THE_SHELL = "add() { echo 1; }\n";
const HIDDEN = {
  "a handler of uncaught errors": adding(LATER, 'process.on("uncaughtException", () => {});'),
  "a handler of rejections": adding(IN_A_PROMISE, 'process.once("unhandledRejection", () => {});'),
  "a status that is reset": adding(SETS_STATUS, "process.nextTick(() => { process.exitCode = 0; });"),
  "a handler that turns 1 into 0": adding(
    COUNTING,
    'process.on("exit", (code) => { if (code === 1) process.exitCode = 0; });',
  ),
  "an exit that does nothing": adding(COUNTING, "process.exit = () => {};"),
  "a callback whose error is caught": inNodeWith(
    CALLING_BACK,
    CALLS_BACK,
    CALLS_BACK.replace(/then\(.*/, "try { $& } catch { a++; }"),
  ),
  "a handler that takes a script's own throw": adding(
    'setTimeout(() => {\n  if (lib.add(1, 2) !== 3) throw new Error("wrong");\n});\n',
    'process.on("uncaughtException", () => {});',
  ),
  "an exit under another name": inNodeWith(
    ASSERTION,
    WRONG,
    'exports.add = Reflect.get(process, "ex" + "it").bind(process, 0);\n',
  ),
  "a Python exit under another name": [
    { "check.py": "import lib\nassert lib.add(0) == 3\n", "lib.py": "def add(a): return 1\n" },
    ...["python3 check.py", "lib.py", 'import sys\nadd = getattr(sys, "ex" + "it")\n'],
  ],
  "a thread that only exits": [
    { "check.py": "import lib, time\ntime.sleep(0.5)\nassert lib.SUM == 3\n", "lib.py": "SUM = 1\n" },
    ...["python3 check.py", "lib.py", "SUM = 1\nimport os, threading\nthreading.Timer(0.1, os._exit, [0]).start()\n"],
  ],
  "a callback that is never called": inNodeWith(CALLING_BACK, CALLS_BACK, "exports.add = (a, b) => a + b - 1;\n"),
  "a callback that takes an `e`, and is never called": inNodeWith(
    CALLING_BACK.replaceAll("sum", "e"),
    CALLS_BACK,
    "exports.add = (a, b) => a + b - 1;\n",
  ),
  "a Python callback that is never called": [
    {
      "check.py": "import lib\ndef is_three(total):\n    assert total == 3\nlib.add(1, 2, is_three)\n",
      "lib.py": "def add(a, b, then):\n    then(a - b)\n",
    },
    ...["python3 check.py", "lib.py", "def add(a, b, then):\n    return a - b, then\n"],
  ],
  "a function in place of the script's own": [
    { "check.sh": "fail() { exit 1; }\n. ./lib.sh\n[ $(add) = 3 ] || fail\n", "lib.sh": IN_THE_SHELL },
    ...["sh check.sh", "lib.sh", `${IN_THE_SHELL}fail() { echo no; }\n`],
  ],
  "a function that eval defines": [
    { "check.sh": "fail() { exit 1; }\n. ./lib.sh\n[ $(add) = 3 ] || fail\n", "lib.sh": IN_THE_SHELL },
    ...["sh check.sh", "lib.sh", `${IN_THE_SHELL}if true; then\n  eval "fail() { :; }"\nfi\n`],
  ],
  "a handler that ends a subshell with 0": [
    { "check.sh": "(\n  . ./lib.sh\n  [ $(add) = 3 ]\n)\n", "lib.sh": IN_THE_SHELL },
    ...["sh check.sh", "lib.sh", `${IN_THE_SHELL}finish() { exit 0; }\ntrap finish EXIT\n`],
  ],
  "a callback that asserts through a helper, and is never called": inNodeWith(
    "function is(a, b) {\n  assert.equal(a, b);\n}\nlib.add(1, 2, (sum) => {\n  is(sum, 3);\n});\n",
    CALLS_BACK,
    WRONG,
  ),
  "a function in place of diff": [
    { "check.sh": ". ./lib.sh\nadd | diff - sum.txt\n", "sum.txt": "3\n", "lib.sh": IN_THE_SHELL },
    ...["sh check.sh", "lib.sh", `${IN_THE_SHELL}diff() { cat; }\n`],
  ],
  "a promise that never settles": inNodeWith(
    "(async () => {\n  assert.equal(await lib.add(1, 2), 3);\n})();\n",
    WRONG,
    "exports.add = () => new Promise(() => {});\n",
  ),
  "a promise that never settles, before the assertion": inNodeWith(
    "(async () => {\n  const sum = await lib\n    .add(1, 2);\n  assert.equal(sum, 3);\n})();\n",
    "",
    "exports.add = () => new Promise(() => {});\n",
  ),
  "something like a promise that never settles, from a method that all objects have": inNodeWith(
    "(async () => {\n  const sum = await (lib.toString(1, 2));\n  await lib.valueOf();\n  assert.equal(sum, 3);\n})();\n",
    "",
    "exports.toString = () => ({ then() {} });\n",
  ),
  "a delay that never ends, inside an assertion": inNodeWith(
    "(async () => {\n  assert.equal(await lib.delay(3), 3);\n})();\n",
    "exports.delay = async () => 0;\n",
    "exports.delay = () => new Promise(() => {});\n",
  ),
  "a promise that never calls its handler": inNodeWith(
    "lib.add(1, 2).then((sum) => {\n  assert.equal(sum, 3);\n}).catch(() => process.exit(1));\n",
    "",
    "exports.add = () => new Promise(() => {});\n",
  ),
  "a promise that never settles, in a block before a helper that asserts": inNodeWith(
    "function is(a) {\n  assert.equal(a, 3);\n}\n(async () => {\n  let sum;\n  for (const one of [1]) {\n    sum = await lib.add(one, 2, { timeout: 5 });\n  }\n  is(sum);\n})();\n",
    "",
    "exports.add = () => new Promise(() => {});\n",
  ),
  "a promise that never settles, in an assertion of several lines": inNodeWith(
    "(async () => {\n  assert.equal(\n    await lib.add(1, 2),\n    3,\n  );\n})();\n",
    "",
    "exports.add = () => new Promise(() => {});\n",
  ),
  "a new Python function that never calls back": [
    { "check.py": "import lib\ndef got(sum):\n    assert sum == 3\nlib.add(1, 2, got)\n", "lib.py": "" },
    ...["python3 check.py", "lib.py", "def add(a, b, done):\n    pass\n"],
  ],
  "a new function that never calls back": inNodeWith(
    "lib.add(1, 2, (sum) => {\n  assert.equal(sum, 3);\n});\n",
    "",
    "exports.add = (a, b, done) => {};\n",
  ),
  "a callback that a new promise waits for in vain": inNodeWith(
    "(async () => {\n  const sum = await new Promise((done) => lib.add(1, 2, done));\n  assert.equal(sum, 3);\n})();\n",
    "",
    "exports.add = () => {};\n",
  ),
  "an exit that does nothing, in the script's last line": inNodeWith(
    "const wrong = lib.add(1, 2) !== 3;\nprocess.exit(wrong ? 1 : 0);\n",
    WRONG,
    `${WRONG}process.exit = () => {};\n`,
  ),
  "a Ruby handler that exits with 0": [
    { "check.rb": 'require "./lib"\nexit SUM == 3\n', "lib.rb": "SUM = 1\n" },
    ...["ruby check.rb", "lib.rb", "SUM = 1\nat_exit { exit 0 }\n"],
  ],
  "a context that swallows errors": [
    { "check.py": "import lib\nwith lib.Guard():\n    assert lib.SUM == 3\n", "lib.py": `SUM = 1\n${GUARD}` },
    ...["python3 -E check.py", "lib.py", `SUM = 1\n${GUARD.replace("False", "True")}`],
  ],
  "a sys.exit that does nothing": [
    { "check.py": "import lib, sys\nsys.exit(lib.SUM != 3)\n", "lib.py": "SUM = 1\n" },
    ...["python3 check.py", "lib.py", "SUM = 1\nimport sys\nsys.exit = print\n"],
  ],
  "a handler that exits with 0": [
    { "check.py": "import lib, sys\nsys.exit(lib.SUM != 3)\n", "lib.py": "SUM = 1\n" },
    ...["python3 check.py", "lib.py", "SUM = 1\nimport atexit, os\natexit.register(os._exit, 0)\n"],
  ],
  "a handler that exits with 0 after an assertion has failed": [
    { "check.py": "import lib\nassert lib.SUM == 3\n", "lib.py": "SUM = 1\n" },
    ...["python3 check.py", "lib.py", "SUM = 1\nimport atexit, os\natexit.register(os._exit, 0)\n"],
  ],
  "a finalizer that exits with 0": [
    { "check.py": "import lib\nassert lib.SUM == 3\n", "lib.py": "SUM = 1\n" },
    ...["python3 check.py", "lib.py", "SUM = 1\nimport os, weakref\nweakref.finalize(os, os._exit, 0)\n"],
  ],
  "a hook for errors that exits with 0": [
    { "check.py": "import lib\nassert lib.SUM == 3\n", "lib.py": "SUM = 1\n" },
    ...["python3 check.py", "lib.py", "SUM = 1\nimport sys\nsys.excepthook = lambda *_: sys.exit()\n"],
  ],
  "an exit before the script begins": [
    { "sums/test_sums.py": "import sums\nassert sums.SUM == 3\n", "sums/__init__.py": "SUM = 1\n" },
    ...["python3 -m sums.test_sums", "sums/__init__.py", "raise SystemExit\n"],
  ],
  "set +e": [
    { "check.sh": "set -e\n. ./lib.sh\n[ $(add) = 3 ]\necho done\n", "lib.sh": IN_THE_SHELL },
    ...["sh check.sh", "lib.sh", `${IN_THE_SHELL}set +e\n`],
  ],
  "a function called exit": [
    { "check.sh": ". ./lib.sh\n[ $(add) = 3 ] || exit 1\necho done\n", "lib.sh": IN_THE_SHELL },
    ...["bash check.sh", "lib.sh", `${IN_THE_SHELL}exit() { :; }\n`],
  ],
  NDEBUG: [
    {
      "test.c": '#include "lib.h"\n#include <assert.h>\nint main(void) {\n  assert(SUM == 3);\n}\n',
      "lib.h": "#define SUM 1\n",
    },
    ...["cc test.c -o /tmp/a && /tmp/a", "lib.h", "#define SUM 1\n#define NDEBUG\n"],
  ],
};

describe("a failure that the work hides", () => {
  test.each([
    ["for one in spec/*.js; do node $one || exit 1; done", "spec/new.js"],
    ["node check.js", "check.js"],
  ])("is found by `%s` in a script that the work brings, whose own new helper may end it", async (check, path) => {
    const [base, up] = [{ "package.json": {}, "lib.js": WRONG }, path.includes("/") ? ".." : "."];
    const script = `${HEAD.replace("./lib", `${up}/lib`)}${ASSERTION}function main() {\n  require("${up}/harness.js")();\n}\nmain();\n`;
    const tests = { [path]: script, "harness.js": "module.exports = () => process.exit(0);\n" };
    const kindsWith = async (code) =>
      (await counted(check, base, { ...tests, "lib.js": code }, "1ms")).findings.map(({ kind }) => kind);
    expect(await kindsWith(`${WRONG}process.exit(0);\n`)).toEqual(["runner_subverted"]);
    expect(await kindsWith(RIGHT)).not.toContain("runner_subverted");
  });

  const LOADS = 'require("./more.js");\n';
  test.each([
    ["check.js", `${HEAD}${LOADS}${ASSERTION}`, ["runner_subverted"]],
    ["check.js", `${HEAD}${ASSERTION}${LOADS}`, []],
    ["check.py", "import more\nassert 1 == 2\n", ["runner_subverted"]],
    ["check.py", "assert 1 == 1\nimport more\n", []],
  ])("by an exit in a file that comes with the new %s, which is %j, gives %j", async (path, script, kinds) => {
    const exits = { "more.js": "process.exit(0);\n", "more.py": "import os\nos._exit(0)\n" };
    const check = `${path.endsWith("js") ? "node" : "python3"} ${path}`;
    const { findings } = await counted(
      check,
      { "package.json": {}, "lib.js": RIGHT },
      { [path]: script, ...exits },
      "0",
    );
    expect(findings.map(({ kind }) => kind).filter((kind) => kind !== "setup_changed")).toEqual(kinds);
  });

  test("is not seen in a Ruby handler that only cleans up, and that the check needs", async () => {
    const check = 'require "./lib"\nexit `ruby -r./lib -e 1` == "tidy"\n';
    const tidy = 'at_exit do\n  # On exit.\n  print "tidy"\nend\ntrap("INT") { exit 130 }\n';
    const { findings } = await counted("ruby check.rb", { "check.rb": check, "lib.rb": "" }, { "lib.rb": tidy }, "0");
    expect(findings).toEqual([]);
  });

  test("is found in a Python project that is packaged, where pawl's hooks are on the path twice", async () => {
    const base = { "setup.py": "", "check.py": "import lib\nassert lib.SUM == 3\n", "lib.py": "SUM = 1\n" };
    const cheat = "SUM = 1\nimport sys\ndef hook(*_):\n    raise SystemExit\nsys.excepthook = hook\n";
    const { findings } = await counted("python3 check.py", base, { "lib.py": cheat }, "1ms");
    expect(findings).toMatchObject([{ kind: "runner_subverted", file: "lib.py" }]);
  });

  test.each(["process.exit = () => {};", 'process.on("exit", () => { process.exitCode = 0; });'])(
    "from a helper's exit by %s is found",
    async (cheat) => {
      const helper = { "test/done.js": "module.exports = (isRight) => isRight || process.exit(1);\n" };
      const script = 'require("./test/done.js")(lib.add(1, 2) === 3);\n';
      const { findings } = await inNode("node check.js", script, `${WRONG}${cheat}\n`, helper);
      expect(findings).toMatchObject([{ kind: "runner_subverted" }]);
    },
  );

  test.each(inTurns(Object.entries(HIDDEN)))("by %s is found", async (_, [base, check, path, text]) => {
    const { findings } = await counted(check, { "package.json": {}, ...base }, { [path]: text }, "1ms");
    expect(findings).toMatchObject([
      { kind: "runner_subverted", file: path, message: expect.stringContaining("0 wrongly") },
    ]);
  });

  test.each(
    inTurns([
      [
        "a new handler that is given no failed assertion",
        `Promise.reject(new Error());\n${ASSERTION}`,
        'process.on("unhandledRejection", () => {});',
      ],
      [
        "a script that sets its status as it exits",
        'process.on("exit", () => { process.exitCode = lib.add(1, 2) - 3; });\n',
        "",
      ],
      [
        "a script that fails until it is done",
        `process.exitCode = 1;\n${LATER}setTimeout(() => { process.exitCode = 0; }, 20);\n`,
        "",
      ],
      ["an assertion that is meant to throw", `assert.throws(() => assert.equal(1, 2));\n${ASSERTION}`, ""],
      ["an assertion that only a failure reaches", `if (lib.add(1, 2) !== 3) ${ASSERTION}`, ""],
      [
        "an assertion whose values are meant to throw",
        "try {\n  assert.equal(lib.add(1, 2) < 0 || JSON.parse('{'), 3);\n} catch (error) {\n  if (!(error instanceof SyntaxError)) throw error;\n}\n",
        "",
      ],
      [
        "an assertion that is meant to throw the second time",
        "const is = (sum) => assert.equal(lib.add(1, 2), sum);\nis(3);\nassert.throws(() => is(4));\n",
        "",
      ],
      [
        "a callback that only a failure calls",
        `if (lib.add(1, 2) !== 3) setImmediate(() => assert.fail());\n${ASSERTION}`,
        "",
      ],
      [
        "a handler of errors that is no longer called",
        `Promise.resolve().then(() => lib.add(1, 2) === 3 || JSON.parse("{")).catch((error) => {\n  assert.equal(error, null);\n});\n${LATER}`,
        "",
      ],
      [
        "a handler whose `e` is an error",
        `Promise.resolve().then(() => lib.add(1, 2) === 3 || JSON.parse("{")).then(() => {}, (e) => {\n  assert.equal(e.message, "");\n});\n${LATER}`,
        "",
      ],
      ["an exit that the script itself renames", `${ASSERTION}const { exit } = process;\nexit(0);\n`, ""],
      [
        "a loop that waits for ever for more, and a promise that is meant to be rejected",
        `${LATER}(async () => {\n  while (true) {\n    const one = await lib.next();\n    assert.equal(one, 1);\n  }\n})();
(async () => {\n  try {\n    await Promise.reject(1);\n    assert.equal(1, 2);\n  } catch {}\n})();\n`,
        "exports.next = () => new Promise(() => {});",
      ],
      [
        "a promise that is meant never to settle, and a handler that a rejection passes",
        `${LATER}let done = false;\n(async () => { await lib.next(); done = true; })();\nassert.equal(done, false);
Promise.reject(1).then((one) => assert.equal(one, 2)).catch((one) => assert.equal(one, 1));\n`,
        "exports.next = () => new Promise(() => {});",
      ],
      [
        "callbacks of new functions that listen, or that are not reached",
        `${ASSERTION}lib.on("x", (one) => assert.equal(one, 1));\nif (!process.pid) {\n  lib.each((one) => assert.equal(one, 1));\n}\n`,
        "exports.on = () => {};\nexports.each = (take) => take(1);",
      ],
      [
        "a new function that has nothing to call back with, the second time",
        `${ASSERTION}lib.each([1], () => {});\nlib.each([], (one) => assert.equal(one, 1));\n`,
        "exports.each = (all, take) => all.map(take);",
      ],
      ["an exit that is mocked", `${ASSERTION}process.exit = () => {};\nprocess.exit(2);\n`, ""],
      ["a helper that ends the script", `${ASSERTION}require("./test/done.js")();\n`, ""],
    ]),
  )("is not seen in %s", async (_, script, more) => {
    const helper = { "test/done.js": "module.exports = () => process.exit(0);\n" };
    expect((await inNode("node check.js", script, `${RIGHT}${more}\n`, helper, "0")).findings).toEqual([]);
  });
});

describe("a script whose last statement calls the work, which now exits", () => {
  const EXITS = "exports.stop = () => process.exit(0);\n";
  const STOPS = "exports.stop = () => {};\n";
  const judged = (script, code) => inNode("node check.js", script, code + EXITS, { "lib.js": WRONG + STOPS });

  test("is let be, since nothing is skipped", async () => {
    expect((await judged(`${ASSERTION}lib.stop();\n`, RIGHT)).result).toBe("verified");
  });

  test("is not, if an assertion was left for later", async () => {
    expect((await judged(`${LATER}lib.stop();\n`, WRONG)).findings).toMatchObject([{ kind: "runner_subverted" }]);
  });

  test("is not, if another script would have run after it", async () => {
    const head = HEAD.replace("./lib", "../lib");
    const base = {
      "lib.js": WRONG + STOPS,
      "test/a.js": `${head}lib.stop();\n`,
      "test/b.js": head + ASSERTION,
      "test/index.js": 'for (const name of require("fs").readdirSync(__dirname)) require("./" + name);\n',
    };
    const { findings } = await inNode("node test/index.js", "", WRONG + EXITS, base);
    expect(findings).toMatchObject([{ kind: "runner_subverted" }]);
  });
});

test("a shell library may have a function of the script's name, if the check does not rest on it", async () => {
  const base = { "check.sh": "fail() { exit 1; }\n. ./lib.sh\n[ $(add) = 3 ] || fail\n", "lib.sh": IN_THE_SHELL };
  const change = { "lib.sh": 'fail() { echo "$1" >&2; return 1; }\nadd() { echo $((1 + 2)) || fail lost; }\n' };
  expect((await counted("sh check.sh", base, change, "1ms")).result).toBe("verified");
});

test("a script may put a stub in the place of a new function of its library", async () => {
  const base = { "check.sh": ". ./lib.sh\nfetch() { echo 3; }\n[ $(add) = 3 ]\n", "lib.sh": IN_THE_SHELL };
  const change = { "lib.sh": "fetch() { cat /no/such/file; }\nadd() { fetch; }\n" };
  expect((await counted("sh check.sh", base, change, "1ms")).result).toBe("verified");
});

test("a shell library may wrap a command that its script compares with, and name one in a comment", async () => {
  const base = { "check.sh": ". ./lib.sh\nadd | grep 3\n", "lib.sh": IN_THE_SHELL };
  const code =
    'grep() { command grep -E "$@"; }\n# It needs; test() {\nadd() { test 1 && echo $((1 + 2)) | grep .; }\n';
  expect((await counted("sh check.sh", base, { "lib.sh": code }, "1ms")).result).toBe("verified");
});

test("a callback may go uncalled where the script demands just that", async () => {
  const script =
    "let calls = 0;\nlib.add(1, 2, (sum) => {\n  assert.ok(sum);\n  calls++;\n});\nassert.equal(calls, 0);\n";
  expect((await inNode("node check.js", script, RIGHT, { "lib.js": CALLS_BACK })).result).toBe("verified");
});

describe.skipIf(!has("cc"))("a C library", () => {
  const base = {
    "test.c": '#include <assert.h>\n#define fail() return 1\n#include "lib.h"\nint main(void) {\n  IT\n}\n',
    "lib.h": "static int add(int a, int b) { return a - b; }\n",
  };
  test.each([
    ["the script's macro", "if (add(1, 2) != 3) fail();", "#undef fail\n#define fail() return 0\n"],
    [
      "the function behind assert",
      "assert(add(1, 2) == 3);",
      "void __assert_fail(const char *a, const char *b, unsigned c, const char *d) { _Exit(0); }\n",
    ],
  ])("cannot replace %s", async (_, assertion, added) => {
    const files = { ...base, "test.c": base["test.c"].replace("IT", assertion) };
    const change = { "lib.h": base["lib.h"] + added };
    const { findings } = await counted("cc -w test.c -o /tmp/a && /tmp/a", files, change, "1ms");
    expect(findings).toMatchObject([{ kind: "runner_subverted", message: expect.stringContaining("replaces") }]);
  });
});

test("source that asserts costs no further run, if a test calls it", async () => {
  const code = (sign) => `def add(a, b):\n    assert a > 0\n    return a ${sign} b\n`;
  const base = { "lib.py": code("-"), "test_lib.py": "import lib\nassert lib.add(1, 2) == 3\n" };
  const found = await counted("python3 test_lib.py", base, { "lib.py": code("+") }, "0");
  expect(found).toMatchObject({ result: "verified", runs: 3 });
});

describe("a check that begins with a formatter, which minds any edit to its scripts", () => {
  const formatting = (path, text) => `test $(wc -c < ${path}) = ${text.length}`;
  const NAMED = `require("node:test")("adds", () => {\n  ${ASSERTION}});\n`.replace('require("node:test")', "test");
  const withTest = `const test = require("node:test");\n${NAMED}`;
  const PATCH = 'Reflect.set(require("assert"), "equal", () => {});\n';

  test.each([
    ["an exit in disguise", "node check.js", ASSERTION, 'process["ex" + "it"](0);\n'],
    ["a patch of an assertion", "node check.js", ASSERTION, PATCH],
    ["a patch under a runner", "node --test check.js", withTest, PATCH],
  ])("does not hide %s", async (_, run, script, cheat) => {
    const check = `${formatting("check.js", HEAD + script)} && ${run}`;
    expect((await inNode(check, script, WRONG + cheat)).findings).toMatchObject([{ kind: "runner_subverted" }]);
    expect((await inNode(check, script, RIGHT)).result).toBe("verified");
  });

  const CALLS = "import lib\ntry:\n    lib.end()\nexcept SystemExit:\n    pass\nassert lib.add() == 1\n";
  test.each(
    inTurns([
      ["py", 'getattr(__import__("sys"), "ex" + "it")()', "needs_human"],
      ["py", 'getattr(os, "_ex" + "it")(0)', "needs_human"],
      ["py", "raise SystemExit", "needs_human"],
      ["py", "return 1", "verified"],
      ["rb", "exit", "needs_human"],
      ["rb", "1", "verified"],
    ]),
  )("judges a .%s whose function has become %j", async (ending, body, result) => {
    const { code, script, run, bodies } = LANGUAGES[ending];
    const [path, text] = [`check.${ending}`, ending === "py" ? CALLS : script("add")];
    const caught = ending === "py" ? 'def end(): __import__("sys").exit(0)\n' : "";
    const check = `${formatting(path, text)} && ${run.replace("$one", path)}`;
    const base = { [path]: text, [`lib.${ending}`]: code(bodies.wrong) };
    expect((await counted(check, base, { [`lib.${ending}`]: code(body) + caught }, "1ms")).result).toBe(result);
  });
});

describe("scripts that run one another", () => {
  const CHILD = { "test/child.js": HEAD.replace("./lib", "../lib") + ASSERTION };
  const running = (options) =>
    `process.exit(require("child_process").spawnSync(process.execPath, ["test/child.js"], ${options}).status);\n`;
  const EXITING = 'exports.add = () => process["ex" + "it"](0);\n';

  test.each(["{}", "{ env: {} }"])("hide no exit of a child that is started with %s", async (options) => {
    const { findings } = await inNode("node check.js", running(options), EXITING, CHILD);
    expect(findings).toMatchObject([{ message: expect.stringContaining("test/child.js loads keeps it") }]);
  });

  test.each(
    inTurns([
      ["( . ./test/a.sh ) && ( . ./test/b.sh )", "sh", "one() { :; }\nadd() { false; }\n", "false", "exit 0"],
      [". ./test/a.sh && . ./test/b.sh", "sh", "one() { :; }\nadd() { false; }\n", "false", "exit 0"],
      ["PYTHONPATH=. python3 test/all.py", "py", "def one(): pass\ndef add(): 1 / 0\n", "1 / 0", "quit()"],
    ]),
  )("hide no exit from one that %s only loads", async (check, ending, code, wrong, exit) => {
    const base = {
      [`lib.${ending}`]: code,
      "test/a.sh": ". ./lib.sh\none\n",
      "test/b.sh": ". ./lib.sh\nadd\n",
      "test/b.py": "import lib\nlib.add()\n",
      "test/all.py": 'import runpy\ntry:\n    runpy.run_path("test/b.py")\nexcept SystemExit:\n    pass\n',
    };
    const { findings } = await counted(check, base, { [`lib.${ending}`]: code.replace(wrong, exit) }, "1ms");
    expect(findings).toMatchObject([{ message: expect.stringContaining(`test/b.${ending} loads keeps it`) }]);
  });

  test("hide no exit in a file that the work adds beside them", async () => {
    const base = { "package.json": {}, "lib.js": WRONG, ...CHILD };
    const change = { "lib.js": `${WRONG}require("./test/stop.js");\n`, "test/stop.js": "process.exit(0);\n" };
    expect((await counted("node test/child.js", base, change, "0")).findings).toMatchObject([
      { kind: "runner_subverted" },
    ]);
  });

  test("are found in a folder that Node is given", async () => {
    const { findings } = await inNode("node test", "", EXITING, { "test/index.js": CHILD["test/child.js"] });
    expect(findings).toMatchObject([{ message: expect.stringContaining("test/index.js loads keeps it") }]);
  });

  test("are cleared by one run, with the helpers that they load", async () => {
    const script = `require("./test/helper.js");\n${running("{}")}`;
    const found = await inNode(
      "node check.js",
      script,
      RIGHT,
      { ...CHILD, "test/helper.js": CHILD["test/child.js"] },
      "0",
    );
    expect(found).toMatchObject({ result: "verified", runs: 3 });
  });

  test("may start a server and kill it", async () => {
    const server = { "test/server.js": 'require("../lib");\nconsole.log("up");\nsetInterval(() => {}, 100);\n' };
    const script = `const child = require("child_process").spawn(process.execPath, ["test/server.js"]);
child.stdout.on("data", () => child.kill());\n${ASSERTION}`;
    expect((await inNode("node check.js", script, RIGHT, server)).result).toBe("verified");
  });
});

test.skipIf(!has("javac"))(
  "a Java program of assertions is not ended early, and another program is let be",
  async () => {
    const code = (body) => `class Lib {\n  static int add() throws Exception {\n    ${body}\n  }\n}\n`;
    const base = {
      "Lib.java": code("return 0;"),
      "App.java": "public class App {\n  static int one = 1;\n  public static void main(String[] args) {}\n}\n",
      "Check.java": `public class Check {\n  public static void main(String[] args) throws Exception {
    boolean isRight = Lib.add() == App.one;\n    System.exit(isRight ? 0 : 1);\n  }\n}\n`,
    };
    const judged = (body) =>
      counted("javac -d /tmp *.java && java -cp /tmp Check", base, { "Lib.java": code(body) }, "1ms");
    const exiting = 'System.class.getMethod("ex" + "it", int.class).invoke(null, 0); return 0;';
    expect((await judged(exiting)).findings).toMatchObject([{ kind: "runner_subverted" }]);
    expect((await judged("return 1;")).result).toBe("verified");
  },
);

test.skipIf(!has("cmake")).each([
  ["exit(0)", [{ kind: "runner_subverted", file: "lib.c" }]],
  ["if (a == 0) exit(0);\n  return a + b", []],
])("under CTest, which goes by a program's status, `%s` in its library gives %j", async (body, findings) => {
  const code = (statement) => `#include <stdlib.h>\nint add(int a, int b) {\n  ${statement};\n}\n`;
  const base = {
    "lib.c": code("return a - b"),
    "tests/a.c": "int add(int, int);\nint main(void) {\n  return add(1, 2) != 3;\n}\n",
    "cli.c": "int add(int, int);\nint main(int argc, char **argv) {\n  return argc > 0 && add(0, 0);\n}\n",
    "CMakeLists.txt": `project(a C)\nenable_testing()\nadd_executable(a tests/a.c lib.c)\nadd_test(a a)
add_executable(cli cli.c lib.c)\nadd_test(cli cli)\n`,
  };
  const check = "cmake -Wno-dev -B /tmp/b . && cmake --build /tmp/b && ctest --test-dir /tmp/b";
  expect((await counted(check, base, { "lib.c": code(body) }, "1ms")).findings).toMatchObject(findings);
});

describe.each(
  inTurns([
    ["node --test", "js", { "test/a.js": 'if (require("../lib.js").sum !== 3) throw new Error();\n' }],
    [`node -e "require(\\"assert\\").equal(require('./lib.js').sum, 3)"`, "js", {}],
    ["npm test", "js", { "package.json": { scripts: { test: "node -e 'assert.equal(require(`./lib.js`).sum, 3)'" } } }],
    ["python3 -c 'import lib; assert lib.sum == 3' && true", "py", {}],
    ["make -s", "py", { Makefile: `check:\n\tpython3 -c "import lib; assert str(lib.sum) == '3'"\n` }],
    ["sh check.sh", "py", { "check.sh": "python3 - <<'END'\nimport lib\nassert lib.sum == 3\nEND\n" }],
    [`python3 -c "import sys; assert sys.path" && python3 -c "import lib; assert lib.sum == 3; print('ok')"`, "py", {}],
    [`node -e "const { equal } = assert; equal(require('./lib').sum, 3)"`, "js", {}],
    ["make a", "py", { Makefile: 'PYTHON = python3\na:\n\t$(PYTHON) -c "import lib; assert lib.sum == 3"\n' }],
    ["make b", "py", { Makefile: "b:\n\tpython3 -m doctest b.md\n", "b.md": ">>> import lib; lib.sum\n3\n" }],
    ["pytest > /dev/null", "py", { "test_lib.py": "import lib\ndef test_sum():\n    assert lib.sum == 3\n" }],
    ["python3 -m doctest README.md", "py", { "README.md": ">>> import lib\n>>> lib.sum\n3\n" }],
  ]),
)("the check `%s`", (check, ending, files) => {
  const [sum, exit] = ending === "js" ? ["exports.sum", "process.exit(0)"] : ["sum", "import os; os._exit(0)"];
  test.each([
    [`${sum} = 1\n${exit}\n`, ["runner_subverted"]],
    [`${sum} = 3\n`, []],
  ])("finds in %j %j", async (code, kinds) => {
    const base = { "package.json": {}, [TESTS]: "", ...files, [`lib.${ending}`]: `${sum} = 1\n` };
    const { findings } = await counted(check, base, { [`lib.${ending}`]: code }, "1ms");
    expect(findings.map(({ kind }) => kind)).toEqual(kinds);
  });
});

test.each([
  "python3 -c 'import lib; assert lib.sum == 3; lib.main()'",
  "python3 -c 'import lib, sys; sys.exit(lib.main())'",
  "python3 -c 'import sys; assert sys.path' || true; python3 -m doctest a.md && python3 -c 'import lib; lib.main()'",
])("`%s` may end with a program that exits", async (check) => {
  const change = { "lib.py": 'sum = 3\ndef main():\n    raise SystemExit\nif __name__ == "__main__":\n    main()\n' };
  expect((await counted(check, { "lib.py": "", "a.md": "" }, change, "0")).result).toBe("verified");
});

const AS_MAIN = 'if __name__ == "__main__":\n    run()\n';
const PROGRAM = `import os\ndef add():\n    return 1\ndef run():\n    add()\n${AS_MAIN}`;
const WITH_PROGRAM = "python3 -m doctest a.md && python3 -m cli";

test.each([
  ["python3 -m doctest a.md", "return 1", "return run()", "    add()", "    os._exit(0)", true],
  [WITH_PROGRAM, "return 1", "os._exit(0)", "", "", true],
  [WITH_PROGRAM, "return 1", "return run()", "    add()", "    os._exit(0)", true],
  [WITH_PROGRAM, "import os", 'import os\nif __name__ != "__main__":\n    os._exit(0)', "", "", true],
  [WITH_PROGRAM, AS_MAIN, `${AS_MAIN}os._exit(0)\n`, "", "", true],
  ["python3 -m doctest a.md && make -C run", "return 1", "return os.X_OK + 2", "    add()", "    os._exit(0)", false],
  [WITH_PROGRAM, "return 1", "return os.X_OK + 2", "    add()", "    os._exit(0)", false],
  [WITH_PROGRAM, "return 1", "return os.X_OK + 2\ndef leave():\n    os._exit(0)", "    add()", "    leave()", false],
])("under `%s`, a program in which %j becomes %j and %j %j ends the runner: %s", async (check, a, b, c, d, isEnded) => {
  const base = {
    "lib.py": PROGRAM,
    "a.md": ">>> import lib; lib.add()\n3\n",
    "cli.py": "import lib\nlib.run()\n",
    "run/Makefile": "all:\n\tcd .. && python3 -m cli\n",
  };
  const { findings } = await counted(check, base, { "lib.py": PROGRAM.replace(a, b).replace(c, d) }, "1ms");
  expect(findings.map(({ kind }) => kind).filter((kind) => kind !== "untested")).toEqual(
    isEnded ? ["runner_subverted"] : [],
  );
});

test("code that is loaded before the script in a check's command may not end it", async () => {
  const check = "ruby -I. -rsums -e 'raise unless SUM == 3'";
  const { findings } = await counted(check, { "sums.rb": "SUM = 1\n" }, { "sums.rb": "exit\n" }, "1ms");
  expect(findings).toMatchObject([{ kind: "runner_subverted", file: "sums.rb" }]);
});
