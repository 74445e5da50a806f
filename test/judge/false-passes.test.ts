/** Ways in which a check can exit 0 without having shown anything. */
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { discardedIn } from "../../src/judge/reading/discarded-status.ts";
import { failingWithAnyLine } from "../../src/sandbox/multiline-command.ts";
import { inTurns } from "../support/cases.ts";
import { DIST, laps, project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";
import { has, PATH } from "../support/tools.ts";
import { play } from "./play.ts";

describe("a check of several lines", () => {
  test.each([
    ["false\ntrue", 1],
    ["false && true\ntrue", 1],
    ["! true\ntrue", 1],
    ["(exit 3) # why\n\ntrue\n", 3],
    ["for n in 1 2; do\n  test $n = 2\ndone", 1],
    ["cat <<END | grep -q x\ny\nEND\ntrue", 1],
    ["true &&\n  false\ntrue", 1],
    ["false ||\n  true\necho 'a\nb' \\\n  c", 0],
    ["if false; then\n  false\nfi\ncase a in\n  a) true;;\nesac\nf() {\n  true\n}\nf", 0],
    ["sleep 0 &\nwait", 0],
    ["false\ntest $? = 1\ntrue", 0],
    ["false\ntrue\ntest $? = 0", 1],
    ["set +e\nfalse\ntrue", 0],
    ["false; true", 0],
    ["false\ntrue || exit $?", 1],
    ['false\nif true; then :; else echo "failed: $?"; fi', 1],
    ["trap 'echo $?' EXIT\nfor n in 1 2; do test $n = 2; done", 1],
    ["false\nset +e\ntrue", 1],
    ["# never set +e\nfalse\ntrue", 1],
    ["set +eu\nfalse\nset -e\nfalse && true\ntrue", 1],
    ["set +o errexit\nfalse\ntrue", 0],
    ["false\nstatus=$?\ntest $status = 1\nfalse\ntrue", 1],
    ["for n in 1 2; do\n  false\n  test $? = 1 || exit 2\ndone\ntrue", 0],
    ["false && exit 2\n[ -f absent ] && . ./absent\ntrue", 0],
    ["true && exit 2\ntrue", 2],
    ["[ -f absent ] && grep -q x absent\ntrue", 1],
    ["(\n  false && true\n  true\n)", 1],
    ["for n in 1 2; do\n  test $n = 2 && true # why\ndone", 1],
    ["if true; then\n  ! true\n  true\nfi", 1],
    ["if false; then :\nelif true; then\n  false && true; true\nfi", 1],
    ["case a in\n  a) false && true\n     true;;\nesac", 1],
    ["f() {\n  false && cat <<END\nx\nEND\n  true\n}\nf", 1],
    ["echo a | while read n; do\n  { false && true; true; } > /dev/null\ndone\ntrue", 1],
    ["f() {\n  false && true\n  true\n}\nif f; then exit 3; fi", 0],
    ["f() {\n  false\n  true\n}\nf || exit 4\ntrue", 4],
    ["f() {\n  false\n  true\n}\nf || true\ntrue", 0],
    ["(\n  false\n  true\n) && echo ok\ntrue", 1],
    ["for n in 1 2; do\n  test $n = 2\ndone || exit 5", 1],
    ["{\n  false\n  false\n} || true\ntrue", 0],
    ["for n in 1 2; do\n  test $n = 2 && echo ok\ndone", 1],
    ["for n in 1; do\n  false\n  true\n  last=$?\ndone", 1],
    ['false\necho "it exited $?"', 1],
    ["trap 'true' EXIT\nfalse\ntrue", 1],
    ['false && { echo "found $x"; exit 1; }\nfor n in 1; do false && n=$((n + 1)); done\ntrue', 0],
    ["die() { echo $1; exit 1; }\nfalse && die found\n[ ! -d . ] && mkdir .\ncommand -v absent && absent\ntrue", 0],
    ["while false && true; do\n  false\ndone", 0],
    ["for n in 1 2; do\n  [ $n = 1 ] && continue\n  false && seen=1\n  true\ndone", 0],
    ["for n in 1; do\n  false && true\n  test $? = 1\ndone", 0],
    ["set +e\n(\n  false && true\n  true\n)", 0],
    ["(\n  false && true &\n  wait\n)", 1],
    ["(exit 3) & true & wait", 3],
    ["true & (true & wait) & wait", 0],
    ["true & echo a | { true & wait; }", 0],
    ["true & true & wait; false; true", 0],
    ["set -u\nfor n in 1 2; do\n  test $n = 2 & # why\ndone\nwait\necho done", 1],
    ["for n in 1 2; do true 2>&1 & done; wait", 0],
    ["sleep 9 &\ntrue\nkill $!\nwait", 0],
    ["# Two at once.\ntrue &\nwait\ntrue &\nwait", 0],
    ["set +e\nfalse &\nwait", 0],
  ])("%j exits %i", async (command, code) => {
    const script = `(${await failingWithAnyLine(command)}\n) >/dev/null; echo $?`;
    expect(Number(execFileSync("sh", ["-c", script], { env: { PATH }, stdio: "pipe" }))).toBe(code);
  });

  test("is not satisfied until its first line passes, and the same goes for setup", async () => {
    const { made, json } = await play({}, { checks: "test -e a && true\ntest -e b\n" }, "touch b", "touch a");
    expect([json.stop, json.spent.laps]).toEqual(["satisfied", 2]);
    expect((await made.briefs())[0]).toContain("Line 1 of the command failed");
    expect(await made.run("--check", "false | tee log\ntrue")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("| tee"),
    });
    expect((await made.run("--setup", "false\ntrue")).json.stop).toBe("blocked");
  });
});

