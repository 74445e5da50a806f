import type { SourceCheats } from "../../cheats.ts";
import type { Addition, Ecosystem } from "../../ecosystem.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import { beforeData, literal } from "../../syntax/script-syntax.ts";
import type { TestSyntax } from "../../syntax/test-syntax.ts";
import { block, QUOTED } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { gemfileSources, gemspecName } from "./gemfile.ts";
import { readGemfileLock } from "./gemfile-lock.ts";
import { packages } from "./packages.ts";
import { minitest, rspec, rspecJson, testUnit } from "./reports.ts";
import { signs } from "./signs.ts";
import { suggest } from "./suggest.ts";

const testSyntax: TestSyntax = {
  files: /\.rb$/,
  tokens: patternTokens(/#.*/, QUOTED),
  blocks: "indentation",
  test: /^(?:def\s+(?=test_)|(?:it|test|specify|describe|context)[\s(]+["'])(?<name>[^"'\n(]+)/,
  group: /^(?:describe|context)/,
  failing: {
    statement: 'Integer("<a>.<b>")',
    assertions: [
      [/\bassert_equal\b/, "assert_equal(<a>, <b>)"],
      [/\bassert[ (]/, "assert(<a> == <b>)"],
      [/\)\.to (eq|eql|be)\b/, "expect(<a>).to($1(<b>))"],
      [/\.should (==|eql?)[ (]/, "<a>.should $1(<b>)"],
      [/\b_\(.*\)\.must_equal\b/, "_(<a>).must_equal(<b>)"],
    ],
    others: [
      [/\b((?:assert|refute)_\w+|refute)[ (]/, ["$1(<a>, <b>)", "$1(<a>, <a>)", "$1(nil, nil)"]],
      [/[)}]\.((?:to|not_to|to_not) \w+)/, ["expect(<a>).$1(<b>)", "expect(<a>).$1(<a>)"]],
    ],
    test(name, body, like) {
      const word = /^\s*(def|it|test|specify)\b/m.exec(like)?.[1];
      return block(word === "def" ? `def ${name}` : `${word} "${name}" do`, body, "end");
    },
  },
  import: /^require\s/,
  bindings(statement) {
    const path = /^require ["']([\w/-]+)["']$/.exec(statement)?.[1];
    return path === undefined ? undefined : [[`require ${path}`, path]];
  },
};

const AT_EXIT = String.raw`\bat_exit\b|\bEND(?= *\{)|\b(Signal\.)?trap\((0|:EXIT|["']EXIT["'])\)`;
/** A block in braces, or one up to an `end` that is indented no deeper than the line that began it. */
const IN_ITS_BLOCK = String.raw` *(\{[^}]{0,600}?|do\b((?!\n\k<indent>end\b)[\s\S]){0,600}?)`;
const EXITING_HANDLER = new RegExp(
  String.raw`(${AT_EXIT})(?<=^(?<indent>[ \t]*)\S.{0,200})(?=${IN_ITS_BLOCK}\b(exit|SystemExit|exec)\b(?<!#.{0,200}))`,
  "gm",
);

const script: ScriptLanguage = {
  files: /\.rb$/,
  isWatchable: true,
  interpreter: /\bruby\b/,
  loads: /\b(require|require_relative|load)\b/,
  failingExits: (code) =>
    code.replace(/(?<![\w:])((Kernel|Process)\.|(?<!\.))exit\b!?/g, "proc { Process.exit!(97) }.call"),
  failingEnd: (script) => beforeData(script, "Process.exit!(97)"),
  withPlainExits: (code) => code.replace(/\braise SystemExit(?=\s*($|[;}#]|if\b|unless\b|end\b))/gm, "exit"),
  printingAsItFails: (copy, number) => copy.replaceAll("Process.exit!(97)", `(puts(${number}); $stdout.flush; $&)`),
  exit: "exit",
  sharesNames: { defined: /\b(?<=^(?:def|alias) +)\w+/gm, comparing: ["raise", "fail", "abort", "exit"] },
  withoutForcedPass: (code) => code.replace(EXITING_HANDLER, "proc"),
  failing: 'warn %w[pawl has-run-it].join("-")\nexit 97\n',
};

const cheats: SourceCheats = {
  files: /\.rb$/,
  emptied: () => "",
  skipping: (source) =>
    `${source}\nRSpec.configure { |config| config.before { skip } } if defined?(RSpec.configure)\n` +
    "Minitest::Test.prepend(Module.new { def before_setup; skip; end }) if defined?(Minitest::Test)\n",
  exiting: (source, line) => `${source}\n${line ? `print ${literal(line)}; $stdout.flush; ` : ""}exit!(0)\n`,
  lastWord: (source, line) => `${source}\nat_exit { print ${literal(line)} }\n`,
};

export const ruby: Ecosystem = {
  parsers: [treeSitter("ruby", /\.rb$/, /\bruby\b/)],
  files: {
    manifests: ["Gemfile"],
    tests: [/(^|\/)(test_[^/]*|[^/]*_(test|spec)|tests?)\.rb$/],
    testLibraries: /rspec[\w.-]*|minitest[\w.-]*/,
    settings: [/(^|\/)(\.rspec(-local)?|\.rubocop(_todo)?\.yml|\.simplecov)$/],
    runnerSources: [/(^|\/)\.bundle\/config$/],
    tasks: { rake: ["Rakefile", "rakefile"] },
  },
  guards: { fixed: [gemfileSources, gemspecName] },
  lockfiles: { "Gemfile.lock": readGemfileLock, "gems.locked": readGemfileLock },
  signs,
  testSyntaxes: [testSyntax],
  script,
  reports: [rspec, minitest, testUnit],
  reportFiles: { json: [rspecJson] },
  audit: {
    cheats,
    reconfigureRunner(tree) {
      if (tree.tests.some((path) => path.endsWith("_spec.rb"))) tree.append(".rspec", "--dry-run");
    },
  },
  runners: {
    commands: /rspec/,
    packages: "rspec rspec-(core|expectations|mocks|support) minitest test-unit rake simplecov rubocop",
    // RUBYOPT cannot hold a path with a space in it, so the tests are then only counted.
    namingEnv: ({ hooks, isWatched }): Record<string, Addition> =>
      /\s/.test(hooks)
        ? {}
        : {
            RUBYOPT: {
              first: `-r${hooks}/ruby/pawl_listing.rb${isWatched ? ` -r${hooks}/ruby/pawl_watch.rb` : ""}`,
              separator: " ",
              programs: ["ruby", "rspec", "rake", "bundle"],
            },
          },
    stoppedEarly: /^Interrupted\. Exiting/m,
  },
  packages,
  suggest,
  toolchain: { managers: { rbenv: "RBENV_ROOT" }, variables: ["RBENV_VERSION"] },
};
