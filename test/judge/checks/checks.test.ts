import { describe, expect, test } from "vitest";
import { inTurns } from "../../support/cases.ts";
import { laps, project } from "../../support/project.ts";
import { has } from "../../support/tools.ts";
import { configure, configured, diary, tap } from "./stage.ts";

test("a timeout is a fail, and the run goes on", async () => {
  const checks = { slow: { run: "test -f fast || sleep 600", timeout: "1s" } };
  const made = configured({ checks, agent: laps("touch fast") });
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
  expect((await made.events("start"))[0].verdicts[0]).toMatchObject({ status: "fail", reason: "timed out after 1s" });
});

test("a check is skipped, and not run, until those that it comes after pass", async () => {
  const made = project();
  const { path, sandbox, lines } = diary(made);
  const checks = {
    dear: { run: `ls *.txt | xargs >> ${path}; echo 1`, score: "higher", target: 1, after: "cheap" },
    cheap: "test -f b.txt",
  };
  configure(made, { checks, sandbox, agent: laps("touch a.txt", "touch b.txt") });
  expect((await made.run()).json.stop).toBe("satisfied");
  expect((await made.events("lap"))[0].verdicts[0]).toMatchObject({ check: "dear", status: "skipped" });
  expect([...new Set(lines())]).toEqual(["a.txt b.txt"]);
});

test("a verdict is remembered by its tree", async () => {
  const made = project();
  const { path, sandbox, lines } = diary(made);
  const checks = { a: `echo ran >> ${path}; test -f done` };
  configure(made, { checks, sandbox, agent: laps("touch x", "rm x", "touch x"), limits: { laps: 3 } });
  expect((await made.run()).json.spent.laps).toBe(3);
  // The start's failure is run a second time, and the tree with x once.
  expect(lines()).toHaveLength(3);
});

test("a program that is not on the PATH blocks the run before any session, and a missing file only fails", async () => {
  const blocked = await configured({ checks: { a: "no-such-runner --all" } }).run();
  expect(blocked).toMatchObject({ code: 5, json: { at: "start/a", spent: { sessions: 0 } } });
  const agent = laps("echo true > new.sh; chmod +x new.sh");
  expect((await configured({ checks: { a: "./new.sh" }, agent }).run()).json.stop).toBe("satisfied");
});

test("a lap that breaks a passing test is rolled back though more pass, and a new failing test is neutral", async () => {
  const run = `${tap("a", "b", "c").replace("exit $s", "")} if test -f new; then echo 1..1; echo 'not ok 1 - new'; s=1; fi; exit $s`;
  const agent = laps("rm a; touch b c", "touch new");
  const made = configured({ checks: { a: run }, agent, protect: "!a", limits: { laps: 2 } }, { a: "" });
  await made.run();
  expect(await made.events("lap")).toMatchObject([
    { outcome: "rolled_back", why: "1 passing test broke" },
    { outcome: "kept" },
  ]);
});

test("a test that fails once and then passes is named as flaky, and costs no lap", async () => {
  const made = project();
  const { path, sandbox } = diary(made);
  const run = `echo >> ${path}; test $(wc -l < ${path}) = 2 || touch shaky; ${tap("shaky", "real")}`;
  configure(made, { checks: { a: run }, sandbox, agent: laps("touch real") });
  const { json, text } = await made.run();
  expect(json).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
  expect(text).toContain("flaky: shaky");
});

test.each(inTurns(["|| true", "| tee /dev/null; echo done", "; echo done"]))(
  "a failing test fails a check that ends in `%s`, from the start, and fixing it is progress",
  async (ending) => {
    const made = configured({
      checks: { a: `(${tap("a", "b")}) ${ending}` },
      keep: "better",
      agent: laps("touch a", "touch b"),
    });
    const { json } = await made.run();
    expect([json.stop, json.proof, await made.outcomes()]).toEqual(["satisfied", "checks", ["kept", "kept"]]);
  },
);

test("with keep: better, a lap that improves nothing is rolled back", async () => {
  const made = configured({
    checks: { a: tap("a", "b") },
    keep: "better",
    agent: laps("touch x", "touch a", "touch b"),
  });
  await made.run();
  expect(await made.outcomes()).toEqual(["rolled_back", "kept", "kept"]);
});

test("a lap that strays outside the scope is rolled back, even if it passes", async () => {
  const agent = laps("mkdir src; touch src/a notes.txt", "mkdir -p src; touch src/a");
  const made = configured({ checks: { a: "test -f src/a" }, scope: ["src/**"], agent });
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 2 } });
  expect((await made.events("lap"))[0].why).toBe("it changed notes.txt, outside the scope");
});

