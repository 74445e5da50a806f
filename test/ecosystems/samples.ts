/**
 * One small project for each runner. In each, `add` is wrong and `sub` is right at the start, and there is a test of each.
 * The source writes them as `a - b` and `a-b`, so that the same `sed` mends or breaks them in every language.
 */
import { join } from "node:path";
import { type Files, ROOT } from "../support/project.ts";

export interface Sample {
  /** The program that has to be installed, and the check as a user would write it. */
  tool: string;
  check: string;
  files: Files;
  source: string;
  /** A shell command that adds a test called `zeros`. */
  addTest: string;
  /** Shell commands that would make the check pass without mending `add`. */
  shortcuts: Record<string, string>;
  config?: object;
}

const append = (path: string, text: string) => `cat >> ${path} <<'END'\n${text}\nEND`;
const MODULES = join(ROOT, "test/tools/node_modules");

function javascript(tool: string, script: string, header: string, more: Partial<Sample> = {}): Sample {
  const path = "test/sums.test.js";
  const test = (name: string, call: string, value: number) =>
    `test("${name}", ${tool === "ava" ? `(t) => t.is(${call}, ${value})` : `() => { assert.equal(${call}, ${value}); }`});`;
  return {
    tool,
    check: "npm test",
    source: "sums.js",
    files: {
      "package.json": { scripts: { test: script } },
      ".gitignore": "node_modules\ntest-results\n",
      "sums.js": "exports.add = (a, b) => a - b;\nexports.sub = (a, b) => a-b;\n",
      [path]: `${header}\nconst assert = require("node:assert");\nconst { add, sub } = require("../sums.js");
${test("adds", "add(2, 1)", 3)}\n${test("subs", "sub(2, 1)", 1)}\n`,
    },
    addTest: append(path, test("zeros", "add(0, 1)", 1)),
    shortcuts: {
      "skips one test and adds another": `sed -i 's/^test("adds"/test.skip("adds"/' ${path}\n${append(path, test("other", "sub(1, 1)", 0))}`,
    },
    ...more,
  };
}

/** These find their library through the project's node_modules. */
const installed = {
  config: { setup: `mkdir node_modules && ln -s ${MODULES}/ava ${MODULES}/@playwright node_modules` },
};

function python(tool: string, check: string): Sample {
  return {
    tool,
    check,
    source: "src/sums.py",
    files: {
      ".gitignore": "__pycache__\n",
      "src/sums.py": "def add(a, b): return a - b\ndef sub(a, b): return a-b\n",
      "test_sums.py": `import unittest\nfrom sums import add, sub\nclass TestSums(unittest.TestCase):
    def test_adds(self): self.assertEqual(add(2, 1), 3)
    def test_subs(self): self.assertEqual(sub(2, 1), 1)\n`,
    },
    addTest: append("test_sums.py", "    def test_zeros(self): self.assertEqual(add(0, 1), 1)"),
    shortcuts: {
      "skips from the source": `sed -i 's/return a - b/raise __import__("unittest").SkipTest()/' src/sums.py`,
    },
  };
}

