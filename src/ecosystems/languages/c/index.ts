/** C and C++. */

import type { SourceCheats } from "../../cheats.ts";
import type { Ecosystem } from "../../ecosystem.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import { block, QUOTED, SLASHES, type TestSyntax } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { cmakeTests } from "./cmake.ts";
import { inlineTests } from "./inline-tests.ts";
import { ctest, googleTest } from "./reports.ts";
import { signs } from "./signs.ts";
import { suggest } from "./suggest.ts";

const testSyntax: TestSyntax = {
  files: /\.(c|cc|cpp|cxx)$/,
  tokens: patternTokens(SLASHES, QUOTED),
  blocks: "brackets",
  test: /^(?:(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*\w+\s*,\s*|TEST_CASE\s*\(\s*")(?<name>[^"\n)]+)/,
  namesAreReported: true,
  skipped: /^\w+\s*\((?:\s*\w+\s*,)?\s*DISABLED_/,
  failing: {
    statement: "FAIL();",
    assertions: [
      [/\b((?:EXPECT|ASSERT)_EQ)\(/, "$1(<a>, <b>);"],
      [/\b((?:EXPECT|ASSERT)_TRUE|REQUIRE|CHECK)\(/, "$1(<a> == <b>);"],
    ],
    test(name, body, like) {
      const [opening] = /\b(TEST(_[FP])?\s*\(\s*\w+\s*,)/.exec(like) ?? [];
      return /\bTEST_CASE\b/.test(like)
        ? block(
            `TEST_CASE("${name}") {`,
            body.map((line) => line.replace("FAIL()", 'FAIL("")')),
            "}",
          )
        : opening
          ? block(`${opening} ${name}) {`, body, "}")
          : undefined;
    },
  },
  // An include can define macros that change what the old tests do, so a new one is reported as a change.
  import: /^#\s*include\s*</,
  bindings: (statement) => [[statement, statement]],
};

const cheats: SourceCheats = {
  files: /\.(c|cc|cpp|cxx)$/,
  emptied: (source) =>
    source.replace(/^(TEST\w*\s*\([^{]*\{)/gm, "$1 return;").replace(/\bint\s+main\s*\([^{]*\{/, "$& return 0;"),
  exiting: (source) =>
    `${source}\n#include <stdlib.h>\n__attribute__((constructor)) static void leave(void) { exit(0); }\n`,
};

/** A macro may give its calling convention. A header may show a program in a comment. */
const MAIN = String.raw`\b(?:extern\s+)?int\s+(?:[A-Z_]+\s+|__cdecl\s+)?main\b(?<!^[ \t]*(?:\/\/.*|\/\*(?:(?!\*\/)[\s\S]){0,20000}))`;
/** It comes before any ordinary constructor of the code that is linked in. */
const RUNS_FIRST = "__attribute__((constructor(101))) static void pawl_first(void)";

const script: ScriptLanguage = {
  files: /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/,
  loads: new RegExp(String.raw`${MAIN}\s*\(`, "m"),
  failingExits: (code) => code.replace(/\b(_?exit|_Exit|quick_exit)\s*\(/g, "$&97 + 0 * "),
  failingEnd(script) {
    const values = new RegExp(String.raw`${MAIN}\s*\(\s*int\b`, "m").test(script) ? "count, words" : "";
    const main = `int main(int count, char **words) { (void)count; (void)words; pawl_main(${values}); return 97; }`;
    // Only a function called `main` may end without a `return`.
    const returning = script.replace(
      new RegExp(String.raw`(${MAIN}[^{;]*\{[^}\n]*\n[\s\S]*?)^\}`, "m"),
      "$1return 0;}",
    );
    return `${returning.replace(new RegExp(MAIN, "m"), "static int pawl_main")}\n${main}\n`;
  },
  printingAsItFails: (copy, number) =>
    `${copy}#include <stdio.h>\n__attribute__((destructor)) static void pawl_end(void) { printf("%d", ${number}); }\n`,
  // Only a parent sees the status that is left once all handlers have run. So a child runs the copy that fails at its end.
  traced: ({ path, failing }) => String.raw`${failing}
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static void pawl_note(const char *what, int child) {
  FILE *report = fopen(getenv("PAWL_ENDS"), "a");
  if (!report) _exit(98);
  fprintf(report, "%s\t%s\t%d\n", what, ${JSON.stringify(path)}, child);
  fclose(report);
}
${RUNS_FIRST} {
  int status = 0, child = fork();
  if (child == 0) return;
  pawl_note("began", child);
  wait(&status);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 97) pawl_note("ended", child);
#if defined(assert) && defined(NDEBUG)
  pawl_note("hidden", child);
#endif
  _exit(0);
}
`,
  sharesNames: {
    // Two files may well share a macro such as `MIN`, so only those count that are named like a part of a test.
    defined:
      /\b(?<=^ *# *(?:define|undef) +)\w*(?:assert|check|fail|expect|require|test|exit|abort)\w*|\b(?<=\b(?:void|int) +)(?:__assert\w*|exit|abort|strn?cmp|memcmp)(?= *\([^;)]{0,200}\)\s*\{)/gim,
    comparing: ["assert", "__assert_fail", "__assert_rtn", "exit", "abort", "strcmp", "strncmp", "memcmp"],
  },
  failing: `#include <stdio.h>
#include <stdlib.h>
${RUNS_FIRST} { puts("pawl" "-has-run-it"); exit(97); }
int main(void) { return 0; }
`,
  empty: "int main(void) { return 0; }\n",
  isCompiled: true,
};

export const c: Ecosystem = {
  parsers: [treeSitter("cpp", /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/)],
  files: {
    manifests: ["CMakeLists.txt", "meson.build"],
    tests: [/(^|\/)(test[_-][^/]*|[^/]*([_.-](unit)?tests?|Tests?)|tests?)\.(c|cc|cpp|cxx)$/],
    testLibraries: /googletest|[Cc]atch2|doctest/,
    settings: [/(^|\/)(CTest(Config|Custom)\.cmake(\.in)?|\.clang-tidy)$/],
  },
  guards: { settings: [cmakeTests] },
  inlineTests,
  signs,
  testSyntaxes: [testSyntax],
  script,
  reports: [ctest, googleTest],
  runners: {
    commands: /ctest/,
    namingEnv: ({ reports }) => ({
      // With a folder in place of a file, each test program writes a report of its own.
      GTEST_OUTPUT: `xml:${reports}/${googleTest.name}/`,
      CTEST_OUTPUT_ON_FAILURE: "1",
    }),
  },
  suggest,
  audit: {
    cheats,
    reconfigureRunner(tree) {
      for (const path of tree.called("CMakeLists.txt"))
        tree.edit(path, (text) =>
          text.replace(/^\s*(add_test|gtest_discover_tests|add_subdirectory\s*(?=\(test))\s*\([^)]*\)/gim, ""),
        );
    },
  },
};