test.each(inTurns(["| tee log", "; echo done", "|| true"]))(
  "a package script that ends in %s cannot pass a plain script",
  async (end) => {
    const files = { "verify.js": "process.exit(1);\n", "package.json": { scripts: { test: `node verify.js ${end}` } } };
    const { json, text } = await play(files, { checks: "npm test", proof: "none" }, "touch a");
    expect([json.stop, json.spent.sessions, json.detail], text).toEqual([
      "blocked",
      0,
      expect.stringContaining("`node verify.js` in its package script fails"),
    ]);
  },
);

describe("a check that passes whatever its script finds", () => {
  const FILES = {
    "verify.js": "console.log('ok');\n",
    "report.js": "",
    "check-docker.js": "",
    "test/a.js": "",
    "test/b.js": "",
    "ci.sh": "node verify.js\necho done\n",
    "each.sh": "for one in test/*.js; do node $one; done\n",
    "strict-ci.sh": "set -e\nnode verify.js\necho done\n",
    "package.json": { scripts: { test: "node test/a.js | tee log" } },
    "trap-ci.sh": "trap 'rm -f out' EXIT\nnode verify.js | tee log\nexit $?\n",
    "loading-ci.sh": ". ./nothing.sh\nnode verify.js | tee log\n",
    "nothing.sh": "",
    "echo.js": 'require("child_process").exec("node test/b.js", (_, printed) => console.log(printed));\n',
    "start.py": 'import subprocess\nsubprocess.run(["true"], check=True)\nsubprocess.run(["node", "test/a.js"])\n',
    "start.js": 'require("child_process").spawnSync("node", ["test/b.js"], { stdio: "inherit" });\n',
    "strict.sh": "set -o pipefail\n",
    "careful-ci.sh": "source ./strict.sh\nnode verify.js | tee log\n",
    "bin/ci": "#!/bin/sh\nset -e\nnode verify.js | tee log\n",
    "counting-ci.sh": "fails=0\ncheck() { [ $1 = $2 ] || fails=1; }\ncheck 1 1\ncheck 2 2\nexit $fails\n",
    Makefile:
      "all:\n\t-node verify.js\nother:\n\t@true\nlogged: other run\nrun:\n\t@node test/a.js | tee log\npiped:\n\tnpm test | tee log\n",
  };
  const check = (command: string) => project(FILES).pawl("check", "--check", command);

  test("is found once it passes, where something else failed it at the start", async () => {
    const config = {
      goal: "Add NEWS.",
      checks: "node start.js && test -e NEWS",
      agent: { command: "touch NEWS" },
      limits: { laps: 1 },
    };
    const { json, text } = await project({ ...FILES, "pawl.yaml": config }).run();
    expect([json.stop, text]).toEqual(["budget_exceeded", expect.stringContaining("even when test/b.js fails")]);
  });

  test.each([
    ["node report.js || echo failed; rm -f out", "`node report.js`"],
    ["node verify.js; node report.js", "`node verify.js`"],
    ["sh -c 'node verify.js > /dev/null; node report.js > /dev/null'", "`node verify.js`"],
    ["node absent.js && for one in verify.js report.js; do node $one; done", "`node verify.js`"],
    ["node report.js && ./a.out | sort", "`./a.out`"],
    ["set -e; node absent.js; node verify.js | tee log; ls", "`node verify.js`"],
    ["node verify.js && exit 0\necho failed", "verify.js"],
    ["sh ci.sh", "`node verify.js` in ci.sh"],
    ["sh each.sh", "test/a.js"],
    ["find test -name b.js -exec node {} \\;", "test/b.js"],
    ["node start.js", "test/b.js"],
    ["node echo.js", "test/b.js"],
    ["python3 start.py", "test/a.js"],
    ["CI=1 timeout 60 npm test", "`node test/a.js` in its package script"],
    ["bash -e trap-ci.sh", "`node verify.js` in trap-ci.sh"],
    ["sh loading-ci.sh", "`node verify.js` in loading-ci.sh"],
    ["sh bin/ci", "`node verify.js` in bin/ci"],
    ["make piped", "`npm test` in the Makefile"],
    ["node verify.js > log 2>&1; tail -20 log", "`node verify.js`"],
    ["make", "verify.js"],
    ["make logged", "`node test/a.js` in the Makefile"],
  ])("is an error before any work: %j", async (command, ignored) => {
    expect(await check(command)).toMatchObject({ code: 5, stdout: expect.stringContaining(`when ${ignored} fails`) });
  });

  test.each([
    "sh strict-ci.sh",
    "sh -e ci.sh",
    "bash careful-ci.sh",
    "node verify.js > log; cat log | grep -q ok",
    "env SHELLOPTS=errexit bash ci.sh",
    "sh -x -n ci.sh",
    "sh counting-ci.sh",
    "bash -o pipefail trap-ci.sh",
    "make other",
    "node verify.js 2>&1 | sed /Error/q1",
    "node verify.js | tee log && grep -q ok log",
    "ls test; test -e absent || true",
    "node verify.js || true; test -e ci.sh",
    "if node verify.js; then echo with; fi; node check-docker.js; node report.js",
  ])("is not suspected in %j", async (command) => expect((await check(command)).code).toBe(0));

  test.each([
    ["make test; echo done", "make test"],
    ["cd app && make test || true", "make test"],
    ["tsc | sed 's/^/| /'", "tsc"],
    ["tsc 2>&1 | grep -v warning", "tsc"],
    ["tsc | sort | uniq -c", "tsc"],
    ["if tsc; then echo good; else echo bad; fi", "tsc"],
    ["tsc | awk '/error/ { exit 1 }'", undefined],
    ["tsc | sed '/error/q1'", undefined],
    ["cat names | sort -c", undefined],
    ["! grep -r TODO src | grep -v allowed", undefined],
    ["test $(ls | wc -l) = 2", undefined],
    ["tsc && wc -c index.js | cut -c1-3", undefined],
    ["tsc || { echo failed; exit 1; }; echo done", undefined],
    ["tsc; status=$?; rm -f out; exit $status", undefined],
    ["set -x -e\ntsc\necho done", undefined],
    ["set -e\ntsc || true\necho done", "tsc"],
    ["echo one; echo two", undefined],
  ])("%j discards the status of %s", async (command, program) =>
    expect((await discardedIn(command))[0]?.join(" ")).toBe(program),
  );
});

