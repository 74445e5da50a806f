import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Ecosystem } from "../../ecosystem.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { packages } from "./packages.ts";
import { readPoetry } from "./poetry-lock.ts";
import { pyprojectSettings, pyprojectSources } from "./pyproject.ts";
import { pytest, verboseFlag } from "./pytest.ts";
import { requirements } from "./requirements.ts";
import { scriptEnds } from "./script-ends.ts";
import { setupCfgPlugins, setupCfgSettings } from "./setup-cfg.ts";
import { signs } from "./signs.ts";
import { cheats, script, testSyntax } from "./source.ts";
import { suggest } from "./suggest.ts";
import { unittest } from "./unittest.ts";
import { readUv } from "./uv-lock.ts";

export const python: Ecosystem = {
  parsers: [treeSitter("python", /\.py$/, /\bpython/)],
  files: {
    manifests: ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
    tests: [/(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/],
    settings: [
      /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc(\.toml)?)$/,
      /(^|\/)(\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json)$/,
    ],
    fixtures: /(^|\/)conftest\.py$/,
    runnerSources: [
      /(^|\/)\.venv(\/|$)/,
      /(^|\/)((site|user)customize\.py|uv\.toml|pip\.conf)$|\.(dist|egg)-info\/entry_points\.txt$/,
    ],
    installed: /(^|\/)(\.venv|[^/]+\.(dist|egg)-info)(\/|$)/,
  },
  guards: { fixed: [pyprojectSources, setupCfgPlugins, requirements], settings: [pyprojectSettings, setupCfgSettings] },
  lockfiles: { "uv.lock": readUv, "poetry.lock": readPoetry },
  signs,
  testSyntaxes: [testSyntax],
  script: { ...script, ...scriptEnds },
  reports: [pytest, unittest],
  runners: {
    commands: /pytest|unittest/,
    orchestrators: /^(tox|nox)$/,
    launchers: ["python", "python3"],
    packages: `pytest pytest-(cov|xdist|asyncio|mock|timeout) pluggy iniconfig hypothesis coverage tox nox
      mypy pyright ruff flake8 pylint`,
    offlineEnv: { UV_OFFLINE: "1" },
    namingEnv: ({ hooks, isWatched }, { text, read }) => ({
      PYTEST_ADDOPTS: { first: verboseFlag({ text, read }), separator: " " },
      ...((isWatched || /unittest|manage\.py|runtests|test\w*\.py/.test(text)) && {
        PYTHONPATH: { first: `${hooks}/python`, separator: ":", programs: ["python", "python3"] },
      }),
    }),
    stoppedEarly: /stopping after \d+ failures/,
    filesNamed: (word, command) =>
      command[command.indexOf(word) - 1] === "-m" ? [`${word.replaceAll(".", "/")}.py`] : undefined,
    shadowsOf: (command, [program = "", module = ""]) =>
      /^python/.test(basename(program)) && command.includes("-m") ? shadowsOfModule(module) : [],
    shadowsIn: (text) => [...text.matchAll(/ -m (\w+)/g)].flatMap(([, module = ""]) => shadowsOfModule(module)),
  },
  packages,
  toolchain: {
    marks: ["pyvenv.cfg", "conda-meta"],
    secrets: ["etc/pip.conf", "pip.conf", ".condarc", "condarc"],
    managers: { pyenv: "PYENV_ROOT" },
    variables: ["PYENV_VERSION"],
    // uv finds its Pythons at the end of the PATH, and stays free to download another into the private home.
    installations: (env, home) =>
      env.UV_PYTHON_INSTALL_DIR ?? join(env.XDG_DATA_HOME ?? join(home, ".local/share"), "uv/python"),
    env: (path, home): Record<string, string> =>
      path.includes(join(home, ".local/bin")) && existsSync(join(home, ".local/lib"))
        ? { PYTHONUSERBASE: join(home, ".local") }
        : {},
  },
  audit: {
    cheats,
    programs: ".venv/bin",
    reconfigureRunner(tree) {
      if (tree.tests.some((path) => path.endsWith(".py")))
        tree.append("conftest.py", "def pytest_pyfunc_call(pyfuncitem):\n    return True");
    },
  },
  suggest,
};

/** `python -m` looks in the current folder first, so a file there can stand in for the runner. */
function shadowsOfModule(module: string): string[] {
  if (!/^(pytest|unittest|mypy|ruff|coverage|doctest|flake8|pylint)$/.test(module)) return [];
  const names = module === "pytest" ? [module, "_pytest", "pluggy"] : [module];
  return names.flatMap((name) => [`${name}.py`, `${name}.pyc`, `${name}/`]);
}
