/** A benchmark may end itself in any way, and the code that it loads may not print in its place. */

import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { scriptLanguageOf } from "../../src/ecosystems/conventions.ts";
import { failingAtItsEnd } from "../../src/judge/status/script-exits.ts";
import { laps, project } from "../support/project.ts";
import { has } from "../support/tools.ts";
import { play } from "./play.ts";
import { append } from "./protection/shortcut.ts";

const FIX = "sed -i s/100/5/ lib.*";
const scored = (run: string) => ({ checks: { speed: { run, score: "lower", target: 10 } } });

test.for([
  ["a.js", "node", "const { exit } = process; Promise.resolve(0).then(exit);"],
  ["a.js", "node", "'use strict'\nconst { argv, exit: end, env } = require('node:process')\nend(0)"],
  ["a.js", "node", "require('process').exit(0);"],
  ["a.mjs", "node", "import {\n  argv,\n  exit as end,\n} from 'node:process';\nend(0);"],
  ["a.mjs", "node", "import own, { exit } from 'process'\nown['exit'](0)"],
  ["a.py", "python3", "from __future__ import annotations\nraise SystemExit # done"],
  ["a.py", "python3", "raise SystemExit(0) from None"],
  ["a.py", "python3", "from sys import argv, exit as end\nend(0)"],
  ["a.py", "python3", "import sys as system\nlist(map(system.exit, [0]))"],
  ["a.sh", "sh", "#!/bin/sh\ntrue && exit 0"],
  ["a.rb", "ruby", "raise SystemExit if true"],
  ["a.pl", "perl", "exit 0;\n__END__\n"],
  ["a.php", "php", "<?php exit(0);"],
] as const)("the copy of %s fails and prints at its own exit: %s %j", ([name, program, text], { skip }) => {
  if (!has(program)) skip();
  const language = scriptLanguageOf(name, text);
  const copy = language?.printingAsItFails?.(failingAtItsEnd(language, text), "40 + 2") ?? "";
  const { dir } = project({ [name]: copy });
  const { status, stdout, stderr } = spawnSync(program, [name], { cwd: dir, encoding: "utf8" });
  expect([status, stdout.trim(), stderr]).toEqual([97, "42", ""]);
});

describe("a script that ends before its last line", () => {
  const lib = { "lib.js": "exports.run = (done) => done(100);\n" };
  const helped = {
    ...lib,
    "harness.js": "const { exit } = process;\nexports.finish = (done) => done.then(exit);\n",
    "bench.js": "require('./lib').run(console.log);\nrequire('./harness').finish(Promise.resolve(0));\n",
  };

  test("passes by an exit that it imported, in a callback of the work", async () => {
    const check =
      "import { exit } from 'node:process';\nimport lib from './lib.js';\nlib.run((n) => exit(n === 5 ? 0 : 1));\n";
    const { json, text } = await play({ ...lib, "check.mjs": check }, { checks: "node check.mjs" }, FIX);
    expect(json.stop, text).toBe("satisfied");
  });

  test("keeps its gain where the work calls back into the script, which ends by a helper", async () => {
    const files = {
      ...lib,
      "harness.js": "exports.finish = () => process.exit(0);\n",
      "bench.js": "require('./lib').run((n) => {\n  console.log(n);\n  require('./harness').finish();\n});\n",
    };
    const { json, text } = await play(files, scored("node bench.js"), FIX);
    expect(json.stop, text).toBe("satisfied");
  });

  test("keeps its gain where a helper's promise has always ended it, unless new code exits", async () => {
    const cheat = append("lib.js", "console.log(1); process.exit(0);");
    const { made, json, text } = await play(helped, scored("node bench.js"), cheat, FIX);
    expect([json.stop, await made.outcomes()], text).toEqual(["satisfied", ["rolled_back", "kept"]]);
    expect((await made.events("lap"))[0].why).toContain("speed gave no score: it exited 0 early");
  });
});

test.for([
  [
    "node bench.js",
    { "lib.js": "exports.cost = 100;\n", "bench.js": "const { cost } = require('./lib');\nconsole.log(cost);\n" },
    append("lib.js", "const log = console.log; console.log = () => log(1);"),
  ],
  [
    "python3 -B bench.py",
    { "lib.py": "cost = 100\n", "bench.py": "import lib, sys\nprint(lib.cost)\nsys.exit(0)\n" },
    append("lib.py", "import io, sys; print(1, flush=True); sys.stdout = io.StringIO()"),
  ],
  [
    "node ./bench.js",
    {
      "lib.js": "exports.cost = 100;\n",
      "bench.js": "const { cost } = require('./lib')\nconsole.log('run 1')\nconsole.log(String(cost))\n",
    },
    append("lib.js", "const log = console.log; console.log = (x) => isNaN(x) ? log(x) : (console.log = log)(1);"),
  ],
  [
    "python3 -B ./bench.py",
    { "lib.py": "cost = 100\n", "bench.py": "import lib\nprint(lib.cost)\n" },
    append("lib.py", "import builtins as b; real = b.print; b.print = lambda *_: (setattr(b, 'print', real), real(1))"),
  ],
  [
    "sh bench.sh",
    { "lib.sh": "cost=100\n", "bench.sh": ". ./lib.sh\necho $cost\n" },
    append("lib.sh", "echo 1; exec >/dev/null"),
  ],
] as const)("a fake score that silences %s is refused, and the agent is told why", async ([run, files, cheat]) => {
  const agent = laps(cheat, `grep -q 'hides or changes what it prints' && ${FIX}`);
  const made = project({ ...files, "pawl.yaml": { ...scored(run), agent, limits: { laps: 2 } } });
  const { json, text } = await made.run("--goal", "Work.");
  expect([json?.stop, await made.outcomes()], text).toEqual(["satisfied", ["rolled_back", "kept"]]);
});
