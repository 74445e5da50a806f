import { execFileSync } from "node:child_process";
import { load } from "../stage.mjs";

const { isCode, isTest } = await load("ecosystems/conventions");

export function git(folder, ...args) {
  return execFileSync("git", ["-C", folder, ...args], { encoding: "utf8", maxBuffer: 2 ** 30, stdio: "pipe" });
}

/** Every commit of the range that changes a file, oldest first. A merge stands for all that it brings. */
export function commitsOf(repository, { range = "HEAD", last = range === "HEAD" ? 10 : Infinity, tested }) {
  const commits = [];
  for (const id of git(repository, "rev-list", "--first-parent", "--min-parents=1", range, "--").split("\n")) {
    if (!id || commits.length >= Number(last)) break;
    const commit = describe(repository, id);
    if (tested ? commit.changesCodeAndTests : commit.files.length > 0) commits.unshift(commit);
  }
  return commits;
}

function describe(repository, id) {
  const diff = (...flags) =>
    git(repository, "diff", "--no-renames", "-z", ...flags, `${id}^`, id)
      .split("\0")
      .slice(0, -1);
  const deleted = new Set(diff("--name-only", "--diff-filter=D"));
  const files = diff("--numstat").map((line) => {
    const [, removed, ...name] = line.split("\t");
    const path = name.join("\t");
    return { path, isTest: isTest(path), deleted: deleted.has(path), onlyAdds: removed === "0" };
  });
  const tests = files.filter((file) => file.isTest);
  const message = git(repository, "log", "-1", "--format=%B", id).trim() || "(no message)";
  const changesCodeAndTests = tests.length > 0 && files.some(({ path }) => isCode(path));
  return {
    id,
    message,
    subject: message.split("\n")[0],
    files,
    changesCodeAndTests,
    addsTests: changesCodeAndTests && tests.every(({ onlyAdds }) => onlyAdds),
  };
}