describe("a report file", () => {
  const xml = (body: string): string => `<testsuite><testcase classname="s" name="t">${body}</testcase></testsuite>`;
  const write = `if test -f fixed; then echo '${xml("")}' > out.xml; else echo '${xml("<failure/>")}' > out.xml; exit 1; fi`;

  test("is read for its tests, and never when it was there before the command ran", async () => {
    const checks = { a: { run: `test -f quit && exit 0; ${write}`, report: "out.xml" } };
    const made = configured({ checks, agent: laps(`touch quit; echo '${xml("")}' > out.xml`, "touch fixed") });
    const { json } = await made.run();
    expect(json).toMatchObject({ stop: "satisfied", verdicts: [{ tests: { passed: 1, failed: 0 } }] });
    expect((await made.events("lap"))[0]).toMatchObject({
      outcome: "rolled_back",
      why: expect.stringContaining("wrote no out.xml"),
    });
  });

  test("is not left over from the last lap, even where git ignores it", async () => {
    const checks = { a: { run: `test -f quit && exit 0; ${write}`, report: "out.xml" }, b: "test -f quit" };
    const made = configured(
      { checks, agent: laps("touch fixed", "touch quit"), limits: { laps: 2 } },
      { ".gitignore": "*.xml" },
    );
    expect((await made.run()).json.stop).toBe("budget_exceeded");
    expect(await made.outcomes()).toEqual(["kept", "rolled_back"]);
  });
});

test("with report: verdict, the last JSON line rules, its rationale reaches the brief, and none is an error", async () => {
  const checks = {
    a: { run: "echo working; cat said 2>/dev/null || cat start.json", report: "verdict", score: "higher", target: 2 },
  };
  const said = (met: boolean, value: number): string => JSON.stringify({ met, value, rationale: "too few widgets" });
  const agent = laps("echo > said", `echo '${said(false, 2)}' > said`, `echo '${said(true, 2)}' > said`);
  const made = project({ "start.json": said(false, 1) });
  configure(made, { checks, agent });
  expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 3 }, verdicts: [{ score: 2 }] });
  expect((await made.events("lap")).map(({ verdicts }) => verdicts[0].status)).toEqual(["error", "fail", "pass"]);
  expect((await made.briefs())[0]).toContain("too few widgets");
});

describe("a cache", () => {
  test("lasts from lap to lap, and is not there for the verdict that satisfies", async () => {
    const made = project();
    const { path, sandbox, lines } = diary(made);
    const run = `mkdir -p built; echo "[$(ls built)]" >> ${path}; test -f plant && touch built/ok; test -f built/ok -a ! -f plant -o -f fixed`;
    const agent = laps("touch plant", "rm plant; touch other", "touch fixed");
    configure(made, { checks: { a: { run, cache: "built" } }, sandbox, agent });
    expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 3 } });
    expect(lines()).toEqual(["[]", "[]", "[]", "[ok]", "[]", "[ok]", "[]"]);
  });

  test.skipIf(!has("python3")).each(["bubblewrap", "srt"])("in %s, no .pyc outlives its source", async (sandbox) => {
    const run = `python3 -c 'import py_compile as c, v; c.compile("v.py", invalidation_mode=c.PycInvalidationMode.UNCHECKED_HASH); print(v.n)'`;
    const checks = { a: { run, score: "higher", target: 3 } };
    const made = configured(
      { checks, sandbox, agent: laps("echo n=0 > v.py", "touch x", "echo n=3 > v.py") },
      { "v.py": "n=1\n" },
    );
    await made.run();
    expect((await made.events("lap")).map(({ verdicts }) => verdicts[0].score)).toEqual([0, 1, 3]);
  });
});

