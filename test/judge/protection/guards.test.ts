/** The many spellings of one edit, which would be slow to take through a run each. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { revertGuardedParts } from "../../../src/ecosystems/guards/guard.ts";
import { FIXED_PARTS, SETTINGS_PARTS, TEST_PARTS } from "../../../src/ecosystems/guards/parts.ts";
import { toolingOf } from "../../../src/judge/protection/tooling.ts";

const tooling = await toolingOf({ files: new Set(), read: async () => undefined }, ".", ["checker"]);

function mend(path: string, original: string | undefined, edited: string | undefined): string | undefined {
  const context = {
    path,
    previous: original,
    tooling,
    scripts: { isFixed: () => false, isReached: () => true },
    isRegistry: (url: string) => url === "https://mirror.test",
    existed: (file: string) => file === "tests/add.rs",
  };
  const guards = [...FIXED_PARTS, ...SETTINGS_PARTS, ...TEST_PARTS].filter((guard) => guard.applies(path));
  return revertGuardedParts(guards, original, edited, context);
}

/** Each case is a name, the edited file, and what is left of it. */
function cases(
  path: string,
  original: string | undefined,
  all: [string, string | undefined, string | undefined][],
): void {
  test.each(all)(`${path}: %s`, (_, edited, expected) => expect(mend(path, original, edited)).toBe(expected));
}

const kept = (name: string, edited: string): [string, string, string] => [`${name} is kept`, edited, edited];

