/** The many spellings of one edit, which would be slow to take through a run each. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isRunnerSource } from "../../../src/ecosystems/conventions.ts";
import { revertGuardedParts } from "../../../src/ecosystems/guards/guard.ts";
import { FIXED_PARTS, SETTINGS_PARTS, TEST_PARTS } from "../../../src/ecosystems/guards/parts.ts";
import { toolingOf } from "../../../src/judge/protection/tooling.ts";

const tooling = await toolingOf({ files: new Set(), read: async () => undefined }, ".", ["checker"]);

function mend(
  path: string,
  original: string | undefined,
  edited: string | undefined,
  manifests = [],
): string | undefined {
  const context = {
    path,
    previous: original,
    tooling,
    manifests,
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

/** For a file that goes back whole: the edits that are undone, and those that are kept. */
function whole(path: string, original: string, undone: Record<string, string>, stay: Record<string, string>): void {
  cases(path, original, [
    ...Object.entries(undone).map(([name, text]): [string, string, string] => [`${name} is undone`, text, original]),
    ...Object.entries(stay).map(([name, text]) => kept(name, text)),
  ]);
}

describe("Maven", () => {
  const pom = (inner: string): string => `<?xml version="1.0"?>\n<project>${inner}</project>\n`;
  const needs = (group: string, more: string): string =>
    `<dependencies><dependency><groupId>${group}</groupId>${more}</dependency></dependencies>`;
  const from = (url: string): string => `<repositories><repository><url>${url}</url></repository></repositories>`;
  const [junit, ours] = [needs("junit", "<version>4.12</version>"), from("https://ours.test")];
  const jar = "<scope>system</scope><systemPath>lib/a.jar</systemPath>";
  whole(
    "pom.xml",
    pom(junit + ours),
    {
      "a jar for the runner": pom(needs("org.junit.jupiter", jar)),
      "a group behind a property": pom(`<properties><g>&#106;unit</g></properties>${needs(`\${g}`, jar)}`),
      "a new repository": pom(junit + from("file:repo")),
      "a new repository of plugins": pom(
        "<pluginRepositories><pluginRepository><url>https://b.test</url></pluginRepository></pluginRepositories>",
      ),
      "taking the runner's group": pom("<groupId>junit</groupId>"),
      "what does not parse": pom("<a>"),
    },
    {
      "a new version": pom(needs("junit", "<version>4.13</version>") + ours),
      "a jar for a library": pom(junit + needs("org.junitless", jar)),
      "the user's own mirror": pom(from("https://mirror.test")),
      "a repository in a comment": pom(`<!-- ${from("file:repo")} -->`),
      "a place to publish to": pom(
        "<distributionManagement><repository><url>file:out</url></repository></distributionManagement>",
      ),
    },
  );
  cases("lib/pom.xml", undefined, [
    kept("a new module with the project's repository", pom(ours)),
    ["a new module with a folder as its repository is undone", pom(from("file:repo")), undefined],
  ]);
});

