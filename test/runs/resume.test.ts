import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { appears, DIST, eventually, laps, type Project, say } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const STEPS = ["echo ok > a; echo 'exit 0' > check.sh", "echo broken > a", "echo ok > b; echo ok > c"];
const OUTCOMES = ["kept", "rolled_back", "kept"];

function threeLaps(): Project {
  const { command } = laps(...STEPS);
  return threeFiles({
    agent: { command: `echo $PAWL_LAP >> $SHARED/sessions\n${command}\n${say({ type: "usage", dollars: 1 })}` },
  });
}

function sessionsOf(repo: Project): number[] {
  const path = join(repo.shared(), "sessions");
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean).map(Number) : [];
}

describe("5. after a crash at any moment, resume repeats no finished session and loses no file", () => {
  test("from every prefix of a journal", { timeout: 300_000 }, async () => {
    const { resume } = await import(join(DIST, "index.js"));
    const repo = threeLaps();
    const { json } = await repo.run();
    const [dir, tree] = [join(repo.home, "runs", json.run), repo.git("rev-parse", `${json.branch}^{tree}`)];
    const events = await repo.events();
    const db = new DatabaseSync(join(dir, "journal.db"));
    db.exec("DROP TRIGGER never_removed; CREATE TEMP TABLE whole AS SELECT * FROM events");
    expect(events.length).toBeGreaterThan(40);

    for (const length of inTurns([...events.keys()].slice(1))) {
      const prefix = events.slice(0, length);
      const ended = prefix.filter(({ type }) => type === "session_ended").length;
      const results = prefix.filter(({ name }) => name === "session").length;
      // A lap's line and the result that it belongs to are one transaction, so no crash comes between them.
      const atomic = ["lap", "start"].includes(prefix.at(-1).type);
      db.exec(
        `DELETE FROM events; INSERT INTO events SELECT * FROM whole WHERE seq <= ${atomic ? length - 1 : length}`,
      );
      repo.git("branch", "-f", json.branch, prefix.findLast(({ type }) => type === "delivered")?.commit ?? "main");
      rmSync(join(repo.shared(), "sessions"), { force: true });
      restoreWorkTree(repo, dir, ended > results ? ended : undefined, prefix);

      const seen: { type: string; outcome: string }[] = [];
      const status = await resume(json.run, { env: repo.env, onEvent: (event) => seen.push(event) });
      const outcomes = [...prefix.slice(0, atomic ? -1 : undefined), ...seen]
        .filter(({ type }) => type === "lap")
        .map(({ outcome }) => outcome);
      expect({ length, stop: status.stop, outcomes, sessions: sessionsOf(repo) }).toEqual({
        length,
        stop: "satisfied",
        outcomes: OUTCOMES,
        sessions: [1, 2, 3].slice(ended),
      });
      expect(repo.git("rev-parse", `${json.branch}^{tree}`)).toBe(tree);
    }
  });

  /** Puts the worker's tree as the crash would have left it: gone, or holding the files of a session that had just ended. */
  function restoreWorkTree(
    repo: Project,
    dir: string,
    lap: number | undefined,
    prefix: { type: string; standing? }[],
  ): void {
    const tree = join(dir, "trees/work/1");
    if (lap === undefined) return void writeFileSync(join(tree, "state.json"), '{"dirty":true}');
    const commit =
      prefix.findLast(({ type }) => type === "kept")?.standing.snapshot.commit ?? repo.git("rev-parse", "main");
    const env = {
      ...repo.env,
      GIT_DIR: join(dir, "store.git"),
      GIT_WORK_TREE: join(tree, "tree"),
      GIT_INDEX_FILE: join(tree, "index"),
    };
    execFileSync("sh", ["-c", `git read-tree --reset -u ${commit}; ${STEPS[lap - 1]}`], {
      cwd: join(tree, "tree"),
      env,
    });
    writeFileSync(join(tree, "state.json"), JSON.stringify({ commit, dirty: true, holder: `session/builder#${lap}` }));
  }

  test.for(
    inTurns(
      fc
        .sample(fc.array(fc.integer({ min: 0, max: 40 }), { minLength: 2, maxLength: 2 }), { seed: 7, numRuns: 2 })
        .map((delays) => [delays]),
    ),
  )("with real SIGKILLs, %j ms after a new session has begun", async ([delays]) => {
    const repo = threeLaps();
    const [finished, repeated, codes] = [new Set<number>(), [], []];
    for (const [round, delay] of delays.entries()) {
      const running = repo.spawn(round === 0 ? "run" : "resume");
      await Promise.race([running.done, eventually(() => sessionsOf(repo).some((lap) => lap >= round + 2))]);
      await setTimeout(delay);
      running.child.kill("SIGKILL");
      codes.push((await running.done).code);
      repeated.push(...sessionsOf(repo).filter((lap) => finished.has(lap)));
      rmSync(join(repo.shared(), "sessions"), { force: true });
      for (const { key } of await repo.events("session_ended")) finished.add(Number(key.split("#")[1]));
      if (finished.has(STEPS.length)) break;
    }
    const { json } = await repo.pawl("resume", "--json");
    repeated.push(...sessionsOf(repo).filter((lap) => finished.has(lap)));
    // The first kill came in the middle of the run, when there was a finished session to repeat.
    expect([codes[0], finished.has(1), repeated]).toEqual([null, true, []]);
    expect([json.stop, await repo.outcomes()]).toEqual(["satisfied", OUTCOMES]);
    expect(repo.git("show", `${json.branch}:a`, `${json.branch}:b`, `${json.branch}:c`)).toBe("ok\nok\nok");
  });

  test("a killed session's files are there for its successor, which is told so", async () => {
    const agent = {
      command: `if [ -e half ]; then ${FIX_ALL}; else echo done > half; echo lesson > $PAWL_NOTES/n; touch $SHARED/began; sleep 100; fi; cp $PAWL_NOTES/n note`,
    };
    const repo = threeFiles({ agent });
    const running = repo.spawn("run");
    await appears(join(repo.shared(), "began"));
    running.child.kill("SIGKILL");
    await running.done;
    const crashed = (await repo.pawl("status", "--json")).json;
    expect(crashed).toMatchObject({ stop: null, live: false, next: `pawl resume ${crashed.run}` });

    expect((await repo.pawl("resume", "--json")).json).toMatchObject({ stop: "satisfied", spent: { laps: 1 } });
    expect(repo.git("show", `${crashed.branch}:half`, `${crashed.branch}:note`)).toBe("done\nlesson");
    expect((await repo.briefs()).map((brief) => brief.includes("was interrupted"))).toEqual([false, true]);
  });
});

