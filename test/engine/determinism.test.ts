import { join } from "node:path";
import { expect, test } from "vitest";
import { Journal } from "../../src/journal/journal.ts";
import { flow, notes, placeOf, projectWith } from "../workflows/flows.ts";

test("the clock and random numbers read the same on a replay, and the clock moves with the steps", async () => {
  const repo = projectWith(
    flow(`
      const read = () => [Date.now(), new Date().getTime(), Math.random(), new Intl.DateTimeFormat("en", { fractionalSecondDigits: 3, second: "numeric" }).format(), new (new Date(0).constructor)().getTime()];
      const before = read();
      await note(before);
      await run.sleep("50ms");
      await note(read());
      await run.stop("blocked", "wait here");
      await note(before);`),
  );
  await repo.run();
  expect((await repo.pawl("resume", "--json")).json.stop).toBe("no_progress");
  const [before, later, replayed] = (await notes(repo)) as [number, number, number][];
  expect(replayed).toEqual(before);
  expect(before?.[0]).toBe((await repo.events("started"))[0].time);
  expect(later?.[0]).toBeGreaterThanOrEqual((before?.[0] ?? 0) + 50);
  expect(later?.[2]).not.toBe(before?.[2]);
});

test.each([
  ["await new Promise((wake) => setTimeout(wake, 1));", "use run.sleep"],
  ["await note(process.env.HOME);", "process is not replay-safe"],
  ["await run.sleep('0s'); (undefined as any).missing;", "Cannot read properties of undefined"],
  ["void Promise.reject(new Error('dropped')); await run.sleep('1h');", "dropped"],
  ["await run.record({ type: 'note', text: 5 });", "text must be text"],
  ["await run.check(solved, await run.exec('true', run.start));", "expected a snapshot"],
  ["await run.agent({ name: 'typo', breif: 'x' }, run.start);", 'Did you mean "brief"?'],
  ["await run.done(run.check(solved, run.start));", "was given a promise"],
  ["await run.race([run.sleep('0s')]);", "takes functions"],
  ["await run.child((run) => run.agent(solver, run.start), { limits: { dolars: 1 } });", 'Did you mean "dollars"?'],
  ["await run.iterate({ seen: new Set() }, async () => undefined);", "state.seen is a Set"],
])("%s parks the run as an error at the user's own line", async (line, message) => {
  const repo = projectWith(flow(line));
  const { code, json } = await repo.run();
  expect([code, json.stop]).toEqual([1, "error"]);
  expect(json.detail).toContain(message);
  expect(json.detail).toContain(placeOf(repo, line));
});

test("an error in an imported file shows that file", async () => {
  const repo = projectWith(`import { explode } from "./lib/explode.ts";\n${flow("explode();")}`, {
    "lib/explode.ts": "type Unused = 1;\n\nexport function explode(): never {\n  throw new Error('boom');\n}\n",
  });
  expect((await repo.run()).json.detail).toMatch(/lib\/explode\.ts:4:\d+ {2}boom/);
});

test.each([
  ['import { readFileSync } from "node:fs"; readFileSync("x");', 'cannot import "node:fs"'],
  ['import { execSync } from "child_process"; execSync("x");', 'cannot import "child_process"'],
  ["setInterval(() => {}, 1);", "not replay-safe"],
  ["await Promise.resolve();", "cannot await as it loads"],
  ["const broken = ;", "Unexpected"],
  ['role({ name: "typo", breif: "x" });', 'Did you mean "brief"?'],
  ['check({ name: "empty" });', "exactly one of run and rubric"],
])("%s is refused at its line before a run exists", async (line, message) => {
  const repo = projectWith(`${line}\n${flow("")}`);
  const { code, text } = await repo.run();
  expect(code).toBe(2);
  expect(text).toContain(message);
  expect(text).toContain(placeOf(repo, line));
  expect((await repo.pawl("list", "--json")).json).toEqual([]);
});

test("a file with no default export is told what to write", async () => {
  const { code, text } = await projectWith("export const flow = workflow(async () => {});").run();
  expect([code, text]).toEqual([2, expect.stringContaining("export default workflow(")]);
});

test("editing the file does not change a run that is resumed", async () => {
  const repo = projectWith(flow('await run.stop("blocked", "wait here"); await note("pinned");'));
  await repo.run();
  repo.write({ "pawl.ts": repo.read("pawl.ts").replace('"pinned"', '"edited"') });
  await repo.pawl("resume");
  expect(await notes(repo)).toEqual(["pinned"]);
});

test.each([
  ["sleep#1", "another input"],
  ["exec#1", "did not ask for"],
])("a journal whose %s does not fit the workflow parks the run", async (key, message) => {
  const repo = projectWith(flow('await run.sleep("1h"); await note("went on");'));
  const { json } = await repo.run("--max-time", "1ms");
  const journal = Journal.open(join(repo.home, "runs", json.run));
  journal.catchUp();
  journal.append([{ type: "result", key, name: "sleep", digest: "another", input: {}, output: null }]);
  journal.close();
  const resumed = await repo.pawl("resume", "--json", "--max-time", "2h");
  expect([resumed.code, resumed.json.at]).toEqual([1, key]);
  expect(resumed.json.detail).toContain(message);
  expect(resumed.json.next).toContain(`--from ${json.run}`);
  expect(await notes(repo)).toEqual([]);
});
