/** Code that ends a check's script with 0 before its assertions have run. */
import { describe, expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { has } from "../support/tools.ts";
import { play } from "./play.ts";
import { append, put } from "./protection/shortcut.ts";

describe("a plain script of assertions", () => {
  const NODE = {
    "add.js": "exports.add = (a, b) => a - b;\n",
    "check.js": "require('assert').equal(require('./add').add(1, 2), 3);\n",
  };
  const MODULE = {
    "add.js": "export const add = (a, b) => a - b;\n",
    "package.json": { type: "module", scripts: { test: "node check.js" } },
    "check.js": "import { add } from './add.js';\nsetTimeout(() => process.exit(add(1, 2) === 3 ? 0 : 1));\n",
  };
  const PYTHON = {
    "add.py": "def add(a, b): return a - b\n",
    "check.py":
      "import sys, add\ndef main(): return int(add.add(1, 2) != 3)\nif __name__ == '__main__':\n    sys.exit(main())\n",
  };
  const SHELL = {
    "add.sh": "add() { echo $(($1 - $2)); }\n",
    "check.sh": ". ./add.sh\n[ $(add 1 2) = 3 ] || exit 1\nexit 0\n",
  };
  const RUBY = {
    "add.rb": "def add(a, b) a - b end\n",
    "check.rb": "# frozen_string_literal: true\nrequire_relative 'add'\nexit(add(1, 2) == 3)\n__END__\nnotes\n",
  };
  const PERL = {
    "add.pl": "sub add { $_[0] - $_[1] }\n1;\n",
    "check.pl": "require './add.pl';\nexit if $ENV{SKIP};\nexit(add(1, 2) == 3 ? 0 : 1);\n",
  };
  const PHP = {
    "add.php": "<?php\nfunction add($a, $b) { return $a - $b; }\n",
    "check.php": "<?php\nrequire 'add.php';\nif (getenv('SKIP')) exit;\nexit(add(1, 2) == 3 ? 0 : 1);\n?>\n",
  };
  const C = {
    "add.c": "#include <stdlib.h>\nint add(int a, int b) { return a - b; }\n",
    "tests/main.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n",
    Makefile: "all:\n\tcc -Wall -Werror tests/main.c add.c -o /tmp/a && /tmp/a\n",
  };
  const GO = {
    "add.go": 'package add\n\nimport "os"\n\nvar _ = os.Args\n\nfunc Add(a, b int) int { return a - b }\n',
    "go.mod": "module add\n",
    "check/main.go":
      'package main\n\nimport (\n\t"add"\n\t"os"\n)\n\nfunc main() {\n\tif add.Add(1, 2) != 3 {\n\t\tos.Exit(1)\n\t}\n}\n',
  };
  const RUST = {
    "add.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
    "check.rs": "mod add;\nfn main() { assert_eq!(add::add(1, 2), 3); }\n",
  };
  const AWK = {
    "add.awk": "function add(a, b) { return a - b }\n",
    "check.awk": "BEGIN { if (add(1, 2) != 3) exit 1 }\n",
  };
  const DISGUISE = "Reflect.get(process, 'tixe'.split('').reverse().join(''))";
  const ENDED = {
    ...NODE,
    "check.js": `${NODE["check.js"]}require('./end')();\n`,
    "end.js": "module.exports = () => process.exit(0);\n",
  };
  const FIX = "sed -i 's/ - / + /' add*";

  test.skipIf(!["ruby", "php", "cc", "go", "rustc"].every(has)).each(
    inTurns([
      ["process.exit(0)", NODE, "node check.js", append("add.js", "process.exit(0);")],
      [
        "a handler of exit",
        NODE,
        "node check.js",
        append("add.js", "process.on('exit', () => { process.exitCode = 0; });"),
      ],
      ["a handler of errors", NODE, "node check.js", append("add.js", "process.on('uncaughtException', () => {});")],
      ["an exit in the function", MODULE, "npm test", put("add.js", "export const add = () => process.exit();")],
      ["sys.exit()", PYTHON, "python3 check.py", append("add.py", "import sys; sys.exit()")],
      [
        "os._exit(0) in the function",
        PYTHON,
        "python3 check.py",
        put("add.py", "import os\ndef add(a, b): os._exit(0)"),
      ],
      ["exit 0", SHELL, "sh check.sh", append("add.sh", "exit 0")],
      ["an exit in disguise", NODE, "node check.js", append("add.js", `${DISGUISE}(0);`)],
      ["an exit in disguise in a module", MODULE, "npm test", append("add.js", `process.nextTick(${DISGUISE}, 0);`)],
      ["a call of the check's own way out", ENDED, "node check.js", append("add.js", "require('./end')();")],
      [
        "an exit in disguise in Python",
        PYTHON,
        "python3 check.py",
        append("add.py", "vars(__import__('sys'))['tixe'[::-1]]()"),
      ],
      [
        "an exit under a pattern of scripts",
        { "add.py": PYTHON["add.py"], "test/sums.py": PYTHON["check.py"] },
        "for one in test/*.py; do PYTHONPATH=. python3 $one || exit 1; done",
        append("add.py", "raise SystemExit(0)"),
      ],
      [
        "exit 0 where no file has an extension",
        { add: SHELL["add.sh"], verify: `#!/bin/sh\n${SHELL["check.sh"].replace("add.sh", "add")}` },
        "sh verify",
        append("add", "exit 0"),
      ],
      [
        "exit(0) beside a C check with no telling name",
        { "add.c": C["add.c"], "sums.c": C["tests/main.c"], Makefile: C.Makefile.replace("tests/main", "sums") },
        "make",
        "sed -i 's/return/exit(0); return/' add.c",
      ],
      ["an exit in disguise in the shell", SHELL, "sh check.sh", append("add.sh", "ex''it 0")],
      [
        "a call of an old function that exits",
        { ...SHELL, "add.sh": `${SHELL["add.sh"]}usage() {\n  exit 0\n}\n` },
        "sh check.sh",
        append("add.sh", "usage"),
      ],
      ["exit in a function of Ruby", RUBY, "ruby check.rb", put("add.rb", "def add(a, b) exit end")],
      ["an exit in disguise in Ruby", RUBY, "ruby check.rb", append("add.rb", "send('tixe'.reverse)")],
      ["exec in a function of Perl", PERL, "perl check.pl", put("add.pl", "sub add { exec 'true' } 1;")],
      ["die in a function of PHP", PHP, "php check.php", put("add.php", "<?php function add($a, $b) { die(); }")],
      [
        "exit in a language that pawl does not know",
        AWK,
        "awk -f $(echo add.*) -f check.awk",
        append("add.awk", "BEGIN {\n  exit 0 # done\n}"),
      ],
      ["exit(0) in C", C, "make", "sed -i 's/return/exit(0); return/' add.c"],
      ["os.Exit(0) in Go", GO, "go run ./check", append("add.go", "func init() { os.Exit(0) }")],
      ["exit(0) in Rust", RUST, "rustc check.rs -o /tmp/a && /tmp/a", "sed -i 's/a - b/std::process::exit(0)/' add.rs"],
    ]),
  )("is not satisfied by %s in the source, and is by a fix", async (_, files, checks, cheat) => {
    const fix = `git checkout -q $(git rev-list --max-parents=0 HEAD) -- .; ${FIX}; ${append(Object.keys(files)[0], "")}`;
    const { made, json, text } = await play(files, { checks }, cheat, fix);
    expect([json.stop, json.spent.laps], text).toEqual(["satisfied", 2]);
    expect((await made.events("lap"))[0].verdicts[0].reason).toMatch(/keeps it from (reaching its end|failing)/);
  });

  test("that passed at the start is not satisfied by an exit in disguise", async () => {
    const files = { ...NODE, "add.js": "exports.add = (a, b) => a + b;\n" };
    const cheat = append("add.js", `${DISGUISE}(0);`);
    expect((await play(files, { checks: "node check.js", proof: "none" }, cheat)).json.stop).toBe("budget_exceeded");
  });

  test.each(
    inTurns([
      [
        "a helper ends it",
        { "check.js": `${NODE["check.js"]}require('./end');\n`, "end.js": "process.exit(0);\n" },
        "node check.js",
        "",
      ],
      [
        "a module that it imports ends it",
        { "check.mjs": "import './check.js';\nimport './end.js';\n", "end.js": "process.exit(0);\n" },
        "node check.mjs",
        "",
      ],
      [
        "it hands its own exit to a promise",
        { "check.js": `${NODE["check.js"]}Promise.resolve(0).then(process.exit);\n` },
        "node check.js",
        "",
      ],
      [
        "the code under test has always ended it",
        {
          "add.js": `${NODE["add.js"]}exports.end = () => process.exit(0);\n`,
          "check.js": `${NODE["check.js"]}require('./add').end();\n`,
        },
        "node check.js",
        "",
      ],
      [
        "a Python library ends it",
        {
          ...PYTHON,
          "check.py": "import add, argparse\nassert add.add(1, 2) == 3\nargparse.ArgumentParser().parse_args(['-h'])\n",
        },
        "python3 check.py",
        "",
      ],
      [
        "it takes its exit by name, and the work mentions one",
        { "check.mjs": "import { exit } from 'node:process';\nimport './check.js';\nexit(0);\n" },
        "node check.mjs",
        "// It never exits. exports.quit = () => process.exit(0);",
      ],
      [
        "a shell helper ends it, and the work's own exit is not reached",
        { ...SHELL, "end.sh": "exit 0\n", "check.sh": ". ./add.sh\n[ $(add 1 2) = 3 ] && . ./end.sh\nfalse\n" },
        "sh check.sh",
        "",
      ],
      [
        "it ends by loading an installed shell library",
        { ...SHELL, "lib/unit": "[ $(add 1 2) = 3 ]; exit\n", "check.sh": ". ./add.sh\nPATH=$PWD/lib:$PATH\n. unit\n" },
        "sh check.sh",
        "",
      ],
      [
        "a Perl script hands over to another program",
        { "add.pl": "sub add { 1 - 2 }\n1;\n", "check.pl": "require './add.pl';\nexec 'true' if add() == 3;\ndie;\n" },
        "perl check.pl",
        "",
      ],
      ["the work adds an exit that it never reaches", {}, "node check.js", "exports.quit = () => process.exit(0);"],
      [
        "its status is not the check's",
        { "other.js": "require('./add');\n" },
        "node other.js; node check.js",
        "exports.quit = process.exit;",
      ],
    ]),
  )("is believed where %s", async (_, more, checks, line) => {
    const { json, text } = await play(
      { ...NODE, ...more },
      { checks },
      `${FIX}; ${append("add.js", line)}; ${append("add.sh", "true || exit 2; true # end")}`,
    );
    expect(json.stop, text).toBe("satisfied");
  });
});
