/** How much a step may add to the repository, and use of the machine. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { sizeOf } from "../../src/runs/disk/sizes.ts";
import { boundsOf } from "../../src/sandbox/bounds.ts";
import { appears, laps } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

describe("a change that is too large", () => {
  test.each([
    ["truncate -s 500M huge.bin", /500 MB of files, the largest being huge.bin, and limits.changeSize is 100 MB/],
    ["mkdir many; cd many; seq 12000 | xargs touch", /12,?001 files, as in many\/, and limits.changeFiles is 10000/],
  ])("%s is rolled back with the reason, and nothing of it is stored", async (work, why) => {
    const repo = threeFiles({ agent: laps(`echo ok > a; ${work}`, FIX_ALL) });
    const { json } = await repo.run();
    expect((await repo.events("lap"))[0]).toMatchObject({ outcome: "rolled_back", why: expect.stringMatching(why) });
    expect((await repo.briefs())[1]).toMatch(why);
    expect([json.stop, repo.git("diff", "--name-only", "main", json.branch)]).toEqual(["satisfied", "a\nb\nc"]);
    expect(await sizeOf(join(repo.home, "runs", json.run, "store.git"))).toBeLessThan(2 ** 20);
  });

  test("costs a unit an attempt, and files that were only touched do not count", async () => {
    const command = `if [ $PAWL_ATTEMPT = 1 ]; then seq 9 | xargs touch; else touch *; fi; ${FIX_ALL}`;
    const repo = threeFiles({
      agent: { command },
      units: { all: { goal: "Do it.", checks: "sh check.sh" } },
      limits: { changeFiles: 3 },
    });
    expect([(await repo.run()).json.stop, await repo.outcomes()]).toEqual(["satisfied", ["rolled_back", "kept"]]);
  });
});

const FILLS = {
  memory: [
    "200MB",
    `node -e 'const all = []; setInterval(() => all.length < 30 && all.push(Buffer.alloc(2e7, 1)), 20)'`,
    "used more than 200 MB of memory",
  ],
  disk: [
    "30MB",
    "for n in $(seq 12); do head -c 10000000 /dev/zero > filler$n; sleep 0.05; done; sleep 60",
    "wrote more than 30 MB",
  ],
  processes: [40, "for n in $(seq 80); do sleep 60 & done; wait", "had more than 40 processes"],
} as const;

describe.each(["bubblewrap", "none"])("with the sandbox %s", (kind) => {
  test.each(Object.entries(FILLS))(
    "a session and a check that pass the limit on %s are ended",
    async (name, [limit, fill, words]) => {
      const repo = threeFiles(
        {
          checks: `if [ -e greedy ]; then ${fill}; fi; sh check.sh`,
          agent: laps(`echo ok > a; ${fill}`, "touch greedy", `rm -f greedy; ${FIX_ALL}`),
          sandbox: { kind, [name]: limit },
        },
        { ".gitignore": "filler*\n" },
      );
      const { json, text } = await repo.run();
      const message = expect.stringMatching(`${words}.* To raise it: sandbox: { ${name}: `);
      expect((await repo.events("session_ended"))[0].cut, text).toEqual(message);
      expect((await repo.events("lap"))[1].verdicts[0]).toMatchObject({ status: "fail", reason: message });
      expect([json.stop, (await repo.outcomes())[0]]).toEqual(["satisfied", "kept"]);
      expect(await sizeOf(repo.home)).toBeLessThan(10 * 2 ** 20);
    },
  );
});

test("every limit has a default, and the kernel has one on processes too", async () => {
  expect(boundsOf({})).toEqual({ memory: expect.toSatisfy(Number.isFinite), processes: 2000, disk: undefined });
  const check = "grep -q 'Max processes  *16000' /proc/self/limits && grep -qx 1000 /proc/self/oom_score_adj";
  expect((await threeFiles({ checks: check }).pawl("check")).code).toBe(0);
});

test("time for which the machine is suspended is not charged", async () => {
  const agent = { command: `touch $SHARED/began; until [ -e $SHARED/go ]; do sleep 0.1; done; sleep 0.3; ${FIX_ALL}` };
  const repo = threeFiles({ agent, limits: { time: "7s" } });
  const { child, done } = repo.spawn("run", "--json");
  await appears(join(repo.shared(), "began"));
  child.kill("SIGSTOP");
  await setTimeout(8000);
  child.kill("SIGCONT");
  repo.write({ go: "" }, repo.shared());
  const { json } = await done;
  const [session] = await repo.events("usage");
  expect([json.stop, json.spent.seconds < 7, session.spend.time < 7000]).toEqual(["satisfied", true, true]);
});

test("the temporary folders of a pawl that was killed are removed by the next", async () => {
  const repo = threeFiles({
    agent: { command: `[ -e $SHARED/began ] || { echo $TMPDIR > $SHARED/began; sleep 100; }; ${FIX_ALL}` },
    sandbox: { kind: "none" },
  });
  repo.env.TMPDIR = repo.shared("tmp");
  const { child, done } = repo.spawn("run");
  await appears(join(repo.shared(), "began"));
  await repo.pawl("check");
  child.kill("SIGKILL");
  await done;
  expect(readdirSync(repo.env.TMPDIR).map((name) => `${join(repo.env.TMPDIR, name)}\n`)).toContain(
    readFileSync(join(repo.shared(), "began"), "utf8"),
  );
  await repo.pawl("resume");
  expect(readdirSync(repo.env.TMPDIR)).toEqual([]);
});