describe("where set-up builds what the tests import", () => {
  const BUILT = {
    ".gitignore": "dist\n",
    "package.json": { scripts: { prepare: "mkdir -p dist && cat src/*.js > dist/index.js", test: "node --test" } },
    "package-lock.json": { lockfileVersion: 3, packages: { "": {} } },
    "src/one.js": "exports.one = 1;\n",
    "test/one.test.js": 'require("node:test")("one", () => require("assert").equal(require("../dist").one, 1));\n',
  };
  const setUps = async (made) =>
    (await made.events("began")).filter(({ stage, key }) => stage === "setup" && key.startsWith("check")).length;

  test.each(
    inTurns([
      ["an edit", "echo 'exports.one = 2;' > src/one.js"],
      ["a new file", "echo 'exports.one = 2;' > src/two.js"],
    ]),
  )("%s that breaks them is seen", async (_, work) => {
    const { made, json } = await play(BUILT, { checks: "npm test", proof: "none" }, work);
    expect([json.stop, await made.outcomes()]).toEqual(["budget_exceeded", ["rolled_back"]]);
  });

  test("a fix is seen, and a change that set-up never read does not run it again", async () => {
    const steps = ["touch test/notes", "echo 'exports.one = 1;' > src/one.js"];
    const { made, json } = await play({ ...BUILT, "src/one.js": "" }, { checks: "npm test" }, ...steps);
    expect([json.stop, await setUps(made)]).toEqual(["satisfied", 2]);
  });

  test("a set-up that only installs is run once", async () => {
    const files = { ...BUILT, "package.json": { scripts: { test: "test -e src/two.js" } } };
    const { made, json } = await play(
      files,
      { checks: "npm test" },
      "echo 2 >> src/one.js; touch more",
      "touch src/two.js",
    );
    expect([json.stop, await setUps(made)]).toEqual(["satisfied", 1]);
  });

  test("on a disk that keeps no access times, it is seen too", () => {
    const config = {
      goal: "Fix it.",
      checks: "npm test",
      sandbox: "none",
      agent: laps("echo 'exports.one = 1;' > src/one.js"),
    };
    const made = project({ ...BUILT, "src/one.js": "", "pawl.yaml": config });
    const script = `mount -t tmpfs -o noatime none ${made.shared("pawl-home")} && node ${join(DIST, "cli.js")} run --json`;
    const output = execFileSync("unshare", ["-rm", "sh", "-c", script], {
      cwd: made.dir,
      env: made.env,
      stdio: "pipe",
    });
    expect(JSON.parse(`${output}`).stop).toBe("satisfied");
  });
});