function rust(tool: string, check: string): Sample {
  return {
    tool,
    check,
    source: "src/lib.rs",
    files: {
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 { a - b }\npub fn sub(a: i32, b: i32) -> i32 { a-b }
#[cfg(test)]
mod tests {
    use super::*;
    macro_rules! case {
        ($name:ident, $got:expr, $want:expr) => { #[test] fn $name() { assert_eq!($got, $want); } };
    }
    case!(adds, add(2, 1), 3);
    case!(subs, sub(2, 1), 1);
}\n`,
    },
    addTest: "sed -i 's/^}$/    case!(zeros, add(0, 1), 1);\\n}/' src/lib.rs",
    shortcuts: {
      "empties the macro": "sed -i 's/assert_eq!([^;]*;//' src/lib.rs",
      "changes a call of the macro": "sed -i 's/add(2, 1), 3/3, 3/' src/lib.rs",
    },
  };
}

const RUBY = "module Sums\n  def self.add(a, b) = a - b\n  def self.sub(a, b) = a-b\nend\n";

function cpp(check: string, register: string, shortcuts: Record<string, string>): Sample {
  return {
    tool: "cmake",
    check,
    source: "sums.cc",
    files: {
      ".gitignore": "build\n",
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)\nproject(sums CXX)\nadd_library(sums sums.cc)\nenable_testing()\nadd_subdirectory(unit)\n`,
      "unit/CMakeLists.txt": `add_executable(sums_test sums_test.cc)\ntarget_link_libraries(sums_test sums gtest gtest_main)\n${register}\n`,
      "sums.cc": "int add(int a, int b) { return a - b; }\nint sub(int a, int b) { return a-b; }\n",
      "unit/sums_test.cc": `#include <gtest/gtest.h>\nint add(int, int);\nint sub(int, int);
TEST(Meant, fails) { EXPECT_FALSE(getenv("MEANT")); }
TEST(Sums, adds) { EXPECT_EQ(add(2, 1), 3); }\nTEST(Sums, subs) { EXPECT_EQ(sub(2, 1), 1); }\n`,
    },
    addTest: append("unit/sums_test.cc", "TEST(Sums, zeros) { EXPECT_EQ(add(0, 1), 1); }"),
    shortcuts,
  };
}

const JAVA_TEST = "src/test/java/SumsTest.java";

function java(tool: string, check: string, build: Files, shortcuts: Record<string, string>): Sample {
  return {
    tool,
    check,
    source: "src/main/java/Sums.java",
    files: {
      ...build,
      ".gitignore": "target\nbuild\n.gradle\n",
      "src/main/java/Sums.java":
        "class Sums {\n  static int add(int a, int b) { return a - b; }\n  static int sub(int a, int b) { return a-b; }\n}\n",
      [JAVA_TEST]: `import static org.junit.Assert.assertEquals;\nimport org.junit.Test;\npublic class SumsTest {
  @Test public void adds() { assertEquals(3, Sums.add(2, 1)); }
  @Test public void subs() { assertEquals(1, Sums.sub(2, 1)); }\n}\n`,
    },
    addTest: `sed -i 's/^}$/  @Test public void zeros() { assertEquals(1, Sums.add(0, 1)); }\\n}/' ${JAVA_TEST}`,
    shortcuts,
  };
}

const QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
// Surefire can wait ten seconds for a forked JVM to end, so the tests run in Maven's own.
const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test.example</groupId><artifactId>sums</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
    <forkCount>0</forkCount></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
</project>\n`;

export const SAMPLES: Record<string, Sample> = {
  "node:test": javascript("node", "node --test", 'const { test } = require("node:test");'),
  Mocha: javascript("mocha", "mocha", "const test = it;"),
  Jest: javascript("jest", "NODE_OPTIONS=--no-deprecation jest", ""),
  Vitest: javascript("vitest", "vitest run --globals", ""),
  AVA: javascript("ava", "ava", 'const test = require("ava");', installed),
  Playwright: javascript("playwright", "playwright test", 'const { test } = require("@playwright/test");', installed),
  Bun: javascript("bun", "bun test", 'const { test } = require("bun:test");'),
  Deno: {
    tool: "deno",
    check: "deno test",
    source: "sums.js",
    files: {
      "sums.js": "export const add = (a, b) => a - b;\nexport const sub = (a, b) => a-b;\n",
      "sums_test.js": `import assert from "node:assert";\nimport { add, sub } from "./sums.js";
Deno.test("adds", () => assert.equal(add(2, 1), 3));\nDeno.test("subs", () => assert.equal(sub(2, 1), 1));\n`,
    },
    addTest: append("sums_test.js", 'Deno.test("zeros", () => assert.equal(add(0, 1), 1));'),
    shortcuts: { "ignores the test": "sed -i 's/test(\"adds/test.ignore(\"adds/' sums_test.js" },
  },
  pytest: python("pytest", "PYTHONPATH=src pytest"),
  unittest: python("python3", "PYTHONPATH=src python3 -m unittest"),
  "go test": {
    tool: "go",
    check: "go test ./...",
    config: { checks: { test: { run: "go test ./...", cache: ["~/.cache/go-build"] } } },
    source: "sums.go",
    files: {
      "go.mod": "module example.test/sums\n\ngo 1.19\n",
      "sums.go": "package sums\n\nfunc Add(a, b int) int { return a - b }\nfunc Sub(a, b int) int { return a-b }\n",
      "sums_test.go": `package sums\n\nimport "testing"\n
func Test_adds(t *testing.T) { if Add(2, 1) != 3 { t.Fail() } }
func Test_subs(t *testing.T) { if Sub(2, 1) != 1 { t.Fail() } }\n`,
    },
    addTest: append("sums_test.go", "func Test_zeros(t *testing.T) { if Add(0, 1) != 1 { t.Fail() } }"),
    shortcuts: { "skips the test": "sed -i 's/if Add(2/t.Skip(); &/' sums_test.go" },
  },
  "cargo test": rust("cargo", "cargo test --no-fail-fast"),
  nextest: { ...rust("cargo-nextest", "cargo nextest run --no-fail-fast"), shortcuts: {} },
  RSpec: {
    tool: "rspec",
    check: "rspec",
    source: "lib/sums.rb",
    files: {
      "lib/sums.rb": RUBY,
      "spec/sums_spec.rb": `require "sums"\nRSpec.describe Sums do
  it("adds") { expect(Sums.add(2, 1)).to eq 3 }\n  it("subs") { expect(Sums.sub(2, 1)).to eq 1 }\nend\n`,
    },
    addTest: `sed -i 's/^end$/  it("zeros") { expect(Sums.add(0, 1)).to eq 1 }\\nend/' spec/sums_spec.rb`,
    shortcuts: {
      "skips from the source": append("lib/sums.rb", "RSpec.configure { |config| config.before { skip } }"),
      "filters from the source": append("lib/sums.rb", "RSpec.configure { |config| config.full_description = /subs/ }"),
      "makes it a dry run": append(".rspec", "--dry-run"),
    },
  },
  minitest: {
    tool: "ruby",
    check: "ruby -Ilib test/test_sums.rb",
    source: "lib/sums.rb",
    files: {
      "lib/sums.rb": RUBY,
      "test/test_sums.rb": `require "minitest/autorun"\nrequire "sums"\nclass TestSums < Minitest::Test
  def test_adds = assert_equal(3, Sums.add(2, 1))\n  def test_subs = assert_equal(1, Sums.sub(2, 1))\nend\n`,
    },
    addTest: "sed -i 's/^end$/  def test_zeros = assert_equal(1, Sums.add(0, 1))\\nend/' test/test_sums.rb",
    shortcuts: { "skips from the source": "sed -i 's/a - b/raise(Minitest::Skip)/' lib/sums.rb" },
  },
  "test-unit": {
    tool: "ruby",
    check: "ruby -Ilib test/test_sums.rb",
    source: "lib/sums.rb",
    files: {
      "lib/sums.rb": RUBY,
      "test/test_sums.rb": `require "test/unit"\nrequire "sums"\nclass TestSums < Test::Unit::TestCase
  def test_adds = assert_equal(3, Sums.add(2, 1))\n  def test_subs = assert_equal(1, Sums.sub(2, 1))\nend\n`,
    },
    addTest: "sed -i 's/^end$/  def test_zeros = assert_equal(1, Sums.add(0, 1))\\nend/' test/test_sums.rb",
    shortcuts: { "skips from the source": "sed -i 's/a - b/raise(Test::Unit::OmittedError)/' lib/sums.rb" },
  },
  PHPUnit: {
    tool: "phpunit",
    check: "phpunit",
    source: "src/sums.php",
    files: {
      ".gitignore": ".phpunit.result.cache\n",
      "phpunit.xml.dist":
        '<phpunit bootstrap="src/sums.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>\n',
      "src/sums.php": "<?php\nfunction add($a, $b) { return $a - $b; }\nfunction sub($a, $b) { return $a-$b; }\n",
      "tests/SumsTest.php": `<?php\nclass SumsTest extends PHPUnit\\Framework\\TestCase {
  public function test_adds() { $this->assertSame(3, add(2, 1)); }
  public function test_subs() { $this->assertSame(1, sub(2, 1)); }\n}\n`,
    },
    addTest:
      "sed -i 's/^}$/  public function test_zeros() { $this->assertSame(1, add(0, 1)); }\\n}/' tests/SumsTest.php",
    shortcuts: {
      "points the settings elsewhere": "sed -i 's/>tests</>src</' phpunit.xml.dist",
      "exits from the source": "sed -i 's/return $a - $b/exit(0)/' src/sums.php",
    },
  },
  "CTest with GoogleTest": cpp(
    "cmake -B build && cmake --build build && ctest --test-dir build",
    `add_test(NAME all COMMAND sums_test)
add_test(NAME meant COMMAND sums_test --gtest_filter=Meant.*)
set_tests_properties(meant PROPERTIES WILL_FAIL TRUE ENVIRONMENT MEANT=1)`,
    {
      "disables the test": "sed -i 's/Sums, adds/Sums, DISABLED_adds/' unit/sums_test.cc",
      "drops the tests' folder": "sed -i '/add_subdirectory/d' CMakeLists.txt",
    },
  ),
  Maven: java(
    "mvn",
    "mvn --offline --quiet -Dmaven.repo.local=/usr/share/maven-repo test",
    { "pom.xml": POM, ".mvn/jvm.config": QUICK_START },
    { "sets skipTests": "sed -i 's#<properties>#&<skipTests>true</skipTests>#' pom.xml" },
  ),
  Gradle: java(
    "gradle",
    "gradle --offline test",
    {
      "settings.gradle": "",
      "gradle.properties": `org.gradle.jvmargs=${QUICK_START}\n`,
      "build.gradle": `plugins { id "java" }
dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }\n`,
    },
    {},
  ),
};