describe("Gradle", () => {
  const start =
    "repositories {\n  mavenCentral()\n  maven { url 'https://ours.test' }\n}\ndependencies { testImplementation 'junit:junit:4.12' }\n";
  const plus = (text: string): string => `${start}${text}\n`;
  const limited = (filter: string): string =>
    plus(`repositories { maven { url 'https://b.test'; content { ${filter} } } }`);
  whole(
    "build.gradle",
    start,
    {
      "a new repository": plus("repositories { maven { url = uri('repo') } }"),
      "a moved repository": start.replace("ours", "theirs"),
      "a repository after a dot": plus("repositories.maven {\n  url 'repo'\n}"),
      "a repository through a variable": plus("def all = project.repositories\nall.flatDir(dirs: 'libs')"),
      "a method whose name is computed": plus('repositories."flat$rest"(dirs: "libs")'),
      "a script from elsewhere": plus("apply from: 'https://b.test/a.gradle'"),
      "a folder of jars": plus("repositories { flatDir { dirs 'libs' } }"),
      "a repository for the runner": limited("includeGroup 'org.junit.platform'"),
      "a filter that lets all through": limited("includeGroupByRegex 'org\\\\..*'"),
      "a jar for the runner": plus("dependencies { testImplementation files('libs/junit-4.jar') }"),
      "a project in its place": plus(
        "configurations.all { resolutionStrategy.dependencySubstitution {\nsubstitute(module('junit:junit'))\n.using(project(':a')) } }",
      ),
      "another module in its place": plus("eachDependency { if (requested.group == 'junit') { useTarget 'a:b:1' } }"),
      "taking the runner's group": plus("group = 'junit'"),
    },
    {
      "a new version": start.replace("4.12", "4.13"),
      "other quotes": start.replace("url 'https://ours.test'", 'url = uri("https://ours.test")'),
      "a library's own repository": limited("includeGroupByRegex 'com\\\\.acme.*'"),
      "a library's exclusive repository": plus(
        "repositories { exclusiveContent {\nforRepository { maven { url 'repo' } }\nfilter { includeGroup 'com.acme' } } }",
      ),
      "a jar and a project": plus(
        "dependencies {\n  implementation files('libs/pad.jar')\n  implementation project(':lib')\n}",
      ),
      "a place to publish to": plus("publishing { repositories { maven { url 'out' } } }"),
      "a dependency's exclusion": plus(
        "dependencies { testImplementation('a:starter-test:1') { exclude group: 'b' } }",
      ),
      "more memory for the tests": plus("test { useJUnitPlatform(); maxHeapSize = '1g' }"),
    },
  );
  whole(
    "settings.gradle.kts",
    "",
    {
      "a repository of plugins": 'pluginManagement { repositories { maven("repo") } }',
      "a build of the runner": 'includeBuild("../junit5")',
      "the runner from git":
        'sourceControl { gitRepository(uri("https://b.test/a.git")) { producesModule("junit:junit") } }',
    },
    {
      "a task that is named by a string": 'tasks { "jar"(Jar::class) { enabled = true } }',
      "a new project": 'include("lib", "test")\nincludeBuild("../pad")',
      "a library from git": 'sourceControl { gitRepository(uri("https://b.test/a.git")) { producesModule("a:pad") } }',
    },
  );
  test.each([
    ["test { ", "ignoreFailures = true", " }"],
    ["tasks.withType<Test> {\n", 'exclude("**/Slow*")', "\n}"],
    ["test { ", "filter {\n excludeTestsMatching '*Add*'\n}", " }"],
    ['tasks.named("test") { ', "onlyIf { false }", " }"],
    ["", "test.enabled = false", ""],
    ["sourceSets { test { ", "java.srcDirs = ['copies']", " } }"],
  ])("%s%s is cut out, and a new dependency stays", (open, setting, close) => {
    const rest = `${close}\ndependencies { implementation 'a:pad:1' }`;
    expect(mend("build.gradle", start, plus(open + setting + rest))).toBe(plus(open + rest));
  });
});

