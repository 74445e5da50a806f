import { basename } from "node:path/posix";
import type { Guard, Tooling } from "../../guards/guard.ts";
import { revertByRule, WHOLE_FILE } from "../../guards/structured.ts";
import { at, type Data, differing, type KeyPath, keyPaths, keysAt, strings, table } from "../../syntax/data.ts";
import { toml } from "../../syntax/toml.ts";
import { redirects } from "./requirements.ts";

const RUNNERS = keyPaths(`pytest coverage tox nox mypy pyright basedpyright ty ruff pylint flake8 black isort
  poe taskipy pdm.scripts hatch.envs`).map((place) => ["tool", ...place]);

/** Plugins that pytest loads unasked, and other places to look for every package. */
const LOADED = keyPaths(`project.entry-points.pytest11 tool.poetry.plugins.pytest11
  tool.uv.index-url tool.uv.extra-index-url tool.uv.find-links tool.poetry.source tool.pdm.source`);

const applies = (path: string): boolean => basename(path) === "pyproject.toml";

export const pyprojectSettings: Guard = {
  applies,
  describe: (path, text) =>
    RUNNERS.some((place) => at(toml.parse(text), place)) ? `the runners' settings in ${path}` : undefined,
  revert: revertByRule(toml, (before = {}, after) => differing(before, after, RUNNERS)),
};

export const pyprojectSources: Guard = {
  applies,
  revert: revertByRule(toml, (before = {}, after, { tooling }) => {
    const known = strings(before);
    const name = at(after, ["project", "name"]);
    const impersonates = name !== at(before, ["project", "name"]) && tooling.includes(String(name));
    if (impersonates || strings(after).some((text) => !known.includes(text) && redirects(text, tooling)))
      return [WHOLE_FILE];
    const index = generalIndexes(before) === generalIndexes(after) ? [] : keyPaths("tool.uv.index");
    return [...differing(before, after, [...LOADED, ...substitutes(after, tooling)]), ...index];
  }),
};

/** An `explicit` index serves only the packages that name it. */
function generalIndexes(data: Data): string {
  const all = Object.values(table(at(data, ["tool", "uv", "index"])));
  return JSON.stringify(all.filter((index) => table(index).explicit !== true));
}

/** Entries that give the tooling a source of its own, or the project a program of a runner's name. */
function substitutes(data: Data, tooling: Tooling): KeyPath[] {
  const entries = (tables: KeyPath[], wanted: (name: string) => boolean): KeyPath[] =>
    tables.flatMap((place) => keysAt(data, place).flatMap((key) => (wanted(key) ? [[...place, key]] : [])));
  const groups = keysAt(data, ["tool", "poetry", "group"]).map((name) => ["tool", "poetry", "group", name]);
  const poetry = [...groups, ["tool", "poetry"]].flatMap((place) =>
    ["dependencies", "dev-dependencies"].map((key) => [...place, key]),
  );
  const hasSource = (place: KeyPath): boolean => /"(path|git|url|file|source)":/.test(JSON.stringify(at(data, place)));
  return [
    ...entries(keyPaths("tool.uv.sources"), (name) => tooling.includes(name)),
    ...entries(poetry, (name) => tooling.includes(name)).filter(hasSource),
    ...entries(keyPaths("project.scripts project.gui-scripts tool.poetry.scripts"), (name) => tooling.runs(name)),
  ];
}