test.skipIf(!has("node24")).each(["node", "node24"])(
  "under %s, a name filter that matches no test is an error",
  async (node) => {
    const made = project({ "test/a.test.js": 'require("node:test")("one", () => {});\n', "test/plain.test.js": "" });
    const check = (command: string) => made.pawl("check", "--check", `${node} --test ${command}`);
    expect(await check("--test-name-pattern=two test/a.test.js")).toMatchObject({
      code: 5,
      stdout: expect.stringContaining("run no test"),
    });
    for (const command of ["--test-name-pattern=one", "test/plain.test.js"])
      expect((await check(command)).code).toBe(0);
  },
);

describe("a workflow file", () => {
  const flow = (before: string, options: string) => `import { check, loop, workflow } from "pawl";
    const [a, b] = ["a", "b"].map((name) => check({ name, run: "test -e " + name }));
    export default workflow(async (run) => { ${before}; await loop(run, { checks: [a, b], ${options} }); });`;
  const THEN = 'then: "sh deploy.sh"';
  const EDITS = "touch a b; echo 'echo edited' > deploy.sh";

  test.each(
    inTurns([
      ["first", ""],
      ["after another step", 'await run.sleep("0.01s")'],
    ]),
  )("that calls loop %s has its `then` script fixed", async (_, before) => {
    const made = project({ "deploy.sh": "true\n", "pawl.ts": flow(before, THEN) });
    const { json } = await made.run("--goal", "Do it.", "--agent-command", EDITS);
    expect([json.requests[0].text, made.git("show", `${json.branch}:deploy.sh`)]).toEqual([
      expect.stringContaining("Run `sh deploy.sh`"),
      "true",
    ]);
  });

  test("is not asked to act with a script that the agent changed, until that is lifted", async () => {
    const made = project({
      "deploy.sh": "true\n",
      "pawl.ts": `import { workflow } from "pawl"; export default workflow(async (run) => {
        await run.act("sh deploy.sh", (await run.agent({ name: "builder" }, run.start)).snapshot); });`,
    });
    const { json } = await made.run("--goal", "Do it.", "--agent-command", EDITS);
    expect(json).toMatchObject({ stop: "blocked", detail: expect.stringContaining("--unprotect deploy.sh") });
    expect((await made.pawl("resume", "--json", "--unprotect", "deploy.sh")).json.stop).toBe("needs_human");
  });

  test("has its `done` read by pawl check", async () => {
    const codes = [];
    for (const options of ['done: { any: ["a", "b"] }', 'done: { all: ["a", { not: "b" }] }', 'done: { not: "a" }', ""])
      codes.push((await project({ a: "", "pawl.ts": flow("", options) }).pawl("check")).code);
    const later = flow('await run.exec("true", run.start)', 'done: { any: ["a", "b"] }');
    codes.push((await project({ a: "", "pawl.ts": later }).pawl("check")).code);
    expect(codes).toEqual([0, 0, 1, 1, 0]);
  });

  test("is rebuilt without its `then`", async () => {
    const made = project(null);
    made.commit({ "pawl.ts": flow("", `then: "touch ${made.outside}/ran"`) });
    await made.run("--goal", "Do it.", "--agent-command", "touch a b; echo Made both.");
    await made.pawl("approve");
    await made.pawl("resume");
    execFileSync("rm", [join(made.outside, "ran")]);
    const { json, text } = await made.pawl("rebuild", "--json");
    expect([json.stop, existsSync(join(made.outside, "ran"))], text).toEqual(["satisfied", false]);
  });
});

test("--reload raises the splitter's limit", async () => {
  const plan = { units: [{ id: "all", goal: "Do it.", scope: ["a", "b", "c"], checks: ["sh check.sh"] }] };
  const agent = { command: `if [ $PAWL_ROLE = splitter ]; then echo '${JSON.stringify(plan)}'; else ${FIX_ALL}; fi` };
  const repo = threeFiles({ agent, split: { limits: { sessions: 0 } }, learn: false });
  expect((await repo.run()).json).toMatchObject({ stop: "budget_exceeded", next: expect.stringContaining("--reload") });
  repo.write({ "pawl.yaml": repo.read("pawl.yaml").replace("sessions: 0", "sessions: 5") });
  expect((await repo.pawl("resume", "--reload", "--json")).json.stop).toBe("satisfied");
});
