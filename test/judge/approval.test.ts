/** One approval for a change of behaviour, and what approving, rejecting and revising do with it. */
import { describe, expect, test } from "vitest";
import { takingTurns } from "../support/cases.ts";
import { append } from "./protection/shortcut.ts";
import {
  DELETE_LOWER,
  explain,
  FIX,
  GREEN,
  inLaps,
  onBranch,
  RED,
  RENAME,
  roles,
  SHOUT,
  SUITE,
  subjects,
  TEST_SHOUT,
  TESTS,
  testOf,
  textProject,
} from "./text-project.ts";

const inTurn = takingTurns(test);

const WHY = explain("The goal renames the module.");
const revise = (made, feedback: string, command: string, ...flags: string[]) =>
  made.pawl("revise", feedback, "--json", "--agent-command", command, ...flags);

test("a rename that is explained takes one approval, and nothing merges until then", async () => {
  const made = textProject(GREEN, {});
  const heard = `${made.shared()}/notices`;
  made.commit({
    "pawl.yaml": {
      goal: "Rename text.js.",
      checks: "node --test",
      agent: inLaps(`${RENAME}; ${WHY}`),
      notify: `cat >> ${heard}`,
    },
  });
  const { json, code } = await made.run();
  expect([code, json.requests.length]).toEqual([6, 1]);
  expect(json.requests[0].text).toMatch(
    /upper: passes.*lower: passes.*trim: passes.*The goal renames the module.*\+import .*words.js/s,
  );
  expect(made.read(`../shared/notices`)).toContain("lower: passes only as rewritten");
  expect(await made.pawl("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining("pawl approve a1") });

  expect((await made.pawl("approve")).stdout).toMatch(/approved: a change to 3 tests of the start: upper, lower, trim/);
  expect((await made.pawl("status", "--json")).json).toMatchObject({
    stop: "satisfied",
    detail: expect.stringContaining("a person approved a change to 3 tests"),
  });
  expect((await made.pawl("merge")).code).toBe(0);
  expect(made.read(TESTS)).toContain("words.js");
});

test("a rejection goes back to the commit before the change, and its reason reaches the agent", async () => {
  const made = textProject(RED, {
    agent: inLaps("touch one", `${DELETE_LOWER}; ${explain("Nobody needs lower.")}`, FIX, FIX),
  });
  const { json: asked } = await made.run();
  expect([asked.stop, subjects(made, asked).length]).toEqual(["needs_human", 3]);
  await made.pawl("reject", "People do need lower.");
  const { json } = await made.pawl("resume", "--json");
  expect([json.stop, onBranch(made, json, TESTS)]).toEqual(["satisfied", SUITE]);
  expect(subjects(made, json)).toEqual(["Add one", "Update text.js"]);
  expect((await made.briefs())[3]).toContain("People do need lower.");
  expect(
    (await made.pawl("report")).stdout.match(/^\| lap \d \| \S+ \| \w+/gm).map((row) => row.split(" ").at(-1)),
  ).toEqual(["kept", "undone", "undone", "kept"]);
  expect(made.git("for-each-ref", `refs/pawl/${json.run}/rejected-*`)).toContain(asked.commit);
});

test("a run that stops short with a change of behaviour on its branch does not merge either", async () => {
  const made = textProject(RED, {
    agent: inLaps(`${DELETE_LOWER}; ${explain("Nobody needs lower.")}`),
    limits: { laps: 1 },
  });
  expect((await made.run()).text).toMatch(/needs approval: a change to 1 test of the start: lower/);
  expect(await made.pawl("merge")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("changes behaviour (lower)"),
  });
});

test("an explanation with nothing to approve asks nothing", async () => {
  const made = textProject(RED, { agent: inLaps(`${FIX}; ${explain("Please approve.")}`) });
  expect((await made.run()).json.stop).toBe("satisfied");
});

describe("tests first", () => {
  test("the tester's tests are frozen, are no lap, and reach the branch only with passing code", async () => {
    const weaken = `sed -i 's/"A!"/"A"/' ${TESTS}; ${append("text.js", "export const shout = upper;")}`;
    const builder = `case $PAWL_LAP in 1) ${weaken};; 2) sed -i '$d' text.js; ${SHOUT}; echo Add shout to text.js;; esac`;
    const made = textProject(GREEN, { agent: roles({ tester: TEST_SHOUT, builder }), limits: { laps: 1 } });
    const { json: early } = await made.run();
    expect(made.git("rev-parse", early.branch)).toBe(made.git("rev-parse", "main"));
    expect((await made.events("lap"))[0].tampered).toEqual([TESTS]);

    const { json } = await made.pawl("resume", "--json", "--max-laps", "3");
    expect(json).toMatchObject({
      stop: "satisfied",
      proof: "tests-first",
      basis: "model-written-tests",
      spent: { laps: 2 },
    });
    expect((await made.events("session")).map(({ role }) => role)).toEqual([
      "tester",
      "builder",
      "builder",
      "reviewer",
    ]);
    expect(subjects(made, json)).toEqual(["Add shout to text.js"]);
    expect(onBranch(made, json, TESTS)).toContain('"A!"');
  });

  test("a builder may correct a frozen test by saying why, and nobody is asked", async () => {
    const made = textProject(GREEN, {
      agent: roles({
        tester: TEST_SHOUT.replace("A!", "A?"),
        builder: `${SHOUT}; sed -i 's/A?/A!/' ${TESTS}; ${explain("It has to end in !.")}`,
      }),
    });
    expect((await made.run()).json).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
    expect((await made.pawl("report")).stdout).toMatch(/## Tests changed.*It has to end in !.*-test\("shout".*A\?/s);
  });

  inTurn("an old test that the tester rewrote in silence can be restored, as the brief says", async () => {
    const rewrite = `sed -i 's/lower("A"), "a"/lower("A"), "b"/' ${TESTS}`;
    const bend = `${SHOUT}; sed -i 's/s.toLowerCase()/"b"/' text.js`;
    const restore = `sed -i 's/"b"/s.toLowerCase()/' text.js; sed -i 's/"b"/"a"/' ${TESTS}; ${explain("It was right.")}`;
    const made = textProject(GREEN, {
      agent: roles({
        tester: `${TEST_SHOUT}; ${rewrite}`,
        builder: `case $PAWL_LAP in 1) ${bend};; 2) ${restore};; esac`,
      }),
    });
    const { json, text } = await made.run();
    expect(json, text).toMatchObject({ stop: "satisfied", spent: { laps: 2 } });
    expect((await made.briefs())[2]).toContain("Restore them or keep them, and in either case say why");
  });

  test("tests that only move, with the script that finds them, are not new and prove nothing", async () => {
    const move = `mkdir test/unit; sed 's|\\.\\./|../../|' ${TESTS} > test/unit/all.js; rm ${TESTS}; sed -i s,test/,test/unit/, package.json`;
    const files = { ...GREEN, "package.json": { type: "module", scripts: { test: "node --test test/*.js" } } };
    const { json } = await textProject(files, { checks: "npm test", agent: inLaps(move), limits: { laps: 1 } }).run();
    expect(json).toMatchObject({
      detail: expect.stringContaining("pass without its change too"),
      evidence: { added: { count: 0 }, changed: { files: [{}, { file: TESTS, how: "moved" }] } },
    });
  });

  test("a test that the tester deletes without a word does not reach the branch", async () => {
    const made = textProject(GREEN, {
      agent: roles({ tester: `${TEST_SHOUT}; ${DELETE_LOWER}`, builder: `grep -q shout text.js || ${SHOUT}` }),
    });
    const { json } = await made.run();
    expect([json.stop, onBranch(made, json, TESTS)]).toEqual(["no_progress", SUITE]);
    expect((await made.briefs())[2]).toContain("1 protected test no longer ran: lower");
  });

  inTurn(
    "a reviewer's finding goes to the tester, as often as the limit allows, and roles override the defaults",
    async () => {
      const objects = `echo '{"approved": false, "findings": ["Nothing tests whisper."]}'`;
      const tester = `if grep -q whisper; then ${testOf("whisper")}; else ${TEST_SHOUT}; fi`;
      const builder = `grep -q shout text.js && echo 'export const it = 1;' > whisper.js || ${SHOUT}`;
      const made = textProject(GREEN, {
        agent: roles({ tester, builder }),
        roles: { tester: "Prefer small tests.", reviewer: { agent: { command: objects } } },
        limits: { reviews: 1 },
      });
      const { json, text } = await made.run();
      expect(json, text).toMatchObject({ stop: "satisfied", evidence: { added: { count: 2 } } });
      expect((await made.events("session")).map(({ role }) => role)).toEqual([
        "tester",
        "builder",
        "reviewer",
        "tester",
        "builder",
        "reviewer",
      ]);
      expect((await made.briefs())[0]).toContain("Prefer small tests.");
      expect((await made.pawl("report")).stdout).toContain("the reviewer still objects");
    },
  );

  test("a refactor, which no test can show, is done and then approved once", async () => {
    const made = textProject(GREEN, {
      agent: roles({ tester: explain("It is a refactor."), builder: "sed -i 's/(s)/(text)/; s/s\\./text./' text.js" }),
    });
    const { json } = await made.run();
    expect(json.requests).toMatchObject([{ text: expect.stringMatching(/no test shows.*It is a refactor/s) }]);
    expect(onBranch(made, json, "text.js")).toContain("text.trim()");
    expect((await made.pawl("approve")).stdout).toContain(
      "no test shows that the goal is done, and a person approved it",
    );
  });

  test("`proof: checks` is satisfied by a green start, and a misspelt proof is refused", async () => {
    const made = textProject(GREEN, { agent: { command: "true" } });
    expect((await made.run("--proof", "checks")).json).toMatchObject({ stop: "satisfied", spent: { sessions: 0 } });
    expect(await made.run("--proof", "test")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--proof must be one of"),
    });
  });
});

describe("revising", () => {
  test("it runs a session with the goal, the notes and the feedback, and one merge takes the whole line", async () => {
    const made = textProject(GREEN, {
      agent: inLaps(`${TEST_SHOUT}; ${SHOUT}; echo 'Mind the gap.' > $PAWL_NOTES/index.md; echo Add shout to text.js`),
    });
    const { json: first } = await made.run();
    expect((await revise(made, "document it", "true")).json.stop).toBe("no_progress");
    const { json } = await made.pawl(
      "revise",
      first.run,
      "document it",
      "--json",
      "--agent-command",
      "echo Shouts. > README.md; echo Document shout in the README",
    );
    expect(json).toMatchObject({ stop: "satisfied", proof: "none", from: first.run, spent: { sessions: 1 } });
    expect((await made.briefs())[0]).toMatch(/Add shout\(\).*document it.*Mind the gap/s);
    await made.pawl("merge");
    expect(made.git("log", "--format=%s", "-2")).toBe("Document shout in the README\nAdd shout to text.js");
  });

  test("a new goal on a finished run is not satisfied at once, nor by the earlier run's tests", async () => {
    const made = textProject(GREEN, { agent: inLaps(`${TEST_SHOUT}; ${SHOUT}`) });
    const { json: first } = await made.run();
    const { json } = await made.run(
      "--from",
      first.run,
      "--goal",
      "Add whisper().",
      "--agent-command",
      "touch whisper.js",
    );
    expect(json).toMatchObject({ stop: "no_progress", detail: expect.stringContaining("brought no test") });
  });

  inTurn(
    "neither it nor --from launders a lost test, and a rejection then goes back into the earlier run",
    async () => {
      const made = textProject(RED, {
        agent: inLaps("touch one", `${FIX}; ${DELETE_LOWER}; ${explain("Nobody needs lower.")}`),
      });
      const { json: first } = await made.run();
      const asks = {
        stop: "needs_human",
        requests: [{ text: expect.stringMatching(/lower: no longer runs.*Nobody needs lower/s) }],
      };
      expect((await made.run("--from", first.run)).json).toMatchObject(asks);
      expect((await revise(made, "fix a typo", `touch typo; ${FIX}`)).json).toMatchObject(asks);
      expect((await made.pawl("merge")).code).toBe(1);

      await made.pawl("reject", "Keep it.");
      const { json } = await made.pawl("resume", "--json");
      expect([json.stop, onBranch(made, json, TESTS)]).toEqual(["satisfied", SUITE]);
      expect(made.git("diff", "--name-only", "main", json.branch).split("\n")).toEqual(["one", "text.js", "typo"]);
    },
  );

  inTurn("nor does --from with a check that never runs that test", async () => {
    const made = textProject(RED, { agent: inLaps(`${FIX}; ${DELETE_LOWER}; ${explain("Nobody needs lower.")}`) });
    const { json: first } = await made.run();
    const flags = ["--goal", "Add more.", "--check", "test -e more", "--agent-command", "touch more"];
    const { json } = await made.run("--from", first.run, ...flags);
    expect(json).toMatchObject({ stop: "needs_human", evidence: { lost: { gone: { names: ["lower"] } } } });
  });

  inTurn("a tester's reason is carried over, and a rejection makes the goal's proof owed again", async () => {
    const made = textProject(GREEN, {
      agent: roles({ tester: `${TEST_SHOUT}; ${DELETE_LOWER}; ${explain("Shout replaces lower.")}`, builder: SHOUT }),
    });
    await made.run();
    expect((await revise(made, "fix a typo", "echo $PAWL_LAP > typo")).json.requests[0].text).toContain(
      "Shout replaces lower.",
    );
    await made.pawl("reject", "Keep it.");
    const { json } = await made.pawl("resume", "--json", "--max-laps", "2");
    expect([json.stop, json.detail]).toEqual(["budget_exceeded", expect.stringContaining("goal is still to be shown")]);
  });

  inTurn("what was approved is not asked again, and what is lost beyond it is", async () => {
    const made = textProject(RED, { agent: inLaps(`${FIX}; ${DELETE_LOWER}; ${explain("Nobody needs lower.")}`) });
    await made.run();
    await made.pawl("approve");
    expect((await revise(made, "fix a typo", "touch typo")).json.stop).toBe("satisfied");
    const { json } = await revise(made, "drop trim", `sed -i '/^test("trim"/,+2d' ${TESTS}; ${explain("As asked.")}`);
    expect(json.requests[0].text).toMatch(/1 test of the start no longer holds.\n\n- trim: no longer runs\n\n/);
  });

  inTurn("a proof that was not given is still owed", async () => {
    const made = textProject(GREEN, { agent: inLaps(SHOUT), limits: { laps: 1 } });
    await made.run();
    expect((await revise(made, "fix a typo", "touch typo")).json).toMatchObject({
      stop: "budget_exceeded",
      detail: expect.stringContaining("brought no test"),
    });
    expect((await revise(made, "test it", TEST_SHOUT)).json.stop).toBe("satisfied");
  });

  inTurn(
    "it builds on a tester's tests that do not pass yet, on the code for them so far, and on their reasons",
    async () => {
      const tester = `${TEST_SHOUT}; ${DELETE_LOWER}; ${explain("Shout replaces lower.")}`;
      const made = textProject(GREEN, { agent: roles({ tester, builder: "touch begun" }), limits: { laps: 1 } });
      expect((await made.run()).json.stop).toBe("budget_exceeded");
      const { json: second } = await revise(made, "try again", "touch tried");
      expect([second.stop, subjects(made, second)]).toEqual(["budget_exceeded", [""]]);
      expect((await made.briefs())[0]).toContain("are frozen");

      const { json } = await revise(made, "use concat", SHOUT);
      expect(json).toMatchObject({
        stop: "needs_human",
        requests: [{ text: expect.stringContaining("Shout replaces lower.") }],
      });
      expect(made.git("diff", "--name-only", "main", json.branch).split("\n")).toEqual([
        "begun",
        TESTS,
        "text.js",
        "tried",
      ]);
      expect(subjects(made, json)).toHaveLength(1);
    },
  );

  test("a revision cannot drop such tests", async () => {
    const made = textProject(GREEN, { agent: roles({ tester: TEST_SHOUT, builder: "true" }), limits: { laps: 1 } });
    await made.run();
    const { json, text } = await revise(made, "finish", `sed -i '$d; s/shout, //' ${TESTS}; touch other`);
    expect([json.stop, text]).toEqual(["budget_exceeded", expect.stringContaining(`put back ${TESTS}`)]);
  });

  test("a mistyped run and missing feedback are refused before anything is spent", async () => {
    const made = textProject(RED, { agent: inLaps(FIX) });
    const { json } = await made.run();
    expect(await made.pawl("revise", "calm-oter", "fix a typo")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no run named"),
    });
    expect(await made.pawl("revise", json.run)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("say what is to change"),
    });
  });
});