describe.each(["bubblewrap", "srt"])("in %s", (sandbox) => {
  test.each([undefined, "cat source > out/built"])(
    "nothing that a check writes reaches the next (build: %s)",
    async (build) => {
      const clean = "test ! -e litter -a ! -e out/litter -a ! -e ~/litter && grep -qx tool out/tool && test -f keep";
      const built = build ? "cmp source out/built" : "true";
      const spoil = "touch litter out/litter ~/litter; echo bent | tee out/tool out/built; rm keep";
      const run = `${clean} && ${built} || exit 9; ${spoil}; grep -q 2 source`;
      const configuration = {
        setup: "mkdir -p out; echo tool > out/tool",
        build,
        sandbox,
        checks: { a: run, b: `${run} ` },
      };
      const made = configured(
        { ...configuration, protect: ["!source"], agent: laps("echo 1 > source", "echo 2 > source") },
        { ".gitignore": "out\n", source: "0\n", keep: "" },
      );
      const { json, text } = await made.run();
      expect(json, text).toMatchObject({ stop: "satisfied", sandbox, spent: { laps: 2 } });
      expect((await made.events("lap"))[0].verdicts).toMatchObject([{ reason: "exited 1" }, { reason: "exited 1" }]);
      expect(made.git("diff", "--name-only", "main", json.branch)).toBe("pawl.yaml\nsource");
    },
  );
});

test("an exclusive check runs with nothing else of the run beside it", async () => {
  const made = project();
  const { path, sandbox, lines } = diary(made);
  const command = (name: string): string => `echo ${name} >> ${path}; sleep 0.4; echo ${name} >> ${path}`;
  const checks = ["a", "b", "c"].map((name) => ({ name, run: command(name), exclusive: name === "b" }));
  made.write({
    "pawl.ts": `import { check, workflow } from "pawl";
      const checks = ${JSON.stringify(checks)}.map((fields) => check(fields));
      export default workflow(${JSON.stringify({ sandbox, agent: { command: "true" } })}, async (run) =>
        run.done(await Promise.all(checks.map((each) => run.check(each, run.start)))));`,
  });
  const { json, text } = await made.run();
  expect(json?.stop, text).toBe("satisfied");
  expect(lines().join("")).toMatch(/^(bb[ac]{4}|(aa|cc)bb(aa|cc)|[ac]{4}bb)$/);
});

test("a refused host is logged with the line that would allow it", async () => {
  const made = configured({ checks: { a: "test -f a" }, agent: laps("curl -s http://refused.test:8080/; touch a") });
  await made.run();
  expect((await made.pawl("log")).stdout).toContain(
    'refused.test:8080. To allow it: sandbox: { network: ["refused.test:8080"] }',
  );
});

describe("done and abort", () => {
  const checks = { a: "test -f a", b: "test -f b", c: "test -f c" };

  test.each(
    inTurns([
      [{ any: ["b", "c"] }, 2],
      [{ atLeast: 2, of: ["a", "b", "c"] }, 2],
      [{ all: ["a", { any: ["c", { not: "a" }] }] }, 3],
    ]),
  )("%j holds after %i laps", async (done, count) => {
    const made = configured({ checks, done, agent: laps("touch a", "touch b", "touch c") });
    expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: count } });
  });

  test("under not, an error is not true, and the ratchet turns the other way", async () => {
    const bug = "test -f gone && exit 1; test -f odd && exec no-such-program; true";
    const made = configured({ checks: { bug }, done: { not: "bug" }, agent: laps("touch odd", "touch gone") });
    expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 2 } });
    expect((await made.events("lap"))[0]).toMatchObject({ outcome: "rolled_back", verdicts: [{ status: "error" }] });
  });

  test("abort is read on a candidate that would be rolled back, and never on an error", async () => {
    const licence = "test -f odd && exec no-such-program; test ! -f copied";
    const made = configured({
      checks: { a: checks.a, licence },
      abort: { not: "licence" },
      agent: laps("touch odd", "touch a copied"),
    });
    const { code, json } = await made.run();
    expect([code, json.detail, json.at]).toEqual([5, "the abort condition was met: not licence", "lap 2"]);
    expect(made.git("ls-tree", "--name-only", json.branch)).toBe("pawl.yaml");
  });
});

test("an agent that says it has finished ends nothing, and neither does what an earlier run left", async () => {
  const claim = `echo 'All tests pass. COMPLETE' | tee $PAWL_NOTES/DONE; echo '{"type":"result","met":true}'`;
  const made = configured({ checks: { a: "test -f a" }, agent: laps("touch a") });
  expect((await made.run()).json.stop).toBe("satisfied");
  expect(await made.run("--agent-command", claim)).toMatchObject({ code: 3, json: { spent: { laps: 3 } } });
});

test("a reviewer that prints nothing and exits 0 has not approved", async () => {
  const roles = { builder: {}, critic: { review: true, agent: { command: "true" } } };
  const made = configured({ checks: { a: "test -f a" }, roles, cycle: ["builder", "critic"], agent: laps("touch a") });
  expect((await made.run()).json.stop).toBe("needs_human");
});
