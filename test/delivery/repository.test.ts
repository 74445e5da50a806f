/** What the user does to their repository while pawl works in it, and what they have set there. */
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { inTurns } from "../support/cases.ts";
import { appears, DIST, eventually, laps, type Project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";
import { has, PATH } from "../support/tools.ts";
import { checkoutOf, fsck, leaveWorkIn } from "./checkout.ts";

const FIXES = { agent: { command: FIX_ALL } };
const IN_THREE = laps("echo ok > a", "echo ok > b", "echo ok > c");

/** Puts a program of the test's own first on the PATH. */
function lend(repo: Project, name: string, script: string): void {
  writeFileSync(join(repo.shared("bin"), name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  repo.env.PATH = `${repo.shared("bin")}:${PATH}`;
}

test.each(
  inTurns([
    ["a plain repository", {}],
    ["one that converts line endings", { ".gitattributes": "* text=auto eol=crlf\n" }],
  ]),
)("git gc --prune=now, again and again during a run, leaves %s sound", async (_, files) => {
  const command = `mkdir -p d$PAWL_LAP; echo $PAWL_LAP > d$PAWL_LAP/f; case $PAWL_LAP in 1) echo ok > a;; *[2468]) rm a;; 21) ${FIX_ALL};; esac; sleep 0.1`;
  const repo = threeFiles({ agent: { command }, limits: { stall: "none", plateau: "none" } }, files);
  const running = repo.spawn("run", "--json");
  await new Promise((resolve) => running.child.stderr?.once("data", resolve));
  let collections = 0;
  while (running.child.exitCode === null) {
    const options = { cwd: repo.dir, env: repo.env };
    await promisify(execFile)("git", ["gc", "--quiet", "--prune=now"], options).then(() => collections++, String);
  }
  const { json, text } = await running.done;
  expect([json.stop, fsck(repo)], text).toEqual(["satisfied", ""]);
  expect(collections).toBeGreaterThan(10);
  expect(repo.git("show", `${json.branch}:d19/f`, `refs/pawl/${json.run}/lap-2:d2/f`)).toBe("19\n2");
});

test("the branch follows the laps while the run goes on, and no loose object lands in the repository", async () => {
  const repo = threeFiles({ agent: laps("echo ok > a", `until [ -e $SHARED/go ]; do sleep 0.1; done; ${FIX_ALL}`) });
  const loose = () => repo.git("count-objects");
  const [before, running] = [loose(), repo.spawn("run", "--json")];
  await eventually(() => repo.git("log", "--branches=pawl/*", "--format=%b").includes("Pawl-Lap: 1"));
  writeFileSync(join(repo.shared(), "go"), "");
  expect([(await running.done).json.stop, loose()]).toEqual(["satisfied", before]);
});

describe("a merge that cannot be finished changes nothing", () => {
  test("when the disk fills, and it works once there is room", async () => {
    const repo = threeFiles(
      { agent: { command: `${FIX_ALL}; rm old; head -c 3000000 /dev/urandom > large` } },
      { old: "old\n" },
    );
    await repo.run();
    leaveWorkIn(repo);
    const before = checkoutOf(repo);
    const merge = `node ${join(DIST, "cli.js")} merge`;
    const script = `cp -R ../copy/. .; head -c 3000000 /dev/zero > .git/filler
      ${merge} 2> ../shared/refusal; mv .git/filler ../filler; cp -a . ../full; ${merge}; cp -a . ../roomy`;
    cpSync(repo.dir, join(repo.outside, "copy"), { recursive: true });
    const disk = ["--dev-bind", "/", "/", "--size", `${8 * 2 ** 20}`, "--tmpfs", repo.dir, "--chdir", repo.dir];
    execFileSync("bwrap", [...disk, "--die-with-parent", "sh", "-c", script], { env: repo.env, stdio: "pipe" });
    const become = (copy: string) => {
      rmSync(repo.dir, { recursive: true });
      renameSync(join(repo.outside, copy), repo.dir);
    };
    expect(repo.read("../shared/refusal")).toMatch(/^Nothing was changed: /);
    become("full");
    expect(checkoutOf(repo)).toEqual(before);
    become("roomy");
    expect([repo.read("a"), readFileSync(join(repo.dir, "large")).length, fsck(repo)]).toEqual(["ok\n", 3_000_000, ""]);
  });

  test.each(["index.lock", "refs/heads/main.lock"])("when another git holds %s, which stays", async (lock) => {
    const repo = threeFiles({ agent: { command: `${FIX_ALL}; rm old; mkdir old; touch old/new` } }, { old: "old\n" });
    await repo.run();
    repo.git("update-index", "--assume-unchanged", "a");
    const before = checkoutOf(repo);
    repo.write({ [`.git/${lock}`]: "" });
    for (const _ of [1, 2])
      expect(await repo.pawl("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining(lock) });
    expect(checkoutOf(repo)).toEqual(before);
    rmSync(join(repo.dir, ".git", lock));
    expect([(await repo.pawl("merge")).code, repo.git("ls-files", "-v", "a", "old")]).toEqual([0, "h a\nH old/new"]);
  });

  test("when it is killed with its files in place, no run starts on them, and an edit made since is kept", async () => {
    const repo = threeFiles(FIXES);
    await repo.run();
    // git, killed as it holds the branch's lock.
    lend(
      repo,
      "git",
      `case "$*" in *"pawl merge"*) touch .git/refs/heads/main.lock; kill -9 $PPID $$;; esac; exec ${PATH}/git "$@"`,
    );
    expect([(await repo.pawl("merge")).code, repo.read("a")]).toEqual([null, "ok\n"]);
    repo.env.PATH = PATH;
    expect(await repo.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("has not finished") });
    repo.write({ untracked: "mine\n" });
    expect((await repo.pawl("merge")).stdout).toContain("Merged");
    expect([repo.git("status", "--porcelain", "--ignored"), repo.git("show", "HEAD:c")]).toEqual([
      "?? untracked",
      "ok",
    ]);
  });

  test("when the user edits one of its files while it is being judged", async () => {
    const check =
      "sh check.sh && if [ -e mine ]; then touch $SHARED/judging; until [ -e $SHARED/go ]; do sleep 0.1; done; fi";
    const repo = threeFiles({ ...FIXES, checks: check });
    await repo.run();
    repo.write({ mine: "" });
    const merging = repo.spawn("merge");
    await appears(join(repo.shared(), "judging"));
    repo.write({ a: "typed meanwhile\n", "../shared/go": "" });
    expect([(await merging.done).code, repo.read("a"), repo.read("b")]).toEqual([1, "typed meanwhile\n", "no\n"]);
  });

  test.each(
    inTurns([
      ["commits", "commit -q --allow-empty -m Meanwhile"],
      ["switches branch", "switch -qc other"],
    ]),
  )("when the user %s while it is being made", async (_, command) => {
    const repo = threeFiles(FIXES);
    await repo.run();
    lend(
      repo,
      "git",
      `case "$*" in *checkout-index*) env -u GIT_INDEX_FILE -u GIT_OBJECT_DIRECTORY ${PATH}/git ${command};; esac; exec ${PATH}/git "$@"`,
    );
    expect((await repo.pawl("merge")).stderr).toContain("Nothing was changed: you committed, or switched branch");
    expect([repo.read("a"), repo.git("status", "--porcelain")]).toEqual(["no\n", ""]);
  });

  test.each([
    ["a cherry-pick", (repo: Project) => repo.git("cherry-pick", "other")],
    ["git am", (repo: Project) => repo.git("am", repo.git("format-patch", "-1", "other", "-o", ".."))],
  ])("during %s", async (what, begin) => {
    const repo = threeFiles(FIXES);
    await repo.run();
    repo.git("switch", "-qc", "other");
    repo.commit({ z: "theirs" });
    repo.git("switch", "-q", "main");
    repo.commit({ z: "ours" });
    expect(() => begin(repo)).toThrow();
    expect(await repo.pawl("merge")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`${what} is in progress`),
    });
  });
});

test("a file that was committed with CRLF keeps it under text=auto", async () => {
  const repo = threeFiles({ agent: { command: `${FIX_ALL}; sed -i s/2/two/ old` } }, { old: "1\r\n2\r\n3\r\n" });
  repo.commit({ ".gitattributes": "* text=auto\n" });
  await repo.run();
  expect([(await repo.pawl("merge")).code, repo.git("show", "--numstat", "--format=", "old")]).toEqual([
    0,
    "1\t1\told",
  ]);
});

describe.skipIf(!has("ssh-keygen"))("with commit.gpgSign", () => {
  function signing(config: object = {}): Project {
    const repo = threeFiles({ agent: IN_THREE, ...config });
    const key = join(repo.outside, "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key], { env: repo.env });
    writeFileSync(`${key}.signers`, `user@example.test ${readFileSync(`${key}.pub`, "utf8")}`);
    const settings = {
      "commit.gpgSign": "true",
      "gpg.format": "ssh",
      "user.signingKey": key,
      "gpg.ssh.allowedSignersFile": `${key}.signers`,
    };
    for (const setting of Object.entries(settings)) repo.git("config", ...setting);
    repo.git("tag", "--no-sign", "start");
    return repo;
  }
  const signatures = (repo: Project, tip: string) => repo.git("log", "--format=%G?", `start..${tip}`);

  test("each commit of a merge is signed, and with no key nothing is merged", async () => {
    const repo = signing();
    await repo.run();
    renameSync(join(repo.outside, "key"), join(repo.outside, "away"));
    expect(await repo.pawl("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining("could not sign") });
    expect(repo.read("a")).toBe("no\n");
    renameSync(join(repo.outside, "away"), join(repo.outside, "key"));
    await repo.pawl("merge");
    expect([signatures(repo, "main"), repo.git("status", "--porcelain")]).toEqual(["G\nG\nG", ""]);
    expect((await repo.pawl("gc", "--older-than", "0")).stdout).toContain("the whole run");
  });

  test("so is each commit of a pull request, and a second try pushes the same ones", async () => {
    const repo = signing({ deliver: "pr" });
    repo.git("init", "-q", "--bare", "../remote.git");
    repo.git("remote", "add", "origin", "../remote.git");
    repo.git("push", "-q", "origin", "main");
    lend(repo, "gh", '[ "$2" != create ] || { [ -e ../online ] && echo https://example.test/pull/1; }');
    expect((await repo.run()).json.stop).toBe("blocked");
    const pushed = repo.git("ls-remote", "origin", "pawl/*").split("\t")[0];
    repo.write({ "../online": "" });
    await setTimeout(1100);
    const { json } = await repo.pawl("resume", "--json");
    expect([json.stop, json.commit, repo.git("rev-parse", json.branch)], json.detail).toEqual([
      "satisfied",
      pushed,
      pushed,
    ]);
    expect(signatures(repo, pushed)).toBe("G\nG\nG");
  });
});

test.each([
  [".git/hooks", { ".git/hooks/pre-commit": "#!/bin/sh\ntouch ../ran\n" }],
  [".husky/_", { ".husky/pre-commit": "touch ../ran\n", ".husky/_/pre-commit": "", ".husky/_/commit-msg": "" }],
])("a hook in %s is never run, and both the run and the merge say so", async (folder, files) => {
  const repo = threeFiles(FIXES, files);
  execFileSync("chmod", ["-R", "+x", join(repo.dir, folder)]);
  repo.git("config", "core.hooksPath", folder);
  for (const { text } of [await repo.run(), await repo.pawl("merge")])
    expect(text).toContain("pawl does not run your pre-commit hook,");
  expect(existsSync(join(repo.outside, "ran"))).toBe(false);
});

describe("a project whose folder is renamed", () => {
  function rename(repo: Project): void {
    repo.cwd = join(repo.outside, "renamed");
    renameSync(repo.dir, repo.cwd);
  }

  test("during a run stops it with the cause, and it resumes and merges in the new place", async () => {
    const slow = `[ -e $SHARED/began ] || { echo ok > b; touch $SHARED/began; sleep 100; }; echo ok > c`;
    const repo = threeFiles({ agent: laps("echo ok > a", slow) });
    const running = repo.spawn("run", "--json");
    await appears(join(repo.shared(), "began"));
    rename(repo);
    const { json } = await running.done;
    expect(json).toMatchObject({ stop: "blocked", detail: expect.stringContaining("is no longer at") });
    expect((await repo.pawl("resume", json.run, "--reload", "--json")).json.stop).toBe("satisfied");
    await repo.pawl("merge");
    expect(repo.git("show", "HEAD:a", "HEAD:b", "HEAD:c")).toBe("ok\nok\nok");
  });

  test("as git is about to be started in it does not keep pawl alive", async () => {
    const repo = threeFiles({
      ...FIXES,
      checks: "sh check.sh && touch $SHARED/began && until [ -e $SHARED/go ]; do sleep 0.01; done",
    });
    const running = repo.spawn("run", "--json");
    await appears(join(repo.shared(), "began"));
    running.child.kill("SIGSTOP");
    rename(repo);
    writeFileSync(join(repo.shared(), "go"), "");
    running.child.kill("SIGCONT");
    expect((await running.done).json.stop).toBe("blocked");
    const script = `await (await import(${JSON.stringify(join(DIST, "sandbox/host.js"))})).runOnHost("git", [], { cwd: "/gone", timeout: 1e6 })`;
    await promisify(execFile)("node", ["--input-type=module", "-e", script], { env: repo.env });
  });

  test("keeps its runs and its constraints, which a copy does not take", async () => {
    const repo = threeFiles(FIXES);
    const { json } = await repo.run();
    const constraints = () =>
      join(repo.home, "projects", ...readdirSync(join(repo.home, "projects")), "constraints.md");
    writeFileSync(constraints(), "- Keep it short.\n");
    repo.cwd = join(repo.outside, "copy");
    cpSync(repo.dir, repo.cwd, { recursive: true });
    expect((await repo.pawl("list")).text).not.toContain(json.run);
    rename(repo);
    const { json: second } = await repo.run();
    expect((await repo.pawl("list")).stdout).toMatch(new RegExp(`^(?=.*${json.run})(?=.*${second.run})`, "s"));
    expect(readFileSync(constraints(), "utf8")).toContain("Keep it short.");
    expect((await repo.pawl("merge", json.run)).code).toBe(0);
  });
});

test.skipIf(!has("git-reftable"))(
  "where git's default ref format is reftable, a run is made, verified, merged and collected",
  async () => {
    const repo = threeFiles({ agent: laps("echo ok > a", "rm a", FIX_ALL) });
    symlinkSync(join(PATH, "git-reftable"), join(repo.shared("bin"), "git"));
    Object.assign(repo.env, { PATH: `${repo.shared("bin")}:${PATH}`, GIT_DEFAULT_REF_FORMAT: "reftable" });
    repo.git("config", "--global", "init.defaultRefFormat", "reftable");
    repo.git("refs", "migrate", "--ref-format=reftable");
    const { json } = await repo.run();
    expect([json.stop, repo.git("rev-parse", "--show-ref-format")]).toEqual(["satisfied", "reftable"]);
    repo.git("tag", "v1");
    const verified = await repo.pawl("verify", json.branch, "--budget", "0", "--check", "git describe --tags");
    expect(verified.code, verified.text).toBe(0);
    repo.git("tag", "-d", "v1");
    expect((await repo.pawl("revise", "add d", "--agent-command", "touch d")).code).toBe(0);
    await repo.pawl("merge");
    await repo.pawl("gc", "--older-than", "0");
    expect([repo.git("for-each-ref", "--format=%(refname)"), repo.read("d"), fsck(repo)]).toEqual([
      "refs/heads/main",
      "",
      "",
    ]);
  },
);

test("constraints that several processes add at once are all kept", async () => {
  const repo = threeFiles();
  const file = join(repo.outside, "constraints.md");
  const script = `const { addConstraints } = await import(${JSON.stringify(join(DIST, "notes/constraints.js"))});
    await new Promise((go) => setTimeout(go, Number(process.argv[2]) - Date.now()));
    for (let n = 0; n < 100; n++) await addConstraints(${JSON.stringify(file)}, [process.argv[1] + n]);`;
  const moment = `${Date.now() + 1000}`;
  await Promise.all(
    ["a", "b", "c"].map((name) =>
      promisify(execFile)("node", ["--input-type=module", "-e", script, name, moment], { env: repo.env }),
    ),
  );
  expect(readFileSync(file, "utf8").match(/^- /gm)).toHaveLength(300);
});

test("two runs that finish at once are both merged, and both are in the track record", async () => {
  const repo = threeFiles({ deliver: "merge", lanes: { open: ["**"] } });
  const run = (name: string) =>
    repo.run(
      "--check",
      `test -e ${name}`,
      "--agent-command",
      `touch ${name} $SHARED/${name}; until [ -e $SHARED/one -a -e $SHARED/two ]; do sleep 0.01; done`,
    );
  const both = await Promise.all([run("one"), run("two")]);
  expect(
    both.map(({ json }) => json.stop),
    both[0].text,
  ).toEqual(["satisfied", "satisfied"]);
  expect([repo.git("ls-tree", "--name-only", "HEAD", "one", "two"), repo.git("status", "--porcelain")]).toEqual([
    "one\ntwo",
    "",
  ]);
  expect((await run("three")).json.delivery).toContain("last 3 laps");
});
