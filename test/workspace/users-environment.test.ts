import { exec, execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { laps, type Project, project } from "../support/project.ts";
import { startRegistry } from "../support/registry.ts";
import { has, WIDE_PATH } from "../support/tools.ts";

const sh = (repo: Project, command: string): string =>
  execFileSync("sh", ["-c", command], { cwd: repo.dir, env: repo.env, encoding: "utf8", stdio: "pipe" }).trim();

/** The verdict of `pawl check` on one command. */
async function verdictOf(repo: Project, checks: string, more: object = {}) {
  repo.write({ "pawl.yaml": { checks, ...more } });
  const { json, text } = await repo.pawl("check", "--json");
  return json?.verdicts[0] ?? text;
}

describe.skipIf(!has("python3"))("an active virtual environment in the project", () => {
  /** `calc` is the project, and `helper` is a dependency that only the environment has. */
  function activated(install: (repo: Project) => Record<string, string>): Project {
    const repo = project({
      ".gitignore": ".venv\nnotes.txt\n",
      "pyproject.toml": '[project]\nname = "calc"\n',
      "src/calc/__init__.py": "ANSWER = 41\n",
      "test_calc.py":
        "import unittest, calc, helper\nclass T(unittest.TestCase):\n  def test_answer(self): self.assertEqual(calc.ANSWER, 42)\n",
    });
    sh(repo, "python3 -m venv --without-pip .venv");
    repo.env.PATH = `${repo.dir}/.venv/bin:${repo.env.PATH}`;
    repo.write({ "helper.py": "", ...install(repo) }, sh(repo, "echo $PWD/.venv/lib/*/site-packages"));
    return repo;
  }
  const editable = ({ dir }: Project) => ({ "calc.pth": `${dir}/src\n` });
  const copied = ({ dir }: Project) => ({
    "calc/__init__.py": "ANSWER = 42\n",
    "calc-1.dist-info/RECORD": "calc/__init__.py,,\n",
    "calc-1.dist-info/direct_url.json": JSON.stringify({ url: `file://${dir}`, dir_info: {} }),
  });

  test("is lent, and not committed, where git does not ignore it", async () => {
    const repo = activated(editable);
    sh(repo, "rm -f .venv/.gitignore; echo > .gitignore");
    const agent = laps("sed -i s/41/42/ src/calc/__init__.py");
    repo.write({ "pawl.yaml": { goal: "42.", checks: ".venv/bin/python -m unittest", agent } });
    const { json, text } = await repo.run();
    expect(json.stop, text).toBe("satisfied");
    expect(repo.git("ls-tree", "--name-only", json.branch)).not.toContain(".venv");
    expect([(await repo.pawl("merge")).code, existsSync(join(repo.dir, ".venv/pyvenv.cfg"))]).toEqual([0, true]);
  });

  test.for([
    ["an editable install", "bubblewrap", editable],
    ["an editable install", "none", editable],
    ["an installed copy", "bubblewrap", copied],
  ] as const)("is used, and %s stands for the candidate, with the sandbox %s", async ([, sandbox, install]) => {
    const repo = activated(install);
    const agent = laps("sed -i s/41/42/ src/calc/__init__.py && .venv/bin/python -m unittest || git checkout .");
    repo.write({ "pawl.yaml": { checks: "python -m unittest", sandbox, agent, limits: { laps: 1 } } });
    const { json, text } = await repo.run("--goal", "Work.");
    expect([json?.stop, await repo.outcomes()], text).toEqual(["satisfied", ["kept"]]);
    expect(repo.git("diff", "--name-only", "main", json.branch)).not.toContain(".venv");
  });

  test("never gives the user's own code to a Python that a test starts with its own PYTHONPATH", async () => {
    const ask =
      "env -u PYTHONPATH python -c 'import calc; print(calc.ANSWER, __import__(\"os\").path.realpath(calc.__file__))'; false";
    expect((await verdictOf(activated(editable), ask)).evidence).toBe("41 /workspace/src/calc/__init__.py");
    expect((await verdictOf(activated(copied), ask)).evidence).toContain("no attribute 'ANSWER'");
  });

  test("is blocked with the reason for a generated module, or for an activation script that is hidden", async () => {
    const repo = activated(editable);
    repo.write({ ".git/info/exclude": "_version.py\n", "src/calc/_version.py": "" });
    expect((await verdictOf(repo, "python -c 'import calc._version'")).reason).toMatch(
      /^git ignores src\/calc\/_version.py/,
    );
    sh(repo, "echo 'export STRIPE=hunter2' >> .venv/bin/activate");
    expect((await verdictOf(repo, ". .venv/bin/activate && false")).reason).toMatch(/^pawl hides .*activate/);
  });

  test("is read-only, and shows none of the user's secrets", async () => {
    const repo = activated(editable);
    sh(repo, "echo 'export STRIPE=hunter2' >> .venv/bin/activate; echo hunter2 | tee .venv/.env > notes.txt");
    const look = `! touch .venv/bin/new && ! grep -Rs hunter[2] . ${repo.dir} && python -c 'import helper'`;
    expect(await verdictOf(repo, look)).toMatchObject({ status: "pass" });
  });
});

test.each([
  ["a route", "echo 'Error: route not found: /home'; false"],
  ["a module that the agent is to write", "node test/u.js"],
])("a start that names %s is only red", async (_, check) => {
  const repo = project({ "test/u.js": 'require("../utils");' });
  repo.shared("utils");
  expect(await verdictOf(repo, check)).toMatchObject({ status: "fail" });
});

test("a check has the terminal's TERM, NO_COLOR and CI", async () => {
  const repo = project({}, { env: { TERM: "xterm-256color" } });
  const show = 'echo "$TERM/$NO_COLOR/$CI"';
  expect((await verdictOf(repo, show)).evidence).toBe("xterm-256color//");
  Object.assign(repo.env, { NO_COLOR: "1", CI: "yes" });
  expect((await verdictOf(repo, show)).evidence).toBe("xterm-256color/1/yes");
});

test("the project's folder on the PATH is the tree's, and a program that the work adds there hides no other", async () => {
  const repo = project({ "bin/answer.sh": "echo 42", "bin/tac": "#!/bin/sh\necho ours" });
  chmodSync(join(repo.dir, "bin/tac"), 0o755);
  repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
  const { evidence } = await verdictOf(repo, "cp bin/tac bin/seq; answer.sh; tac; seq 1");
  expect(evidence).toBe("42\nours\n1");
  const { stdout } = await repo.pawl("init", "--yes", "--force", "--set", "tests=answer.sh");
  expect(stdout).toMatch(/protects .*bin\/answer\.sh/);
});

test.for([
  ["../shared/data.txt", "../shared", "shared/data.txt"],
  ["~/.cache/tool/data.txt", "~/.cache/tool/data.txt", "home/.cache/tool/data.txt"],
])("a check that needs %s blocks the run with the line that allows it", async ([path = "", allowed, file = ""]) => {
  const repo = project({ "pawl.yaml": { checks: `cat ${path}`, agent: laps("true") } });
  repo.write({ [file]: "data" }, repo.outside);
  const { json, text } = await repo.run("--goal", "Work.");
  expect([json.stop, await repo.events("session")]).toEqual(["blocked", []]);
  expect(text).toContain(`the sandbox hides ${join(repo.outside, file)}`);
  expect(text).toContain(`sandbox: { read: [\\"${allowed}\\"] }`);
  expect(await verdictOf(repo, `cat ${path}`, { sandbox: { read: [allowed] } })).toMatchObject({ status: "pass" });
});

test.skipIf(!has("python3"))(
  "a dependency that is not installed is an error, and a module to be written is not",
  async () => {
    const repo = project({ "requirements.txt": "absent-package==1.0\n" });
    expect(await verdictOf(repo, "python3 -c 'import absent_package'")).toMatchObject({
      status: "error",
      reason: expect.stringContaining("pip install -q -r requirements.txt"),
    });
    expect(await verdictOf(repo, "cat ../absent; python3 -c 'import unwritten'")).toMatchObject({ status: "fail" });
  },
);

test.skipIf(!has("php"))("Composer's vendor folder is used, and loads the tree's code", async () => {
  const repo = project({ ".gitignore": "/vendor/\n", "composer.json": {}, "src/a.php": "<?php echo __DIR__;" });
  expect((await verdictOf(repo, "php vendor/autoload.php")).reason).toContain("composer install");
  repo.write({ "vendor/autoload.php": "<?php require dirname(__DIR__) . '/src/a.php';" });
  expect((await verdictOf(repo, "php vendor/autoload.php")).evidence).toBe("/workspace/src");
});

test.skipIf(!has("ruby"))("the gems in the user's home are used, without the key beside them", async () => {
  const repo = project({ Gemfile: "" });
  const gems = {
    ".gem/credentials": "hunter2",
    ".gem/specifications/answer-1.gemspec": 'Gem::Specification.new { |s| s.name = "answer"; s.version = "1" }',
    ".gem/gems/answer-1/lib/answer.rb": "puts 42",
  };
  repo.write(gems, repo.env.HOME);
  repo.env.GEM_HOME = `${repo.env.HOME}/.gem`;
  expect((await verdictOf(repo, 'ruby -ranswer -e ""; cat "$GEM_HOME/credentials"')).evidence).toBe("42");
});

test("~/.netrc serves a git dependency's setup, and no check can read it", async () => {
  const repo = project({ "requirements.txt": "git+https://git.example.test/private\n" });
  repo.write({ ".netrc": "machine git.example.test\nlogin me\npassword hunter2-42\n" }, repo.env.HOME);
  const setup = "grep -q hunter ~/.netrc && cp ~/.netrc kept && touch fetched";
  const look = 'test -f fetched && ! grep -rs hunter[2] . "$HOME"';
  expect(await verdictOf(repo, look, { setup })).toMatchObject({ status: "pass" });
  repo.commit({ "requirements.txt": "git+https://other.example.test/public\n" });
  expect(await verdictOf(repo, look, { setup })).toMatchObject({ setupFailed: true });
});

test.skipIf(!has("pnpm") || !has("java"))("an agent can run pnpm add, and its JVM knows the proxy", async () => {
  const { url } = await startRegistry();
  const repo = project({ "package.json": { dependencies: { picomatch: "*" } }, ".gitignore": "node_modules\n" });
  repo.env.PATH = WIDE_PATH;
  const authority = join(repo.outside, "authority.pem");
  repo.write({ "authority.pem": rootCertificates[0] ?? "" }, repo.outside);
  repo.write({ ".npmrc": `registry=${url}\nupdate-notifier=false\ncafile=${authority}\n` }, repo.env.HOME);
  await promisify(exec)("pnpm install --lockfile-only", { cwd: repo.dir, env: repo.env });
  const heard = join(repo.shared(), "heard");
  const agent = laps(
    `{ pnpm add yaml; cat "$npm_config_cafile"; java -XshowSettings:properties -version; } > ${heard} 2>&1`,
  );
  repo.commit({
    "pawl.yaml": {
      checks: "test -d node_modules/yaml",
      agent,
      sandbox: { write: [repo.shared()] },
      limits: { laps: 1 },
    },
  });
  const { json, text } = await repo.run("--goal", "Work.");
  const said = existsSync(heard) ? readFileSync(heard, "utf8") : text;
  expect(json.stop, said).toBe("satisfied");
  expect(said).toMatch(/BEGIN CERTIFICATE.*https\.proxyHost = 127\.0\.0\.1/s);
});