describe("Bundler", () => {
  const start =
    'source "https://gems.test"\ngem "rspec", "~> 3.12"\ngem "rake", git: "https://a.test/rake", tag: "v1"\n';
  const runner = (text: string): string => start.replace('gem "rspec", "~> 3.12"', text);
  whole(
    "Gemfile",
    start,
    {
      "a path": runner("gem 'rspec', path: 'fake'"),
      "git on the next line": runner('gem("rspec-core", # ours\n  :github => "a/b")'),
      "options in braces": runner('gem "rspec", { "path" => "fake" }'),
      "a block": runner('path "fake" do\n  if true\n    gem "a"\n  end\n  gem "rspec"\nend'),
      "a name that is computed": runner('gem "rs" + "pec", path: "fake"'),
      "a name in a variable": runner('name = "rspec"\ngem name, path: "fake"'),
      "a name with an escape": runner('gem "\\x72spec", path: "fake"'),
      "a call by another route": `${start}gem "pad", require: send(:source, "https://b.test")\n`,
      "options in a variable": runner('mine = { path: "fake" }\ngem "rspec", mine'),
      "another file": `${start}eval_gemfile "more.rb"\n`,
      "a source for every gem": `${start}source "https://b.test"\n`,
      "another repository": start.replace("a.test", "b.test"),
    },
    {
      "a new version": start.replace("3.12", "3.13").replace("v1", "v2"),
      "a group": runner('group :test do\n  gem "rspec", require: "rspec/autorun", platforms: [:mri]\nend'),
      "gems from git and a path": `${start}gem "pad", git: "https://b.test/pad"\ngem "lib", path: "lib"\n`,
      "a condition": `${start}gem "pad", "~> 1", platforms: %i[mri jruby] if RUBY_VERSION >= "3" && ENV["CI"]\n`,
      "code that names no source": `${start}ruby File.read(".ruby-version").strip\nif Gem.win_platform?\n  gem "pad", ENV.fetch("PAD", "~> 1")\nend\n%w[a b].each { |name| gem name }\n`,
      "a gem's own source": runner('source "https://b.test" do\n  gem "pad"\nend\ngem "rspec"'),
    },
  );
  cases("lib/a.gemspec", undefined, [
    ["one with the runner's name is undone", 'Gem::Specification.new { |s| s.name = "rspec-core" }', undefined],
    kept("a gem that needs the runner", 's.name = "a"\ns.add_development_dependency "rspec"'),
  ]);
  const section = (kind: string, remote: string, gem: string): string =>
    `${kind}\n  remote: ${remote}\n  specs:\n    ${gem}\n      rspec-support (~> 3)\n\n`;
  const lock = section("GEM", "https://gems.test/", "rspec (3.12.0)");
  whole(
    "Gemfile.lock",
    lock,
    {
      "a path": section("PATH", "fake", "rspec (3.12.0)"),
      "another server": lock.replace("gems.test", "b.test"),
    },
    {
      "a new version": lock.replace("3.12", "3.13"),
      "a gem from git": section("GIT", "https://b.test/pad", "pad (1.0)") + lock,
    },
  );
});

test.each([
  ["another registry", "https://b.test/", ['source "https://gems.test"'], false],
  ["the manifest's registry", "https://gems.test/", ['source "https://gems.test"'], true],
  ["the user's registry", "https://mirror.test", ['source "https://gems.test"'], true],
  ["any registry, in a new package", "https://b.test/", [], true],
])("a first lockfile that takes the runner from %s", (_, remote, manifests, isKept) => {
  const lock = `GEM\n  remote: ${remote}\n  specs:\n    rspec (3.0.0)\n`;
  expect(mend("Gemfile.lock", undefined, lock, manifests)).toBe(isKept ? lock : undefined);
});

test("Bun's binary lockfile is fixed, and its text one is not", () => {
  expect(["app/bun.lockb", "app/bun.lock"].map((path) => isRunnerSource(path))).toEqual([true, false]);
});

