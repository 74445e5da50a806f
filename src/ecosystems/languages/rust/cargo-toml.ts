import { basename, dirname, join } from "node:path/posix";
import { isDeepStrictEqual } from "node:util";
import type { Guard, GuardContext } from "../../guards/guard.ts";
import { narrowed, revertByRule } from "../../guards/structured.ts";
import { at, type Data, differing, type KeyPath, keyPaths, keysAt, table } from "../../syntax/data.ts";
import { toml } from "../../syntax/toml.ts";

/** What decides which tests are built, what they assert, and what the linter lets by. */
const SETTINGS = keyPaths(`package.autotests lib.test lib.doctest lib.harness lints profile.test
  profile.dev.debug-assertions profile.dev.overflow-checks workspace.lints workspace.exclude workspace.default-members`);

const applies = (path: string): boolean => basename(path) === "Cargo.toml";

export const cargoSources: Guard = {
  applies,
  revert: revertByRule(toml, (before, after, context) =>
    before ? differing(before, after, substitutes(before, after, context)) : [],
  ),
};

export const cargoSettings: Guard = {
  applies,
  describe: (path) => `the test settings in ${path}`,
  revert: revertByRule(toml, (before, after, context) => {
    if (!before) return [];
    return [
      ...differing(before, after, SETTINGS),
      ...narrowed(before, after, ["workspace", "members"]),
      ...(testTargetsHold(before, after, context) ? [] : [["test"]]),
      ...(isDeepStrictEqual(untestedPrograms(before), untestedPrograms(after)) ? [] : [["bin"]]),
    ];
  }),
};

function targets(data: Data, kind: string): Data[] {
  return Object.values(table(data[kind])).map(table);
}

/** A `[[test]]` may be added for a new file. One that has an existing file's name would take its place. */
function testTargetsHold(before: Data, after: Data, { path, existed }: GuardContext): boolean {
  const [then, now] = [targets(before, "test"), targets(after, "test")];
  const among = (all: Data[], target: Data): boolean => all.some((other) => isDeepStrictEqual(other, target));
  const takesOver = ({ name, path: file }: Data): boolean =>
    [`tests/${name}.rs`, `tests/${name}/main.rs`, `${file}`].some((test) => existed(join(dirname(path), test)));
  return then.every((target) => among(now, target)) && now.every((target) => among(then, target) || !takesOver(target));
}

function untestedPrograms(data: Data): unknown[] {
  return targets(data, "bin").flatMap(({ name, test, harness }) => (test === false || harness === false ? [name] : []));
}

/** Entries that take a crate that the tests are written with from somewhere else. */
function substitutes(before: Data, after: Data, { tooling }: GuardContext): KeyPath[] {
  const forTests = keysAt(before, ["dev-dependencies"]);
  const patches = keysAt(after, ["patch"]).map((registry) => ["patch", registry]);
  const tables = [...patches, ["replace"], ["dev-dependencies"], ["workspace", "dependencies"]];
  return tables
    .flatMap((place) => keysAt(after, place).map((key) => [...place, key]))
    .filter((place) => {
      const entry = table(at(after, place));
      const names = [place.at(-1)?.replace(/[:@].*/, ""), entry.package].map(String);
      const source = (data: Data): unknown[] => ["path", "git", "package", "registry"].map((key) => data[key]);
      const moved = !isDeepStrictEqual(source(entry), source(table(at(before, place))));
      return moved && names.some((name) => forTests.includes(name) || tooling.includes(name));
    });
}