test("a run has one driver: a second resume is refused", async () => {
  const repo = threeFiles({
    agent: laps(`touch $SHARED/began; until [ -e $SHARED/go ]; do sleep 0.1; done; ${FIX_ALL}`),
  });
  const running = repo.spawn("run", "--json");
  await appears(join(repo.shared(), "began"));
  expect((await repo.pawl("status", "--json")).json).toMatchObject({ stop: null, live: true });
  const second = await repo.pawl("resume");
  expect([second.code, second.stderr]).toEqual([2, expect.stringContaining("is running")]);
  repo.write({ go: "" }, repo.shared());
  expect((await running.done).json).toMatchObject({ stop: "satisfied", spent: { sessions: 1 } });
});

test("resuming a satisfied run prints its result and does nothing", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  const first = await repo.run();
  const before = await repo.events();
  const again = await repo.pawl("resume", "--json");
  expect([again.code, again.json]).toEqual([0, first.json]);
  expect(await repo.events()).toEqual(before);
});

test("resume takes a new agent and protection from flags, and limits from the file with --reload", async () => {
  const repo = threeFiles({ agent: { command: "no-such-agent" }, protect: ["c"], limits: { laps: 1 } });
  expect((await repo.run()).json.stop).toBe("blocked");
  expect((await repo.pawl("resume", "--json", "--agent-command", FIX_ALL)).json.stop).toBe("budget_exceeded");
  repo.write({
    "pawl.yaml": repo.read("pawl.yaml").replace("laps: 1", "laps: 2").replace("no-such-agent", "echo ok > c"),
  });
  expect((await repo.pawl("resume", "--json", "--reload", "--unprotect", "c")).json).toMatchObject({
    stop: "satisfied",
    spent: { laps: 2 },
  });
});

test("a check that could not run is run again on resume", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL), checks: { tests: "runner check.sh" } });
  expect((await repo.run()).json).toMatchObject({ stop: "blocked", spent: { sessions: 0 } });
  repo.write({ "bin/runner.sh": '#!/bin/sh\nexec sh "$@"' }, repo.env.HOME);
  execFileSync("mv", ["runner.sh", "runner"], { cwd: join(repo.env.HOME, "bin") });
  repo.env.PATH = `${repo.env.HOME}/bin:${repo.env.PATH}`;
  expect((await repo.pawl("resume", "--json")).json.stop).toBe("satisfied");
});

test("a long loop starts new epochs, and resumes from the last one", async () => {
  const { start } = await import(join(DIST, "index.js"));
  const repo = threeFiles({
    agent: { command: `test $PAWL_LAP = 111 && { ${FIX_ALL}; }; ${say({ type: "usage", tokens: 1 })}` },
    limits: { laps: 110, stall: "none", plateau: "none" },
  });
  const stopped = await start(undefined, { cwd: repo.dir, env: repo.env });
  const [epoch] = await repo.events("epoch");
  // Were these events still replayed, their loss would be a mismatch.
  const db = new DatabaseSync(join(repo.home, "runs", stopped.run, "journal.db"));
  db.exec(
    `DROP TRIGGER never_removed; DELETE FROM events WHERE type = 'result' AND seq > ${epoch.since} AND seq < ${epoch.seq}`,
  );
  db.close();
  expect((await repo.pawl("resume", "--json", "--max-laps", "200")).json).toMatchObject({
    stop: "satisfied",
    spent: { laps: 111, tokens: 111 },
  });
});

