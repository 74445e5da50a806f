/** The search for a better score: widening at a stall, and candidates side by side. */
import { expect, test } from "vitest";
import { simulate } from "../../src/testing.ts";
import { loop, workflow } from "../../src/workflows/index.ts";
import { project, say } from "../support/project.ts";

const size = { name: "size", run: "size", score: "lower" };
const search = (options, script) =>
  simulate(
    workflow({ goal: "Smaller." }, (run) => loop(run, { checks: [size], ...options })),
    script,
  );

/** The agent always takes the next step along these scores. */
function along(scores: number[], { options = {}, checks = {}, ...script } = {}) {
  const builder = ({ files }) => {
    const step = Math.min(Number(files.step) + 1, scores.length - 1);
    return { write: { step: `${step}` }, reply: `Take step ${step}\nMore words.` };
  };
  const scripted = { size: ({ step }) => ({ score: scores[step] }), ...checks };
  return search(options, { files: { step: "0" }, agents: { builder }, checks: scripted, ...script });
}

test("a stall widens the search, which crosses a ridge that a greedy loop cannot", async () => {
  const scores = [100, 90, 95, 97, 60];
  const { stop, files, briefs } = await along(scores);
  expect([stop, files.step]).toEqual(["satisfied", "4"]);
  expect(briefs[4]).toMatch(/Lap 2, on lap 1: "Take step 2". size 95; rolled back.*branch 1, from lap 2.*size 90/s);
  expect((await along(scores, { limits: { widenings: 0 } })).files.step).toBe("1");
});

test("a missed target widens the search too", async () => {
  const outcome = await along([100, 120, 40], { options: { checks: [{ ...size, target: 50 }] } });
  expect([outcome.stop, outcome.laps.at(-1)]).toEqual(["satisfied", "kept"]);
});

test("the run ends once widening has stopped paying, with the best that it had", async () => {
  const { stop, files, laps } = await along(
    Array.from({ length: 99 }, (_, step) => (step === 1 ? 50 : 100 + step)),
    { limits: { laps: 100 } },
  );
  expect([stop, files.step, laps.filter((lap) => lap === "kept").length]).toEqual(["satisfied", "1", 1]);
  expect(laps.length).toBeGreaterThan(10);
  expect(laps.length).toBeLessThan(25);
});

test.each([{ laps: 6 }, { sessions: 6 }])(
  "a limit that ends a widened search leaves its gain satisfied (%j)",
  async (limits) => {
    const { stop, spent } = await along([100, 90, 95, 96, 97, 98], { limits });
    expect([stop, spent.sessions]).toEqual(["satisfied", 6]);
  },
);

test("no branch is built on work that breaks another check", async () => {
  const options = { checks: [{ name: "tests", run: "test" }, size] };
  const { files, stop } = await along([100, 110, 10], { options, checks: { tests: ({ step }) => step !== "1" } });
  expect([stop, files.step]).toEqual(["no_progress", "0"]);
});

test("an agent that changes nothing is given no branches", async () => {
  expect((await along([100])).laps).toEqual(["unchanged", "unchanged", "unchanged"]);
});

test("a brief has every score of each attempt, but none of a hidden check", async () => {
  const checks = [
    size,
    { name: "speed", run: "b", score: "higher" },
    { name: "secret", run: "c", score: "higher", hidden: "x" },
  ];
  const scripted = { speed: ({ step }) => ({ score: 7 - step }), secret: () => ({ score: 4242 }) };
  const { briefs } = await along([100, 110], { options: { checks }, checks: scripted });
  expect([briefs[1], briefs.join().includes("4242")]).toEqual([
    expect.stringContaining("size 110, speed 6; rolled back"),
    false,
  ]);
});

test("of candidates that change the same file, the best is kept", async () => {
  const builder = [70, 50, 60].map((value) => ({ write: { value: `${value}` }, takes: "10m" }));
  const script = {
    files: { value: "100" },
    agents: { builder },
    checks: { size: ({ value }) => ({ score: Number(value) }) },
  };
  const { laps, files, spent, briefs } = await search({ parallel: 3 }, { ...script, limits: { laps: 3 } });
  expect([laps, files.value, spent.seconds]).toEqual([["kept", "kept", "rolled_back"], "50", 600]);
  expect(briefs[1]).toContain("take number 2");
});

