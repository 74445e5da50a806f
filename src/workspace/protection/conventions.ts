/** What the conventions of Node, Python, Go, Rust, Java and Ruby say is a check and not the artefact. */

/** Tests, fixtures and snapshots. Those that exist at the start are protected; new ones are welcome. */
export const TESTS = [
  /(^|\/)(tests?|specs?|e2e|__tests__|__mocks__|__snapshots__|__fixtures__|fixtures|snapshots|testdata|benches)\//,
  /(^|\/)src\/(\w+Test|testFixtures|it)\//,
  /(^|\/)features\/(.*\.feature|(step_definitions|support)\/.*)$/,
  /[._-](test|spec)(-d)?\.[cm]?[jt]sx?$/,
  /(^|\/)(tests?|test-[^/]*)\.[cm]?[jt]s$/,
  /(^|\/)(setup-?tests?|tests?[.]?setup|global[.-]?(setup|teardown))\.[cm]?[jt]sx?$/i,
  /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.(py|rb|rs|sh)$/,
  /(_test\.go|_spec\.rb|\.bats|\.snap|\.snapshot|\.golden)$/,
  /(Tests?|IT|Spec)\.(java|kt|scala|groovy)$/,
];

/** Runner and linter configuration, which a tool loads by its name alone: creating one is as good as editing it. */
const CONFIGURATION = [
  // It decides what git writes to disk, so it could make the merged files differ from those that were judged.
  /(^|\/)\.gitattributes$/,
  /(^|\/)(vitest|jest|playwright|cypress|ava|karma|eslint|prettier|stylelint|babel|c8|nyc)\.(config|conf|workspace|projects|setup)\.[\w.]+$/,
  /(^|\/)\.(mocha|nyc|c8|tap|eslint|prettier|stylelint|babel|swc|oxlint|yarn)(rc|ignore)(\.\w+)?$|(^|\/)\.npmrc$/,
  /(^|\/)(biome\.jsonc?|[tj]sconfig(\.[\w.-]+)?\.json|node\.config\.json|bunfig\.toml|\.pnpmfile\.[cm]js|\.pnp\.[\w.]+)$/,
  /(^|\/)(\.yarn\/(releases|plugins)|node_modules|\.venv)(\/|$)/,
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize\.py|uv\.toml|pip\.conf)$/,
  /(^|\/)(\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json)$/,
  /\.(dist|egg)-info\/entry_points\.txt$/,
  /(^|\/)(\.golangci\.\w+|go\.work|go\.env)$/,
  /(^|\/)(\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?|\.?clippy\.toml|\.?rustfmt\.toml|\.config\/nextest\.toml)$/,
  /(^|\/)(\.mvn\/.*|mvnw|gradlew|gradle\/wrapper\/.*|junit-platform\.properties|testng\.xml|checkstyle\.xml)$/,
  /(^|\/)(\.rspec(-local)?|\.rubocop(_todo)?\.yml|\.simplecov|\.bundle\/config)$/,
];

/** pawl's own files, wherever they are. */
export const OWN = /(^|\/)(pawl\.(ya?ml|[cm]?[jt]s)|\.worktreeinclude)$/;

/** A project with none of these, and no tests, is new. */
export const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements\.txt|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile)$/;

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

export function isConfiguration(path: string): boolean {
  return CONFIGURATION.some((pattern) => pattern.test(path));
}
