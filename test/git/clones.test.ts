import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { remove } from "../../src/git/files.ts";
import { laps, type Project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const heard = (repo: Project) => readFileSync(join(repo.shared(), "seen"), "utf8");
const missing = (repo: Project) => repo.git("rev-list", "--objects", "--missing=print", "origin/main").match(/^\?.*/gm);

/** Moves the test into a clone of a project that has an old file, and a folder `far` beside `pkg/near`. */
function inClone(agent: string, ...options: string[]): Project {
  const files = { "far/file": "old\n", "pkg/near/file": "near\n", "pkg/far/file": "unseen\n" };
  const repo = threeFiles({ agent: laps(agent) }, files);
  repo.git("tag", "-am", "The first release", "v1.0");
  repo.commit({ "far/file": "new\n" });
  repo.git("config", "uploadpack.allowFilter", "true");
  repo.git("clone", "-q", ...options, `file://${repo.dir}`, "../clone");
  repo.cwd = join(repo.outside, "clone");
  return repo;
}

test.for([
  ["blobless", ["--filter=blob:none"]],
  ["treeless", ["--filter=tree:0"]],
  ["shallow, blobless and sparse", ["--depth=2", "--filter=blob:none", "--sparse"]],
] as const)("a %s clone runs and merges, and downloads nothing", async ([name, options]) => {
  const repo = inClone(
    `(git describe --abbrev=0; git status -s; ls -d far pkg/*) > $SHARED/seen; ${FIX_ALL}`,
    ...options,
  );
  const isSparse = name.includes("sparse");
  if (isSparse) repo.git("sparse-checkout", "set", "--sparse-index", "pkg/near");
  repo.write({ draft: "mine\n" }, repo.cwd);
  const before = missing(repo);

  const { json, text } = await repo.run();
  expect(json?.stop, text).toBe("satisfied");
  expect(heard(repo)).toBe(`v1.0\n${isSparse ? "" : "far\npkg/far\n"}pkg/near\n`);
  repo.write({ "pkg/near/file": "moved on\n" }, repo.cwd);
  repo.git("commit", "-qam", "Move on");
  const merged = await repo.pawl("merge");
  expect(merged.code, merged.text).toBe(0);

  expect(missing(repo)).toEqual(before);
  expect(repo.git("diff", "--name-only", "origin/main", "HEAD")).toBe("a\nb\nc\npkg/near/file");
  expect([repo.git("status", "-s"), existsSync(join(repo.cwd, "far"))]).toEqual(["?? draft", !isSparse]);
  repo.git("fsck", "--strict");
});

test("an agent cannot replace what a sparse checkout leaves out, also in a run that goes on from another", async () => {
  const repo = inClone("echo ok > a", "--filter=blob:none", "--sparse");
  repo.git("sparse-checkout", "set", "pkg/near");
  repo.write({ b: "mine\n" }, repo.cwd);
  const before = missing(repo);
  const first = await repo.run("--max-laps", "1");
  const agent = `${FIX_ALL}; mkdir far; echo mine > far/file; rm -r pkg; echo mine > pkg`;
  const { json, text } = await repo.run("--from", first.json.run, "--agent-command", agent);
  expect(json?.stop, text).toBe("satisfied");
  const merged = await repo.pawl("merge");
  expect(merged.code, merged.text).toBe(0);
  expect(missing(repo)).toEqual(before);
  expect(repo.git("diff", "--name-only", "--no-renames", "origin/main", "HEAD")).toBe("a\nc\npkg/near/file");
});

test("checks and agents have the tags on the start's history, and no others", async () => {
  const look = "git tag > $SHARED/seen; git cat-file -e $LATER 2>/dev/null && echo leaked >> $SHARED/seen";
  const repo = threeFiles({ checks: { tests: "git describe | grep -q '^v1.0-' && sh check.sh" } });
  repo.git("tag", "-am", "The first release", "v1.0");
  repo.git("tag", "light");
  repo.commit({ later: "" });
  repo.git("switch", "-qc", "answer");
  repo.commit({ a: "ok\n" });
  repo.git("tag", "-am", "The answer", "v2.0");
  repo.git("tag", "file", "HEAD:a");
  repo.git("switch", "-q", "main");
  const agent = `LATER=${repo.git("rev-parse", "v2.0")}; ${look}; git tag -d v1.0; git tag -am mine v9; ${FIX_ALL}`;
  expect((await repo.run("--agent-command", agent)).json.stop).toBe("satisfied");
  expect([heard(repo), repo.git("tag")]).toEqual(["light\nv1.0\n", "file\nlight\nv1.0\nv2.0"]);
});

test("runs share the history that each may read, and none depends on another or on the repository", async () => {
  const repo = threeFiles({}, { large: randomBytes(200_000) }, { name: 'odd: "name"' });
  const run = async (command: string) => (await repo.run("--max-laps", "1", "--agent-command", command)).json.run;
  const links = (name: string) => {
    const folder = join(repo.home, "runs", name, "store.git/objects/pack");
    return readdirSync(folder).flatMap((file) => (file.endsWith(".pack") ? statSync(join(folder, file)).nlink : []));
  };
  const first = await run("true");
  repo.git("switch", "-qc", "answer");
  repo.commit({ answer: randomBytes(200_000) });
  const onBranch = await run("true");
  repo.write({ a: "stashed\n" });
  repo.git("stash", "-q");
  const secrets = ["answer", "answer:answer", "stash:a"].map((name) => repo.git("rev-parse", name));
  repo.git("switch", "-q", "main");
  // With this, git would say that the other branch is an ancestor.
  repo.git("replace", "--graft", repo.commit({ later: "" }), "answer");

  const look = "git cat-file --batch-all-objects --batch-check > $SHARED/seen";
  const tamper = "for pack in $(cat .git/objects/info/alternates)/pack/*; do chmod u+w $pack; : > $pack; done";
  const last = await run(`${look}; (${tamper}); echo ok > a`);
  expect(heard(repo)).toContain(repo.git("rev-parse", "main:large"));
  for (const secret of secrets) expect(heard(repo)).not.toContain(secret);
  expect(links(last).sort()).toEqual([1, 4]);

  repo.git("replace", "-d", "main");
  await repo.pawl("gc", "--discard", first, onBranch);
  await repo.pawl("gc", "--older-than", "0");
  const [project = ""] = readdirSync(join(repo.home, "projects"));
  expect(readdirSync(join(repo.home, "projects", project, "history"))).toHaveLength(1);
  remove(join(repo.home, "projects", project, "history"));
  repo.git("gc", "-q", "--prune=now");
  repo.cwd = join(repo.outside, "renamed");
  renameSync(repo.dir, repo.cwd);
  const resumed = await repo.pawl("resume", last, "--json", "--max-laps", "2", "--agent-command", FIX_ALL);
  expect(resumed.json?.stop, resumed.text).toBe("satisfied");
  remove(join(repo.cwd, ".git"));
  repo.git("--git-dir", join(repo.home, "runs", last, "store.git"), "fsck", "--strict");
});
