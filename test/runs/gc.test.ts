import { existsSync, mkdirSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { parseSize } from "../../src/runs/disk/sizes.ts";
import { appears, laps, type Project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const WAITS = "echo ok > a; touch $SHARED/at-$PAWL_RUN $SHARED/at; until [ -e $SHARED/go ]; do sleep 0.05; done";
const runsIn = (repo: Project) => readdirSync(join(repo.home, "runs")).sort();
const runWith = async (repo: Project, command: string, ...args: string[]) =>
  (await repo.run("--agent-command", command, ...args)).json.run as string;

test("sizes are read as people write them", () => {
  expect(["1kb", "1.5 G", "2MiB"].map((size) => parseSize(size, "x"))).toEqual([1024, 1.5 * 2 ** 30, 2 * 2 ** 20]);
  for (const bad of ["20", "GB", "-1GB"])
    expect(() => parseSize(bad, "--max-disk")).toThrow("--max-disk must be a size");
});

test("gc takes merged runs once they are old, and never a live one, an unmerged result or unfinished work", async () => {
  const repo = threeFiles();
  const unmerged = await runWith(repo, "echo ok > b", "--max-laps", "1");
  const squashed = await runWith(repo, "touch squashed", "--max-laps", "1");
  const merged = await runWith(repo, laps("echo ok > c", "echo no > c").command, "--max-laps", "2");
  const asking = await runWith(repo, "echo why > $PAWL_NOTES/BLOCKED.md");
  const newer = await runWith(repo, "true", "--max-laps", "0");
  const stopping = repo.spawn("run", "--json", "--agent-command", WAITS);
  await appears(join(repo.shared(), "at"));
  await repo.pawl("stop");
  const stopped = (await stopping.done).json.run;
  const living = repo.spawn("run", "--json", "--agent-command", `touch $SHARED/alive; ${WAITS}; ${FIX_ALL}`);
  await appears(join(repo.shared(), "alive"));
  const live = (await repo.pawl("status", "--json")).json.run;

  repo.git("merge", "--quiet", `pawl/${merged}`);
  repo.git("merge", "--quiet", "--squash", `pawl/${squashed}`);
  repo.commit();
  repo.git("branch", "-D", `pawl/${unmerged}`);
  const db = new DatabaseSync(join(repo.home, "runs", newer, "journal.db"));
  db.exec("PRAGMA user_version = 99");
  db.close();
  mkdirSync(join(repo.home, "runs/stillborn"));
  utimesSync(join(repo.home, "runs/stillborn"), 0, 0);

  const all = runsIn(repo);
  repo.env.NODE_OPTIONS = "--import=data:text/javascript,process.stderr.isTTY=true";
  const { stdout, stderr } = await repo.pawl("gc", "--older-than", "0", "--dry-run");
  delete repo.env.NODE_OPTIONS;
  expect(stdout).toContain(`${merged}: the whole run`);
  expect(stderr).toContain("looking at run 7 of 7");
  expect([runsIn(repo), existsSync(join(repo.home, "runs", merged, "trees/work"))]).toEqual([all, true]);
  await repo.pawl("gc");
  expect(runsIn(repo)).toEqual(all.filter((name) => name !== "stillborn"));
  expect(readdirSync(join(repo.home, "runs", unmerged, "trees"))).toEqual([]);

  const { json, code } = await repo.pawl("gc", "--max-disk", "1KB", "--json");
  expect([code, runsIn(repo)]).toEqual([1, [unmerged, asking, newer, stopped, live].sort()]);
  expect(Object.fromEntries(json.kept.map(({ run, why }) => [run, why]))).toEqual({
    [unmerged]: "its result is not merged",
    [asking]: "it is waiting for a reply",
    [newer]: expect.stringContaining("stored by a newer pawl"),
    [stopped]: "it holds the files of an unfinished session",
    [live]: "it is running",
  });
  expect(repo.git("for-each-ref")).not.toMatch(new RegExp(`${merged}|${squashed}`));

  expect((await repo.pawl("gc", "--discard", live)).code).toBe(1);
  repo.write({ go: "" }, repo.shared());
  expect((await living.done).code).toBe(0);
  const resumed = await repo.pawl("resume", stopped, "--json", "--agent-command", "echo ok > b; echo ok > c");
  expect(resumed.json).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
  expect((await repo.pawl("resume", unmerged, "--max-laps", "2", "--agent-command", FIX_ALL)).code).toBe(0);
  repo.git("branch", "-D", `pawl/${unmerged}`);
  await repo.pawl("gc", "--discard", unmerged);
  expect([runsIn(repo).includes(unmerged), repo.git("show", `pawl/${unmerged}:b`)]).toEqual([false, "ok"]);
});

test("gc keeps a result that is only being looked at, a unit under way, and a session that awaits its verdict", async () => {
  const repo = threeFiles();
  const lookedAt = await runWith(repo, FIX_ALL);
  const slowCheck = `[ ! -e new ] || { ${WAITS}; }; false`;
  const stopping = repo.spawn("run", "--json", "--agent-command", "touch new", "--check", slowCheck);
  await appears(join(repo.shared(), "at"));
  await repo.pawl("stop");
  const unjudged = (await stopping.done).json.run;
  repo.commit({ "pawl.yaml": { units: { all: { goal: "Mend.", checks: { own: "sh check.sh" } } } } });
  const underWay = await runWith(repo, "echo ok > a", "--max-sessions", "1");

  repo.git("switch", "--quiet", "--detach", `pawl/${lookedAt}`);
  const { json } = await repo.pawl("gc", "--older-than", "0", "--json");
  expect(Object.fromEntries(json.kept.map(({ run, why }) => [run, why]))).toEqual({
    [lookedAt]: "its result is not merged",
    [unjudged]: "it holds work that a resume would go on with",
    [underWay]: "it holds work that a resume would go on with",
  });
});

test("under PAWL_MAX_DISK a run first makes room, and stops before it spends when there is none", async () => {
  const big = "head -c 3000000 /dev/urandom > big";
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  const rolledBack = await runWith(repo, `${big}; rm check.sh; exit 0`, "--max-laps", "1", "--unprotect", "check.sh");
  repo.git("branch", "mine", `pawl/${rolledBack}`);
  repo.env.PAWL_MAX_DISK = "2MB";
  const unmerged = await runWith(repo, `${big}; ${FIX_ALL}`);
  expect(runsIn(repo)).toEqual([unmerged]);

  const { json } = await repo.run();
  expect(json).toMatchObject({
    stop: "budget_exceeded",
    detail: expect.stringContaining("disk"),
    spent: { sessions: 0 },
  });
  repo.env.PAWL_MAX_DISK = "lots";
  expect([(await repo.run()).code, runsIn(repo)]).toEqual([2, [unmerged, json.run].sort()]);
  repo.env.PAWL_MAX_DISK = "1GB";
  expect((await repo.pawl("resume")).code).toBe(0);
});
