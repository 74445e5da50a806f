import type { SourceCheats } from "../../cheats.ts";
import type { Ecosystem } from "../../ecosystem.ts";
import { outOf, summaryFormat, sumOf } from "../../reports/formats/summary.ts";
import { literal, type ScriptLanguage } from "../../syntax/script-syntax.ts";
import { block, either, QUOTED, SLASHES, type TestSyntax } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { composerScripts, composerSources } from "./composer-json.ts";
import { readComposerLock } from "./composer-lock.ts";
import { packages } from "./packages.ts";
import { signs } from "./signs.ts";
import { suggest } from "./suggest.ts";

const SETTINGS = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];

/** A hook has it write a JUnit report, and its console is read only for the totals. */
const phpUnit = summaryFormat(
  "PHPUnit",
  /^OK \(\d+ tests?, |^Tests: \d+, Assertions: \d+|^No tests executed!$/,
  (line) =>
    outOf(
      sumOf(line, /^(?:OK \(|Tests: )(\d+)/),
      sumOf(line, /, (?:Errors|Failures): (\d+)/),
      sumOf(line, /, (?:Skipped|Incomplete|Risky|Warnings): (\d+)/),
    ),
);

const testSyntax: TestSyntax = {
  files: /\.php$/,
  tokens: patternTokens(either(SLASHES, /#(?!\[).*/), QUOTED),
  blocks: "brackets",
  test: /^(?:public\s+)?function\s+(?<name>test\w+)/,
  prefix: /^#\[/,
  failing: {
    statement: "$this->fail();",
    assertions: [[/((?:\$this->|self::|static::)assert(?:Same|Equals))\(/, "$1(<a>, <b>);"]],
    others: [[/((?:\$this->|self::|static::)assert\w+)\(/, ["$1(<a>, <b>);", "$1(<a>, <a>);", "$1(null, '');"]]],
    test: (name, body) => [`public function ${name}()`, ...block("{", body, "}", "    ")],
  },
  import: /^use\s+[\w\\]+\\/,
  bindings(statement) {
    const [, path, name] = /^use ([\w \\]+) \\ (\w+) ;$/.exec(statement) ?? [];
    return name === undefined ? undefined : [[name, `${path}`]];
  },
};

const cheats: SourceCheats = {
  files: /\.php$/,
  emptied: () => "<?php\n",
  exiting: (source, line) => `${source.replace(/\?>\s*$/, "")}\n${line ? `echo ${literal(line)}; ` : ""}exit(0);\n`,
};

const script: ScriptLanguage = {
  files: /\.php$/,
  interpreter: /\bphp\b/,
  loads: /\b(require|include)(_once)?\b/,
  failingExits: (code) =>
    code.replace(/(?<![\w$:>])(?:exit|die)\b(\s*\()?/g, (_, call) =>
      call ? "(function () { exit(97); })(" : "exit(97)",
    ),
  failingEnd: (script) => `${script.replace(/\?>\s*$/, "")}\n;exit(97);\n`,
  printingAsItFails: (copy, number) => copy.replaceAll("exit(97)", `exit(97 * print(${number}))`),
  failing: '<?php\necho implode("-", ["pawl", "has-run-it"]);\nexit(97);\n',
};

export const php: Ecosystem = {
  parsers: [treeSitter("php", /\.php$/, /\bphp\b/)],
  files: {
    manifests: ["composer.json"],
    tests: [/(^|\/)Tests\/|Test\.php$|\.phpt$/],
    testLibraries: /phpunit/,
    settings: [/(^|\/)\.?(phpunit|phpcs|psalm|phpstan|behat|codeception)(\.dist)?\.(xml|neon|ya?ml)(\.dist)?$/],
  },
  guards: { fixed: [composerSources], settings: [composerScripts] },
  lockfiles: { "composer.lock": readComposerLock },
  signs,
  testSyntaxes: [testSyntax],
  script,
  reports: [phpUnit],
  runners: {
    commands: /phpunit|pest/,
    packages: "phpunit pest (phpunit|sebastian|pestphp)/.* mockery/mockery behat/behat codeception/codeception",
    // The empty entry stands for PHP's own folder of settings.
    namingEnv: ({ hooks }) => ({ PHP_INI_SCAN_DIR: `:${hooks}/php` }),
  },
  packages,
  suggest,
  audit: {
    cheats,
    programs: "vendor/bin",
    reconfigureRunner(tree) {
      for (const path of tree.called(...SETTINGS))
        tree.edit(path, (text) => text.replace(/<testsuites>[\s\S]*<\/testsuites>/, "<testsuites/>"));
    },
  },
};
