import type { Project, Suggestions } from "../../ecosystem.ts";
import { BUNDLE_INSTALL } from "./packages.ts";

export function suggest({ read, has }: Project): Suggestions | undefined {
  const gemfile = read("Gemfile");
  const [hasSpecs, hasTests] = [has(/^spec\/.*_spec\.rb$/), has(/^test\/(.*\/)?(test_[^/]*|[^/]*_test)\.rb$/)];
  if (gemfile === undefined && !hasSpecs && !hasTests) return undefined;
  const run = gemfile === undefined ? "" : "bundle exec ";
  const minitest = read("bin/rails")
    ? "bin/rails test"
    : /TestTask/.test(read("Rakefile") ?? "")
      ? `${run}rake test`
      : `${run}ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].sort.each { |file| require "./#{file}" }'`;
  const rubocop = /\brubocop\b/.test(gemfile ?? "") ? `${run}rubocop` : undefined;
  return {
    setupIfMissing: gemfile === undefined ? undefined : BUNDLE_INSTALL,
    tests: hasSpecs ? `${run}rspec` : hasTests ? minitest : undefined,
    lint: rubocop,
    sources: "{app,lib}/**/*.rb",
    lintFile: rubocop && `${rubocop} {}`,
  };
}
