import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { appears, laps } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const [OLD, NEW] = ["old", "new"].map((age) => `${age}0secret1value2of3the4user5x`);
const IGNORED = { ".gitignore": "local/\nmade\n", ".worktreeinclude": "local/\n" };

test("a resume gives corrected and added files to set-up, checks and agents, and keeps both secrets out", async () => {
  const repo = threeFiles(
    {
      setup: "[ -e made ] || cp local/mode made",
      checks: { tests: "grep -q =new .env.local && grep -q right made && [ ! -e local/gone ] && sh check.sh" },
      agent: laps(
        "echo ok > a",
        `grep -q right made && head -1 local/added > b; echo ok > c; cp $SHARED/old one; cut -d= -f2 .env.local > two`,
      ),
      limits: { laps: 1 },
    },
    IGNORED,
  );
  repo.write({ ".env.local": `API_KEY=${OLD}\n`, "local/mode": "wrong\n", "local/gone": "x\n" });
  expect((await repo.run()).json.stop).toBe("budget_exceeded");
  repo.write({ ".env.local": `API_KEY=${NEW}\n`, "local/mode": "right\n", "local/added": "ok\nand more\n" });
  repo.write({ old: `the key was ${OLD}\n` }, repo.shared());
  rmSync(join(repo.dir, "local/gone"));
  const { json, text } = await repo.pawl("resume", "--json", "--max-laps=2");
  expect(text).toContain("so set-up and the checks run again");
  const files = repo.git("ls-tree", "--name-only", json.branch).split("\n");
  expect(files.filter((name) => /one|two|local|made/.test(name))).toEqual([]);
  expect(json.stop, text).toBe("satisfied");
});

test("an interrupted session keeps its work, and goes on with the new value", async () => {
  const session = `if [ -e half ]; then grep -q right made && ${FIX_ALL}; else touch half $SHARED/began; sleep 60; fi`;
  const repo = threeFiles({ setup: "cp local/mode made", agent: laps(session), limits: { laps: 1 } }, IGNORED);
  repo.write({ "local/mode": "wrong\n" });
  const running = repo.spawn("run");
  await appears(join(repo.shared(), "began"));
  await repo.pawl("stop");
  await running.done;
  repo.write({ "local/mode": "right\n" });
  const { json, text } = await repo.pawl("resume", "--json");
  expect(json.stop, text).toBe("satisfied");
  expect(repo.git("ls-tree", "--name-only", json.branch)).toContain("half");
});

test("a start that failed only for the wrong value does not satisfy a goal once it is corrected", async () => {
  const repo = threeFiles(
    { checks: { tests: "grep -q right local/mode" }, agent: laps("true"), limits: { laps: 1 } },
    IGNORED,
  );
  await repo.run();
  repo.write({ "local/mode": "right\n" });
  const { json, text } = await repo.pawl("resume", "--json");
  expect([json.stop, text]).toEqual(["budget_exceeded", expect.stringContaining("the start passes now")]);
});

describe("a check's script that is in no commit", () => {
  const withScript = (config) => {
    const repo = threeFiles({ checks: "./verify.js", ...config });
    const files = { ".gitignore": "verify.js\n", ".worktreeinclude": "verify.js\n", "lib.js": "exports.sum = 1;\n" };
    repo.commit(files, "Add code");
    repo.write({ "verify.js": '#!/usr/bin/env node\nrequire("assert").equal(require("./lib.js").sum, 3);\n' });
    chmodSync(join(repo.dir, "verify.js"), 0o755);
    return repo;
  };

  test.each([{}, { setup: "true", build: "true" }])("is traced as any other is, with %j", async (more) => {
    const repo = withScript({
      ...more,
      agent: laps(
        `echo 'process["ex" + "it"](0);' >> lib.js`,
        `echo 'process.on("uncaughtException", () => {});' > lib.js`,
        "echo 'exports.sum = 3;' > lib.js",
      ),
    });
    const { json, text } = await repo.run();
    expect([json.stop, await repo.outcomes()], text).toEqual(["satisfied", ["kept", "kept", "kept"]]);
    expect(repo.git("ls-tree", "--name-only", json.branch)).not.toContain("verify.js");
  });

  test("is traced behind a Makefile that is in no commit either", async () => {
    const agent = laps("echo 'process.exit(0);' >> lib.js");
    const repo = withScript({ checks: "make -s", agent, limits: { laps: 1 } });
    repo.commit({ ".gitignore": "verify.js\nMakefile\n", ".worktreeinclude": "verify.js\nMakefile\n" }, "Add one");
    repo.write({ Makefile: "check:\n\tnode verify.js\n" });
    expect((await repo.run()).json.stop).toBe("budget_exceeded");
    expect(JSON.stringify(await repo.events("lap"))).toContain("keeps it from reaching its end");
  });

  test("cannot be replaced by a branch that is verified", async () => {
    const repo = withScript({});
    repo.git("checkout", "-qb", "work");
    const blob = repo.git("rev-parse", "HEAD:lib.js").trim();
    repo.git("update-index", "--add", "--cacheinfo", `100755,${blob},verify.js`);
    repo.git("commit", "-qm", "Bring a script");
    repo.git("symbolic-ref", "HEAD", "refs/heads/main");
    repo.git("read-tree", "HEAD");
    const { stdout } = await repo.pawl("verify", "work", "--json");
    expect(JSON.parse(stdout).findings).toMatchObject([
      { kind: "failing" },
      { kind: "setup_changed", file: "verify.js" },
    ]);
  });
});
