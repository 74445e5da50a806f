import { existsSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findSetup } from "../../src/ecosystems/setup.ts";
import { laps, type Project, project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const heard = (repo: Project, name: string): string => readFileSync(join(repo.shared(), name), "utf8");

describe("setup", () => {
  test.for([
    [{ "package-lock.json": "{}" }, "npm ci"],
    [{ "pnpm-lock.yaml": "", "package-lock.json": "{}" }, "pnpm install --frozen-lockfile"],
    [{ "yarn.lock": "# yarn lockfile v1" }, "yarn install --frozen-lockfile"],
    [{ "yarn.lock": "__metadata:\n  version: 8" }, "yarn install --immutable"],
    [{ "uv.lock": "" }, "uv sync --locked"],
    [{ "Cargo.lock": "" }, "cargo fetch --locked"],
    [{ "go.sum": "" }, "go mod download"],
    [{ "uv.lock": "", "package-lock.json": "{}" }, "npm ci && uv sync --locked"],
    [{ "package.json": "{}" }, undefined],
  ] as const)("is found from %j", ([files, command]) => {
    const repo = project({ ...files, "sub/file": "" });
    expect(findSetup(repo.dir, "sub", undefined)?.command).toBe(command);
    expect(findSetup(repo.dir, ".", "none")).toBeUndefined();
  });

  test.for(["package-lock.json", "setup.py"])(
    "runs once in each tree, and again when a lap changes %s",
    async (file) => {
      // The glob keeps the command from naming the file, which would be reason enough.
      const setup = `echo run >> $SHARED/setups; cp ${file}* installed`;
      const agent = laps("echo ok > a", "echo ok > b", `echo ok > c; echo v2 > ${file}`);
      const repo = threeFiles(
        { setup, agent, protect: [`!${file}`], checks: { tests: "sh check.sh && grep -q v2 installed" } },
        { [file]: "v1\n" },
      );
      const { json } = await repo.run();
      expect([json.stop, heard(repo, "setups")]).toEqual(["satisfied", "run\n".repeat(3)]);
      expect(repo.git("ls-tree", "--name-only", json.branch)).not.toContain("installed");
    },
  );

  test("leaves its home to checks and agents, and what an agent does to its copy reaches no check", async () => {
    const setup = "mkdir -p deps ~/modules; echo true > deps/lib; echo true > ~/modules/lib";
    const agent = laps(`grep -q true ~/modules/lib && { ${FIX_ALL}; }; echo bent | tee deps/lib > ~/modules/lib`);
    const repo = threeFiles(
      { setup, agent, checks: { tests: "grep -q true deps/lib && grep -q true ~/modules/lib && sh check.sh" } },
      { ".gitignore": "deps\n" },
    );
    expect((await repo.run()).json.stop).toBe("satisfied");
  });

  test("that fails at the start blocks the run with its own words, before any session", async () => {
    const { code, json } = await threeFiles({ setup: "echo no such package >&2; exit 1", agent: laps(FIX_ALL) }).run();
    expect([code, json.spent.sessions, json.detail]).toEqual([5, 0, expect.stringContaining("no such package")]);
  });

  test("that a lap breaks rolls the lap back", async () => {
    const repo = threeFiles(
      {
        setup: "! grep -q broken go.sum",
        protect: ["!go.sum"],
        agent: laps(`${FIX_ALL}; echo broken > go.sum`, FIX_ALL),
      },
      { "go.sum": "" },
    );
    await repo.run();
    expect(await repo.outcomes()).toEqual(["rolled_back", "kept"]);
  });
});

test("build runs once a lap, every check sees its output, and no output is left from the lap before", async () => {
  const build = "echo run >> $SHARED/builds; test ! -e out && mkdir out && cp a out/a";
  const repo = threeFiles({
    build,
    agent: laps("echo ok > b", FIX_ALL),
    checks: { one: "grep -qx ok out/a", two: "grep -qx ok out/a && sh check.sh" },
  });
  expect([(await repo.run()).json.stop, heard(repo, "builds")]).toEqual(["satisfied", "run\n".repeat(3)]);
});

test("an agent has git with the start's history, and nothing else of the repository", async () => {
  const repo = threeFiles();
  repo.git("switch", "-qc", "answer");
  const answer = repo.commit({ a: "ok\n" }, "The answer");
  repo.git("switch", "-q", "main");
  const look = `git log --all --format=%s; git cat-file -e ${answer} 2>/dev/null && echo leaked; echo ok > a; git diff --name-only; git commit -qam mine && git status --short`;
  await repo.run("--max-laps", "1", "--agent-command", `(${look}) > $SHARED/seen 2>&1`);
  expect(heard(repo, "seen")).toBe("Start\na\n");
});

test("an agent sees neither the checkout, nor pawl's state, nor the home, nor the environment", async () => {
  const repo = threeFiles({}, {}, { env: { SECRET: "hush" } });
  repo.write({ ".ssh/key": "hush" }, repo.env.HOME);
  const paths = [join(repo.dir, "a"), join(repo.home, "runs"), join(repo.env.HOME, ".ssh/key")];
  await repo.run(
    "--max-laps",
    "1",
    "--agent-command",
    `(for p in ${paths.join(" ")}; do test -e $p && echo $p; done; echo "[$SECRET]") > $SHARED/seen`,
  );
  expect([paths.every(existsSync), heard(repo, "seen")]).toEqual([true, "[]\n"]);
});

test("sandbox.read, write and env open just what they name", async () => {
  const repo = threeFiles({}, { ".gitignore": "datasets\n", "datasets/word": "ok\n" }, { env: { WORD: "ok" } });
  repo.write({ "data/word": "ok\n" }, repo.outside);
  const command = `cp ${repo.outside}/data/word a; cp datasets/word b; echo $WORD > c; echo x > ${repo.outside}/data/word; echo x > datasets/word; true`;
  const sandbox = { read: ["../data", "datasets"], env: ["WORD"] };
  repo.commit({
    "pawl.yaml": {
      goal: "Fix it.",
      checks: { tests: "test -e datasets/word && sh check.sh" },
      agent: { command },
      sandbox,
    },
  });
  expect((await repo.run()).json.stop).toBe("satisfied");
  expect([repo.read("datasets/word"), repo.read("../data/word")]).toEqual(["ok\n", "ok\n"]);
});

test("with no sandbox to be had pawl refuses with the fix, and `none` has to be asked for and is stamped on the result", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  repo.write(
    { "bin/bwrap.sh": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" },
    repo.outside,
  );
  renameSync(join(repo.outside, "bin/bwrap.sh"), join(repo.outside, "bin/bwrap"));
  repo.env.PATH = `${repo.outside}/bin:${repo.env.PATH}`;
  expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/AppArmor/i) });
  expect(repo.git("branch", "--list", "pawl/*")).toBe("");
  const { json, stderr } = await repo.run("--sandbox", "none");
  expect([json.stop, json.sandbox, stderr]).toEqual(["satisfied", "none", expect.stringContaining("with no sandbox")]);
});

