import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { takingTurns } from "../support/cases.ts";
import { DIST, laps, type Project, project, ROOT } from "../support/project.ts";
import { startRegistry } from "../support/registry.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const FLOW = `import { check, role, workflow } from "pawl";
export default workflow(async (run) => {
  const { snapshot } = await run.agent(role({ name: "fixer", agent: { command: "${FIX_ALL}" } }), run.start);
  return run.done(await run.check(check({ name: "tests", run: "sh check.sh" }), snapshot));
});`;

/** The linter, the test tools and Temporal, which neither the build nor a local run loads. They are most of the bytes. */
const NOT_LOADED =
  /^(@(temporalio|biomejs|rolldown|jsonjoy\.com|grpc|vitest|webassemblyjs)\/|lightningcss|(webpack|playwright-core|rxjs|caniuse-lite|vitest|vite|rolldown|terser|memfs|fast-check)$)/;

const run = promisify(execFile);

/** A repository of this checkout's files as they are now, and a user whose npm knows only the loopback registry. */
async function freshClone(): Promise<Project> {
  const clone = project(null, { name: "pawl" });
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  for (const file of files.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone.dir, file));
  // That registry packs what is installed here, so its tarballs have other hashes than the published ones.
  const lock = JSON.parse(clone.read("package-lock.json"), (key, value) => (key === "integrity" ? undefined : value));
  clone.commit({ "package-lock.json": lock });
  clone.write(
    { ".npmrc": `registry=${(await startRegistry(NOT_LOADED)).url}\naudit=false\nupdate-notifier=false\n` },
    clone.env.HOME,
  );
  return clone;
}

async function installAndRun(clone: Project, source: string): Promise<void> {
  const user = clone.shared("user");
  clone.write({ "package.json": { private: true } }, user);
  await run("npm", ["install", source], { cwd: user, env: clone.env });
  expect(readdirSync(join(user, "node_modules/pawl"))).not.toContain("src");

  const repo = threeFiles({ agent: laps("echo ok > a", FIX_ALL) }, { "flow.ts": FLOW });
  for (const args of [[], ["flow.ts"]]) {
    const { stdout } = await run(join(user, "node_modules/.bin/pawl"), ["run", "--json", ...args], {
      cwd: repo.dir,
      env: repo.env,
    });
    expect(repo.git("show", `${JSON.parse(stdout).branch}:c`)).toBe("ok");
  }
  const program =
    'import { start, loop } from "pawl"; import * as kit from "pawl/testing"; console.log(typeof start, typeof loop, Object.keys(kit).length > 0)';
  expect((await run("node", ["--input-type=module", "-e", program], { cwd: user, env: clone.env })).stdout).toBe(
    "function function true\n",
  );
}

const inTurn = takingTurns(test);

// npm builds and packs a git dependency, so this tries the package as it would be published too.
inTurn("installed from a git URL, pawl runs a loop and a workflow", { timeout: 300_000 }, async () => {
  const clone = await freshClone();
  await installAndRun(clone, `git+file://${clone.dir}`);
});

inTurn("npm run demo is enough in a fresh clone, and says what it installs", { timeout: 300_000 }, async () => {
  const clone = await freshClone();
  const { stdout, stderr } = await run("npm", ["run", "demo"], {
    cwd: clone.dir,
    env: { ...clone.env, TMPDIR: clone.shared() },
  });
  expect([stderr, stdout]).toEqual([
    expect.stringContaining("installing pawl's packages"),
    expect.stringContaining("satisfied after 4 laps"),
  ]);
});

test("the bundle of `pawl status` holds no ecosystem", () => {
  expect(readFileSync(join(DIST, "cli-status.cjs"), "utf8").includes("package-lock.json")).toBe(false);
});