test("gains that spoil each other are not joined, and a round never passes the limit on laps", async () => {
  const builder = [{ write: { a: "1" } }, { write: { b: "1" } }];
  const checks = { size: ({ a, b }) => ({ score: a && b ? 200 : a ? 90 : b ? 80 : 100 }) };
  const { files, laps } = await search({ parallel: 4 }, { agents: { builder }, checks, limits: { laps: 2 } });
  expect([files, laps]).toEqual([{ b: "1" }, ["kept", "kept"]]);
});

test("a candidate that conflicts with one gain of its round keeps the others", async () => {
  const builder = [{ write: { a: "5" } }, { write: { b: "6" } }, { write: { a: "13" } }, {}];
  const checks = { size: ({ a = 0, b = 0 }) => ({ score: 34 - a - b }) };
  const { files, briefs } = await search({ parallel: 3 }, { agents: { builder }, checks });
  expect([files, briefs[3]]).toEqual([{ a: "13", b: "6" }, expect.stringContaining("with lap 2, in place of lap 1")]);
});

test("a round is no wider than the sessions that are left, so all that is paid for is judged", async () => {
  const { stop, laps } = await along([100, 90, 80, 70], { options: { parallel: 3 }, limits: { sessions: 4 } });
  expect([stop, laps.length]).toEqual(["budget_exceeded", 4]);
});

test("a stall says which of two pursued scores has not beaten the start", async () => {
  const options = { checks: [size, { name: "speed", run: "b", score: "higher" }] };
  const { detail } = await along([100, 90], { options, checks: { speed: () => ({ score: 7 }) } });
  expect(detail).toContain("and speed did not");
});

test("parallel is refused in a loop that has no score", async () => {
  const { code, text } = await project({ "pawl.yaml": { goal: "Go.", checks: "true", parallel: 2 } }).run();
  expect([code, text]).toEqual([
    2,
    expect.stringContaining("parallel is for units, or for a loop that improves a score"),
  ]);
});

test("candidates run at once, their gains are joined, and `pawl experiments` shows each with its own cost", async () => {
  const made = project({ a: "50\n", b: "50\n", "size.sh": "echo $(( $(cat a) + $(cat b) ))" });
  const meet = (own: string, other: string) =>
    `touch ${made.shared()}/${own}; until [ -e ${made.shared()}/${other} ]; do sleep 0.05; done`;
  const spend = (dollars: number) => say({ type: "usage", dollars });
  const command = `case $PAWL_LAP in
    1) ${meet("a", "b")}; echo 40 > a; ${spend(0.25)}; echo '=cmd|"a", b';;
    2) ${meet("b", "a")}; echo -60 > b; ${spend(0.5)}; echo Shrink b;;
  esac`;
  const checks = { size: { run: "sh size.sh", score: "lower" } };
  const sandbox = { write: [made.shared()] };
  made.commit({
    "pawl.yaml": { goal: "Smaller.", agent: { command }, checks, sandbox, parallel: 2, limits: { stall: 1 } },
  });
  const { json, text } = await made.run();
  expect(json, text).toMatchObject({ stop: "satisfied", verdicts: [{ score: -20 }] });
  expect(made.git("log", "--format=%p", `main..${json.branch}`)).toMatch(/^\w+\n\w+$/);

  expect((await made.pawl("experiments", "--json")).json.experiments.slice(0, 3)).toMatchObject([
    { attempt: 0, parent: null, scores: { size: { value: 100 } } },
    { attempt: 1, parent: 0, scores: { size: { value: 90 } }, outcome: "kept", dollars: 0.25 },
    { attempt: 2, parent: 0, joined: [1], idea: "Shrink b", dollars: 0.5 },
  ]);
  expect((await made.pawl("experiments", "--csv")).stdout.split("\n").slice(2, 4)).toEqual([
    `1,0,,,,"'=cmd|""a"", b",90,,,kept,,0.25`,
    "2,0,1,,,Shrink b,-20,,,kept,,0.5",
  ]);
  expect((await made.pawl("experiments")).stdout).toMatch(/^2 +0\+1 +-20 +kept +\$0.50 +Shrink b$/m);
  expect((await made.pawl("show", "lap", "2")).stdout).toContain("Shrink b");
});