test("a brief holds the goal, a bounded excerpt with the failure in it, and why the last lap was rolled back", async () => {
  const noisy = "seq 200000; echo 'AssertionError: the needle'; seq 200000; sh check.sh";
  const repo = threeFiles(
    {
      checks: { tests: "sh noisy.sh" },
      agent: laps("echo ok > a", "echo x > a; echo I tried a rewrite"),
      limits: { laps: 3 },
    },
    { "noisy.sh": noisy },
  );
  await repo.run();
  const brief = (await repo.briefs())[2];
  for (const part of [
    "Make each file say ok.",
    "the needle",
    "not ok 2 - b",
    "1/3 tests",
    "I tried a rewrite",
    "It broke: a",
    "BLOCKED.md",
  ])
    expect(brief).toContain(part);
  expect(brief.length).toBeLessThan(10_000);
});

test("files that an agent made unreadable, and folders that it made read-only, are judged and rolled back", async () => {
  const lock = "mkdir d; echo x > d/f; chmod 000 d/f; chmod 555 d .";
  const repo = threeFiles({ scope: ["a", "b", "c"], agent: laps(lock, FIX_ALL) });
  expect((await repo.run()).json.stop).toBe("satisfied");
  expect(await repo.outcomes()).toEqual(["rolled_back", "kept"]);
});