test("a run goes by the loop that it pinned, and refuses one that was swapped", async () => {
  const repo = threeFiles({ agent: { command: "true" }, limits: { laps: 1 } });
  const { json } = await repo.run();
  const bundle = join(repo.home, "runs", json.run, "bundle.js");
  expect(readFileSync(bundle, "utf8")).toBe(readFileSync(join(DIST, "engine/loop.bundle.js"), "utf8"));
  writeFileSync(bundle, "// another", { flag: "a" });
  expect((await repo.pawl("resume")).stderr).toContain("is not the workflow that the run began with");
});

test("a journal from a newer pawl is refused", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  const db = new DatabaseSync(join(repo.home, "runs", (await repo.run()).json.run, "journal.db"));
  db.exec("PRAGMA user_version = 99");
  db.close();
  expect(await repo.pawl("status")).toMatchObject({ code: 2, stderr: expect.stringContaining("Upgrade pawl") });
});

/** Runs `sh` with pawl's home on a small disk of the test's own, in a mount namespace of its own. */
function onSmallDisk(repo, ...args: string[]): void {
  const disk = ["--dev-bind", "/", "/", "--size", `${16 * 2 ** 20}`, "--tmpfs", repo.shared("pawl-home")];
  const options = { cwd: repo.dir, env: repo.env, stdio: "pipe", timeout: 100_000 } as const;
  execFileSync("bwrap", [...disk, "--die-with-parent", "sh", ...args], options);
}

test("a full disk stops the run cleanly, and it resumes once there is room, with nothing that was cut short", async () => {
  const agent = laps(
    "echo ok > a",
    `[ -e $SHARED/began ] || { echo half > prose; touch $SHARED/began; until [ -e $SHARED/full ]; do sleep 0.1; done; seq 300000 >> prose; exit; }; ${FIX_ALL}`,
    FIX_ALL,
  );
  const repo = threeFiles({ agent });
  const pawl = `node ${join(DIST, "cli.js")}`;
  repo.write(
    {
      "fill.sh": `
    ${pawl} run --json > $SHARED/first.json &
    until [ -e $SHARED/began ]; do sleep 0.1; done
    cat /dev/zero > $PAWL_HOME/filler; touch $SHARED/full
    wait $!; echo $? > $SHARED/code
    rm $PAWL_HOME/filler
    ${pawl} status --json > $SHARED/status.json
    ${pawl} resume --json > $SHARED/second.json`,
    },
    repo.outside,
  );
  onSmallDisk(repo, join(repo.outside, "fill.sh"));
  const [first, status, second] = ["first", "status", "second"].map((name) =>
    JSON.parse(readFileSync(join(repo.shared(), `${name}.json`), "utf8")),
  );
  expect([readFileSync(join(repo.shared(), "code"), "utf8"), first.stop, first.detail]).toEqual([
    "1\n",
    "error",
    expect.stringContaining("the disk is full"),
  ]);
  expect(status).toMatchObject({ stop: "error", detail: expect.stringContaining("the disk is full") });
  expect([second.stop, repo.git("diff", "--name-only", "main", second.branch)]).toEqual(["satisfied", "a\nb\nc"]);
});

test.each(["head -c 8192 /dev/zero > prose", ": > prose"])(
  "on a nearly full disk, a session that leaves a file as `%s` does is rolled back",
  (cutsShort) => {
    const repo = threeFiles({ agent: laps(`${cutsShort}; ${FIX_ALL}`, `touch empty; ${FIX_ALL}`) });
    repo.write({ prose: "whole\n" });
    onSmallDisk(repo, "-c", `node ${join(DIST, "cli.js")} run > $SHARED/output 2>&1`);
    expect(repo.read("../shared/output")).toContain("prose seems to have been cut short");
    const branch = repo.git("branch", "--list", "--format=%(refname)", "pawl/*");
    expect(["prose", "empty", "a"].map((path) => repo.git("show", `${branch}:${path}`))).toEqual(["whole", "", "ok"]);
  },
);

test("a session during which the disk was full for a moment is dropped, and the run goes on", () => {
  const fills = "echo half > prose; flock $SHARED/session sh -c 'touch $SHARED/began; sleep 60'";
  const repo = threeFiles({ agent: laps(fills, FIX_ALL) });
  const script = `node ${join(DIST, "cli.js")} run --json > $SHARED/result.json & run=$!
    until [ -e $SHARED/began ]; do sleep 0.1; done
    head -c $(($(df -Pk $PAWL_HOME | awk 'END { print $4 }') - 240))k /dev/zero > $PAWL_HOME/filler
    flock $SHARED/session true
    rm $PAWL_HOME/filler; wait $run || node ${join(DIST, "cli.js")} resume --json > $SHARED/result.json`;
  onSmallDisk(repo, "-c", script);
  const { stop, branch } = JSON.parse(readFileSync(join(repo.shared(), "result.json"), "utf8"));
  expect([stop, repo.git("diff", "--name-only", "main", branch)]).toEqual(["satisfied", "a\nb\nc"]);
});