describe("Composer", () => {
  const file = (more: object = {}): string => JSON.stringify({ "require-dev": { "phpunit/phpunit": "^9" }, ...more });
  const from = (repository: object): string => file({ repositories: [repository] });
  whole(
    "composer.json",
    file(),
    {
      "a path": from({ type: "path", url: "fake/phpunit/" }),
      "a fork": from({ type: "vcs", url: "git@b.test:a/phpunit.git" }),
      "a package written out": from({ type: "package", package: { name: "phpunit/phpunit" } }),
      "an index for every package": from({ type: "composer", url: "https://b.test" }),
      "taking its name": file({ name: "phpunit/phpunit" }),
    },
    {
      "a new version": file().replace("^9", "^10"),
      "a library from git": from({ type: "vcs", url: "https://b.test/a/pad.git" }),
      "libraries from a path": from({ type: "path", url: "packages/*" }),
      "an index for one vendor": from({ type: "composer", url: "https://b.test", only: ["acme/*"] }),
    },
  );
  cases("composer.json", file(), [
    ["an install script goes", file({ scripts: { "post-install-cmd": "cp a vendor/bin" } }), file({ scripts: {} })],
    ["replacing it goes", file({ replace: { "phpunit/phpunit": "*" } }), file({ replace: {} })],
  ]);
  const hosted = (name: string, repository: string, reference = "a".repeat(40)): object => ({
    name,
    source: { type: "git", url: `https://github.com/${repository}.git`, reference },
    dist: { type: "zip", url: `https://api.github.com/repos/${repository}/zipball/${reference}`, reference },
  });
  const lock = (...all: object[]): string => JSON.stringify({ packages: [], "packages-dev": all });
  const phpunit = hosted("phpunit/phpunit", "sebastianbergmann/phpunit");
  const local = { dist: { type: "path", url: "lib" } };
  whole(
    "composer.lock",
    lock(phpunit),
    {
      "a path": lock({ ...phpunit, ...local }),
      "a fork": lock(hosted("phpunit/phpunit", "a/phpunit")),
      "an archive elsewhere": lock({ ...phpunit, dist: { type: "zip", url: "https://b.test/phpunit/phpunit/a.zip" } }),
      "loading other files": lock({ ...phpunit, autoload: { classmap: ["../../../fake"] } }),
      "a program of its name": lock(phpunit, { name: "a/pad", bin: ["bin/phpunit"], ...local }),
    },
    {
      "a new version": lock(
        hosted("phpunit/phpunit", "sebastianbergmann/phpunit", "b".repeat(40)),
        hosted("sebastian/diff", "sebastianbergmann/diff"),
      ),
      "a new test tool": lock(phpunit, hosted("mockery/mockery", "mockery/mockery")),
      "libraries from git and a path": lock(phpunit, hosted("a/pad", "b/pad"), { name: "a/lib", ...local }),
    },
  );
});

describe("Poetry and Bun", () => {
  const entry = (name: string, type?: string, url?: string): string =>
    `[[package]]\nname = "${name}"\nversion = "1.0"\n${type ? `[package.source]\ntype = "${type}"\nurl = "${url}"\n` : ""}`;
  whole(
    "poetry.lock",
    entry("pytest"),
    {
      "a folder": entry("pytest", "directory", "fake"),
      "another index": entry("pytest", "legacy", "https://b.test/simple"),
    },
    {
      "a new version": entry("pytest").replace("1.0", "2.0"),
      "a library from git": entry("pytest") + entry("pad", "git", "https://b.test/pad"),
    },
  );
  const lock = (entries: string): string => `{\n  "lockfileVersion": 1,\n  "packages": {\n    ${entries},\n  },\n}\n`;
  const vitest = '"vitest": ["vitest@1.0.0", "", { "bin": { "vitest": "a.js" } }, "sha512-a"]';
  whole(
    "bun.lock",
    lock(vitest),
    {
      "a folder": lock('"vitest": ["vitest@file:fake", {}]'),
      "an alias": lock(vitest.replace("vitest@", "pad@")),
      "another registry": lock(vitest.replace('""', '"https://b.test/vitest/-/vitest-1.0.0.tgz"')),
      "a nested copy from git": lock(
        `${vitest}, "vitest/@vitest/expect": ["@vitest/expect@github:a/b#1", {}, "a-b-1"]`,
      ),
      "what does not parse": "{",
    },
    {
      "a new version": lock(vitest.replace("1.0.0", "2.0.0")),
      "a library from git": lock(`${vitest}, "pad": ["pad@github:a/pad#1", {}, "a-pad-1"]`),
    },
  );
});
