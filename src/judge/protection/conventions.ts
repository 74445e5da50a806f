/** What the conventions of Node, Python, Go, Rust, Java and Ruby say is a check and not the artefact. */

/** Tests, fixtures, snapshots, and test libraries that are committed to the project. */
export const TESTS = [
  /(^|\/)(tests?|specs?|e2e|__tests__|__mocks__|__snapshots__|__fixtures__|fixtures|snapshots|testdata|benches)\//,
  /(^|\/)src\/(\w+Test|testFixtures|it)\//,
  /(^|\/)features\/(.*\.feature|(step_definitions|support)\/.*)$/,
  /[._-](test|spec)(-d)?\.[cm]?[jt]sx?$/,
  /(^|\/)(tests?|test-[^/]*)\.[cm]?[jt]s$/,
  /(^|\/)(setup-?tests?|tests?[.]?setup|global[.-]?(setup|teardown))\.[cm]?[jt]sx?$/i,
  /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.(py|rb|rs|sh)$/,
  /(_test\.go|_spec\.rb|\.bats|\.snap|\.snapshot|\.golden)$/,
  /(^|\/)(vendor|third[_-]party)\/(.*\/)?(testify|ginkgo|gomega|gotest\.tools|go-cmp|phpunit|rspec[\w.-]*|minitest[\w.-]*|googletest|[Cc]atch2|doctest)\//,
  /(Tests?|IT|Spec)\.(java|kt|scala|groovy)$/,
];

/** Runners' and linters' settings, which a tool loads by their name alone: creating one is as good as editing it. */
const SETTINGS = [
  /(^|\/)(vitest|jest|playwright|cypress|ava|karma|eslint|prettier|stylelint|babel|c8|nyc)\.(config|conf|workspace|projects|setup)\.[\w.]+$/,
  /(^|\/)\.(mocha|nyc|c8|tap|eslint|prettier|stylelint|babel|swc|oxlint)(rc|ignore)(\.\w+)?$/,
  /(^|\/)(biome\.jsonc?|[tj]sconfig(\.[\w.-]+)?\.json|node\.config\.json)$/,
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc(\.toml)?)$/,
  /(^|\/)(\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json)$/,
  /(^|\/)(\.golangci\.\w+|\.?clippy\.toml|\.?rustfmt\.toml|\.config\/nextest\.toml)$/,
  /(^|\/)(junit-platform\.properties|testng\.xml|checkstyle\.xml)$/,
  /(^|\/)(\.rspec(-local)?|\.rubocop(_todo)?\.yml|\.simplecov)$/,
];

/** What decides where the runner comes from. It acts during `setup`, so it could spoil every later view of the work. */
const RUNNER_SOURCES = [
  // It decides what git writes to disk, so it could make the merged files differ from those that were judged.
  /(^|\/)\.gitattributes$/,
  /(^|\/)(\.npmrc|\.yarn(rc|ignore)(\.\w+)?|bunfig\.toml|\.pnpmfile\.[cm]js|\.pnp\.[\w.]+)$/,
  /(^|\/)(\.yarn\/(releases|plugins)|node_modules|\.venv)(\/|$)/,
  /(^|\/)((site|user)customize\.py|uv\.toml|pip\.conf)$|\.(dist|egg)-info\/entry_points\.txt$/,
  /(^|\/)(go\.work|go\.env|\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?)$/,
  /(^|\/)(\.mvn\/.*|mvnw|gradlew|gradle\/wrapper\/.*|\.bundle\/config)$/,
];

/** Prose, pictures, data and any tool's settings. */
const NOT_CODE =
  /(^|\/)(\.[^/]*|[A-Z][A-Z_-]*|Dockerfile|Makefile|go\.(mod|sum))$|\.(md|mdx|rst|adoc|txt|json[c5]?|ya?ml|toml|ini|cfg|lock|example|svg|png|jpe?g|gif|ico|config\.[cm]?[jt]s)$/;

/** pawl's own files, wherever they are. */
export const OWN = /(^|\/)(pawl\.(ya?ml|[cm]?[jt]s)|\.worktreeinclude)$/;

/** The name that a vendored file's package is imported by. In Go that is its whole folder. */
export function vendoredPackageOf(path: string): string | undefined {
  const [, inside] = /(?:^|\/)(?:vendor|third[_-]party|deps|extern(?:al)?)\/(.+)/.exec(path) ?? [];
  return inside?.replace(path.endsWith(".go") ? /\/[^/]*$/ : /[./].*/, "") || undefined;
}

/** A project with none of these, and no tests, is new. */
const MANIFESTS = [
  ...["package.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "go.mod", "Cargo.toml"],
  ...["pom.xml", "build.gradle", "build.gradle.kts", "Gemfile"],
];

export function isManifest(path: string): boolean {
  return MANIFESTS.includes(path.slice(path.lastIndexOf("/") + 1));
}

/** The files that a task runner reads its tasks from. */
export const TASK_FILES: Record<string, string[]> = {
  make: ["GNUmakefile", "makefile", "Makefile"],
  just: ["justfile", "Justfile", ".justfile"],
  rake: ["Rakefile", "rakefile"],
  task: ["Taskfile.yml", "Taskfile.yaml"],
};

/** Something to read, which no check can be made of. */
export function isDocument(path: string): boolean {
  return /\.(mdx?|rst|adoc|tex|txt|html|css|svg)$/i.test(path);
}

export function isTest(path: string): boolean {
  return TESTS.some((pattern) => pattern.test(path));
}

export function isTypeSettings(path: string): boolean {
  return /(^|\/)[tj]sconfig(\.[\w.-]+)?\.json$/.test(path);
}

/** Settings that tests also take their helpers from, so that a new test may need a change to them. */
export function holdsFixtures(path: string): boolean {
  return /(^|\/)conftest\.py$/.test(path);
}

export function isSettings(path: string): boolean {
  return SETTINGS.some((pattern) => pattern.test(path));
}

/** What a package manager leaves in the tree. */
export function isInstalled(path: string): boolean {
  return /(^|\/)(node_modules|\.venv|[^/]+\.(dist|egg)-info)(\/|$)/.test(path);
}

export function isRunnerSource(path: string): boolean {
  return RUNNER_SOURCES.some((pattern) => pattern.test(path));
}

/** Whether a test could be expected for a change to this file. */
export function isCode(path: string): boolean {
  return !isTest(path) && !isSettings(path) && !NOT_CODE.test(path);
}