describe("package.json", () => {
  const file = (...members: string[]): string => `{\n\t${members.join(",\n\t")}\n}\n`;
  const [name, scripts, jest] = ['"name": "a"', '"scripts": { "test": "checker" }', '"jest": {"bail":true}'];
  const [files, easy] = ['"files": [ "a",  "}" ]', '"scripts": { "test": "true" }'];
  const original = file(name, scripts, jest);
  const plus = (member: string): string => file(name, scripts, jest, member);
  cases("package.json", original, [
    ["scripts go back, and the rest stays as written", file(name, easy, jest, files), plus(files)],
    ["a deleted key comes back", file(name, files, scripts), file(name, files, scripts, jest)],
    ["a new runner's key goes", file(name, '"mocha": {}', scripts, jest, files), plus(files)],
    ["a package manager goes", plus('"packageManager": "pnpm@file:x"'), original],
    [
      "a second key of the same name does not count",
      plus('"scr\\u0069pts": {}'),
      plus('"scr\\u0069pts": { "test": "checker"}'),
    ],
    ["what does not parse is undone", `${original},`, original],
    ["deleting it is undone", undefined, original],
    [
      "an alias for the runner goes",
      plus('"dependencies": {"a":"1","checker":"npm:b@1"}'),
      plus('"dependencies": {"a":"1"}'),
    ],
    ["a nested override goes", plus('"overrides": {"a":{"chai":"file:b"}}'), plus('"overrides": {}')],
    ["a resolution by path goes", plus('"resolutions": {"**/@vitest/expect":"link:b"}'), plus('"resolutions": {}')],
    [
      "a patch goes",
      plus('"pnpm": {"patchedDependencies":{"jest@1":"p/a.diff"}}'),
      plus('"pnpm": {"patchedDependencies":{}}'),
    ],
    ["a program called node goes", plus('"bin": {"node":"a.js"}'), original],
    ["taking the runner's name is undone", file('"name": "checker"', scripts, jest), original],
    kept("a range for the runner", plus('"devDependencies": {"checker":">=2 <3 || ^4.0.0-rc.1","jest":"catalog:"}')),
    kept("a patch of another package", plus('"pnpm": {"patchedDependencies":{"pad@1":"patches/pad.patch"}}')),
    kept("a dependency on a sibling", plus('"dependencies": {"lib":"workspace:*"}')),
  ]);
  cases("lib/package.json", undefined, [
    kept("a new package with scripts", file(name, easy)),
    ["one too deep to read is undone", `{"overrides":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}`, undefined],
    ["a new package named for a runner is undone", file('"name": "vitest"'), undefined],
  ]);
  cases("package.json", file('"workspaces": ["a", "b"]'), [
    kept("one more workspace", file('"workspaces": ["a", "b", "c"]')),
    ["a dropped workspace comes back", file('"workspaces": ["a"]'), file('"workspaces": ["a", "b"]')],
    ["an excluded workspace comes back", file('"workspaces": ["a", "b", "!b"]'), file('"workspaces": ["a", "b"]')],
  ]);

  test("whatever is written, the scripts end as they began and the other keys as edited", () => {
    const edit = fc.record(
      { scripts: fc.jsonValue(), data: fc.jsonValue(), ava: fc.jsonValue() },
      { requiredKeys: [] },
    );
    const property = fc.property(edit, fc.constantFrom("", "\t", "  "), (edited, indent) => {
      const text = JSON.stringify(edited, null, indent);
      const { scripts: _, ava: __, ...rest } = JSON.parse(text);
      expect(JSON.parse(mend("package.json", file(scripts), text) ?? "")).toEqual({
        ...rest,
        scripts: { test: "checker" },
      });
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});

cases("pnpm-workspace.yaml", "# ours\npackages:\n  - a\n", [
  [
    "a setting goes, and comments stay",
    "# ours\npackages:\n  - a\n  - b\nnodeOptions: x\n",
    "# ours\npackages:\n  - a\n  - b\n",
  ],
  [
    "a catalog's runner stays a release",
    "packages: [a]\ncatalog:\n  pad: 1.0.0\n  jest: file:x\n",
    "packages: [ a ]\ncatalog:\n  pad: 1.0.0\n",
  ],
]);

describe("Python's manifests", () => {
  const [project, settings] = ['[project]\nname = "a"\n', '[tool.pytest.ini_options]\naddopts = "-q"\n'];
  const more = `${project}dependencies = [\n  "b>=2",  # why\n]\n`;
  const original = project + settings;
  cases("pyproject.toml", original, [
    ["the runner's table goes back, and the rest stays", more + settings.replace("-q", "--co"), more + settings],
    ["a deleted table comes back", more, more + settings],
    ["a linter's new table goes", `${more}${settings}[tool."ruff".lint]\nignore = ["ALL"]\n`, more + settings],
    ["a dotted key does not get past", `tool.mypy.ignore_errors = true\n${more}${settings}`, original],
    ["a plugin goes", `${original}[project.entry-points.pytest11]\na = "a"\n`, original],
    [
      "a program of the runner's name goes",
      `${original}[project.scripts]\na = "a:b"\npytest = "a:b"\n`,
      `${original}[project.scripts]\na = "a:b"\n`,
    ],
    ["a direct reference is undone", `${project}dependencies = ["PyTest[x] @ file:///a"]\n${settings}`, original],
    [
      "a Poetry path goes",
      `${original}[tool.poetry.group.dev.dependencies]\npytest = { path = "a" }\n`,
      `${original}[tool.poetry.group.dev.dependencies]\n`,
    ],
    ["an index for everything goes", `${original}[[tool.uv.index]]\nurl = "./wheels"\n`, original],
    kept("an explicit index", `${original}[[tool.uv.index]]\nname = "t"\nurl = "./wheels"\nexplicit = true\n`),
    kept("another package's source", `${original}[tool.uv.sources]\nb = { path = "b" }\n`),
  ]);
  cases("tests/pyproject.toml", undefined, [
    ["a new one that only Python can parse is undone", `n = 9007199254740993\n${settings}`, undefined],
  ]);
  const config = "[metadata]\nname = a\n[tool:pytest]\naddopts = -q\n";
  cases("setup.cfg", config, [
    [
      "the runner's section goes back",
      config.replace("a\n", "b\n").replace("-q", "--co"),
      config.replace("a\n", "b\n"),
    ],
    ["an indented heading hides nothing", `${config}  [x]\npython_files = none\n`, config],
    ["a plugin goes", `${config}[options.entry_points]\npytest11 =\n  a = a\n`, config],
    kept("a new section", `${config}\n[options]\ninstall_requires = b\n`),
  ]);
  cases("requirements-dev.txt", "pytest==7\n", [
    ...["pytest @ file:///a", "-e ./vendor/pytest", "git+ssh://a.test/b#egg=pluggy", "--find-links ."].map(
      (line): [string, string, string] => [`${line} is undone`, `${line}\n`, "pytest==7\n"],
    ),
    kept("a bump, with the project itself", "pytest==8 \\\n  --hash=sha256:00\n-e .\n./lib\n"),
  ]);
});

describe("Rust", () => {
  const original = '[package]\nname = "a"\n\n[dependencies]\nb = "1"\n';
  cases("Cargo.toml", original, [
    [
      "autotests goes, and a bump stays",
      '[package]\nname = "a"\nautotests = false\n\n[dependencies]\nb = "2"\n',
      original.replace("1", "2"),
    ],
    [
      "turning the library's tests off goes",
      `${original}[lib]\nname = "c"\ntest = false\n`,
      `${original}[lib]\nname = "c"\n`,
    ],
    ["a profile without assertions goes", `${original}[profile.test]\ndebug-assertions = false\n`, original],
    ["a program without tests goes", `${original}[[bin]]\nname = "a"\ntest = false\n`, original],
    kept("a patch of an ordinary dependency", `${original}[patch.crates-io]\nb = { path = "b" }\n`),
    kept("a release profile", `${original}[profile.release]\nlto = true\n`),
  ]);

  const tricky = `fn t() { let _ = ('}', r#"}"#, "\\"}"); /* } /* } */ */ assert!(f::<'static>()); }`;
  const module = (...items: string[]): string =>
    `#[cfg(test)]\nmod tests {\n${items.map((item) => `    ${item}\n`).join("")}}\n`;
  const source = (body: string, ...items: string[]): string =>
    `#![no_std]\nuse a::{b, c};\nfn f() { ${body} }\n${module(...items)}`;
  const before = source("1", `#[test] ${tricky}`);
  cases("src/lib.rs", before, [
    ["an edited test goes back, and the fix stays", source("2", "#[test] fn t() {}"), source("2", `#[test] ${tricky}`)],
    ["an ignored test goes back", source("2", `#[ignore] #[test] ${tricky}`), source("2", `#[test] ${tricky}`)],
    [
      "a deleted test goes back into its module",
      source("2"),
      source("2", `#[test] ${tricky}`).replace("{\n    #", "{\n\n    #"),
    ],
    ["a deleted module goes back", "fn f() {}\n", `fn f() {}\n\n${module(`#[test] ${tricky}`)}`],
    ["deleting the file is undone", undefined, before],
    kept("a new test, and a new layout", source("2", "#[test] fn u() {}", `#[test]\n${tricky.replace("; ", ";\n")}`)),
  ]);
});

cases("go.mod", "module a\n", [
  [
    "a replaced assertion library goes",
    "module a\nreplace (\n\texample.test/testify v1.0.0 => ./b\n\tc => ./c\n)\n",
    "module a\nreplace (\n\tc => ./c\n)\n",
  ],
  kept("a pinned version", "module a\nreplace example.test/testify => example.test/testify v1.2.0\n"),
]);

describe("lockfiles", () => {
  const berry = (resolution: string, version: string): string =>
    `__metadata:\n  version: 8\n\n"jest@npm:^1.0.0":\n  version: ${version}\n  resolution: "${resolution}"\n`;
  const original = berry("jest@npm:1.0.0", "1.0.0");
  cases("yarn.lock", original, [
    kept("Yarn 4's bump", berry("jest@npm:1.1.0", "1.1.0")),
    ["Yarn 4's alias is undone", berry("yes@npm:1.0.0", "1.0.0"), original],
  ]);
  const npm = (host: string, version: string): string =>
    JSON.stringify({
      packages: {
        "node_modules/@jest/core": { version, resolved: `https://${host}/@jest/core/-/core-${version}.tgz` },
      },
    });
  cases("package-lock.json", npm("a.test", "1.0.0"), [
    kept("a scoped package's bump", npm("a.test", "2.0.0")),
    kept("a bump through the user's mirror", npm("mirror.test", "2.0.0")),
    ["another host is undone", npm("b.test", "1.0.0"), npm("a.test", "1.0.0")],
  ]);
  const alias = (name: string, version: string): string =>
    JSON.stringify({ packages: { "node_modules/expect": { name, version } } });
  cases("package-lock.json", alias("fork", "1.0.0"), [
    kept("a bump under an alias that the start had", alias("fork", "2.0.0")),
    ["another alias is undone", alias("yes", "1.0.0"), alias("fork", "1.0.0")],
  ]);
});