test("sandbox.read may name an ignored folder and a link inside it", async () => {
  const repo = threeFiles({ sandbox: { read: ["data", "data/latest"] } }, { ".gitignore": "data\n" });
  repo.write({ "data/v2/rows": "rows\n" });
  symlinkSync("v2", join(repo.dir, "data/latest"));
  expect((await repo.pawl("check", "--check", "grep rows data/latest/rows")).code).toBe(0);
});

test("a merge into another repository at the same path says how to take the work", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  await repo.run();
  renameSync(join(repo.dir, ".git"), join(repo.outside, "old"));
  repo.git("init", "--quiet");
  repo.commit({}, "Another start");
  expect(await repo.pawl("merge")).toMatchObject({ code: 2, stderr: expect.stringContaining("| git apply") });
});

test("a build folder that tags itself as a cache is not delivered, though nothing ignores it", async () => {
  const build = "mkdir -p target/debug targets; touch target/CACHEDIR.TAG target/debug/app targets/x";
  const repo = threeFiles({ agent: laps(`${FIX_ALL}; ${build}`) });
  const { json } = await repo.run();
  expect(repo.git("ls-tree", "-r", "--name-only", json.branch, "target", "targets")).toBe("targets/x");
});

test("work that git ignores is lost, and the next brief and the stop say so", async () => {
  const repo = threeFiles(
    {
      agent: { command: "mkdir -p src/lib node_modules; echo $PAWL_LAP > src/lib/$PAWL_LAP.js" },
      limits: { stall: 2 },
    },
    { ".gitignore": "lib/\nnode_modules\n", "src/a.js": "" },
  );
  const told = "git ignores src/lib/, so no check saw";
  expect([(await repo.run()).json.detail, (await repo.briefs())[1]]).toEqual([
    expect.stringContaining(told),
    expect.stringContaining(told),
  ]);
});

test("work that git ignores is named, waits for a person, and can be taken as a patch", async () => {
  const write =
    "echo '[1]' > src/lib/data.json; printf 'go()' > 'build/do it.py'; touch src/lib/__init__.py $(seq -f src/lib/z%g.py 150)";
  const unusual = "printf 'caf\\351\\r\\n' > src/lib/old.dat; chmod +x build/*.py";
  const command = `${FIX_ALL}; mkdir -p src/lib build dist; ${write}; ${unusual}; cp src/main.ts dist/main.js`;
  const files = { ".gitignore": "lib/\nbuild/\ndist/\n", "src/main.ts": "start()\n" };
  const repo = threeFiles({ agent: { command }, deliver: "merge", setup: "none" }, files);
  const { json } = await repo.run();
  expect([json.stop, repo.read("a")]).toEqual(["needs_human", "no\n"]);
  const [status, report] = [(await repo.pawl("status")).stdout, (await repo.pawl("report")).stdout];
  for (const text of [json.requests[0].text, status, report])
    expect(text).toMatch(/do it\.py.*src\/lib\/data\.json.* and 1\d\d more/);
  for (const text of [status, report]) expect(text).toContain("dist/");
  writeFileSync(join(repo.outside, "patch"), (await repo.pawl("diff", "--ignored-work")).stdout);
  repo.git("apply", join(repo.outside, "patch"));
  expect(readFileSync(join(repo.dir, "src/lib/old.dat"), "latin1")).toBe("café\r\n");
  expect(repo.git("ls-files", "--others", "src/lib").split("\n")).toHaveLength(153);
  expect(statSync(join(repo.dir, "build/do it.py")).mode & 0o100).toBe(0o100);
  expect(["src/lib/data.json", "build/do it.py", "src/lib/__init__.py"].map((path) => repo.read(path))).toEqual([
    "[1]\n",
    "go()",
    "",
  ]);
});

test("a revision has the work that was left out, goes on naming it, and can commit it", async () => {
  const agent = laps(`${FIX_ALL}; mkdir -p src/lib; echo kept > src/lib/a.py`);
  const repo = threeFiles({ agent }, { ".gitignore": "lib/\n" });
  await repo.run();
  await repo.pawl("revise", "More.", "--agent-command", "echo more > more");
  expect((await repo.pawl("diff", "--ignored-work")).stdout).toContain("+kept");
  await repo.pawl("revise", "Commit it.", "--agent-command", "echo > .gitignore");
  expect((await repo.pawl("status")).stdout).not.toContain("left out");
  await repo.pawl("merge");
  expect(repo.git("show", "HEAD:src/lib/a.py")).toBe("kept");
});

test("a lap that is rolled back leaves the ignored work of earlier laps as it was", async () => {
  const agent = laps(
    "mkdir -p src/lib; echo one | tee src/lib/a.py src/lib/b.py; echo ok > a",
    "rm src/lib/a.py; echo two | tee src/lib/b.py src/lib/c.py; echo no > a",
    `cat src/lib/[abc].py > seen; ${FIX_ALL}`,
  );
  const repo = threeFiles({ agent }, { ".gitignore": "lib/\n" });
  const { json } = await repo.run();
  const patch = (await repo.pawl("diff", "--ignored-work")).stdout;
  expect([repo.git("show", `${json.branch}:seen`), patch.match(/(?<=^\+)\w+/gm)]).toEqual([
    "one\none\ntwo",
    ["one", "one", "two"],
  ]);
});

test("where units write the same ignored file, each version is kept", async () => {
  const command = "mkdir -p src/lib; echo $PAWL_UNIT > src/lib/a.py; echo ok > $PAWL_UNIT";
  const units = Object.fromEntries(["a", "b", "c"].map((id) => [id, { goal: "Do it.", checks: `grep -qx ok ${id}` }]));
  const repo = threeFiles({ agent: { command }, units }, { ".gitignore": "lib/\n" });
  await repo.run();
  const patch = (await repo.pawl("diff", "--ignored-work")).stdout;
  expect(new Set(patch.match(/(?<=^\+)\w+/gm))).toEqual(new Set(["a", "b", "c"]));
});

test("a build's output does not hold up a merge, and can still be taken", async () => {
  const command = `${FIX_ALL}; mkdir dist; cat src/main.ts | tee dist/main.js notes.log; echo KEY=1 > dist/.env`;
  const files = { ".gitignore": "dist/\n*.log\n", "src/main.ts": "start()\n" };
  const repo = threeFiles({ agent: { command }, deliver: "merge", setup: "none" }, files);
  expect([(await repo.run()).json.stop, repo.read("a")]).toEqual(["satisfied", "ok\n"]);
  expect((await repo.pawl("status")).stdout).toContain("dist/, notes.log");
  const patch = (await repo.pawl("diff", "--ignored", "./dist")).stdout;
  expect(patch.match(/^\+.*/gm)).toEqual(["+++ b/dist/main.js", "+start()"]);
});

test.each(["echo '!lib/' >> .gitignore", "mv src/lib src/parts"])(
  "ignored code that the agent then saves by `%s` is no longer said to be left out",
  async (saving) => {
    const agent = laps("mkdir -p src/lib; echo 1 > src/lib/a.py; echo ok > a", `${saving}; ${FIX_ALL}`);
    const repo = threeFiles({ agent, deliver: "merge" }, { ".gitignore": "lib/\n" });
    expect([(await repo.run()).json.stop, repo.git("ls-files", "src")]).toEqual([
      "satisfied",
      expect.stringContaining("a.py"),
    ]);
    expect((await repo.pawl("status")).stdout).not.toContain("left out");
  },
);

test("a new package may bring its tsconfig.json, an old folder's is listed, and .gitattributes may only say what is exported", async () => {
  const repo = threeFiles(
    {
      agent: laps(
        `mkdir new; touch new/tsconfig.json old/tsconfig.json; echo '* ident' > .gitattributes; echo 'a export-ignore' > new/.gitattributes; ${FIX_ALL}`,
      ),
    },
    { "old/a.ts": "", "package.json": {} },
  );
  expect((await repo.run()).json.evidence.changed.files).toMatchObject([{ file: "old/tsconfig.json", how: "added" }]);
  expect((await repo.events("lap"))[0].tampered).toEqual([".gitattributes"]);
});
