/** Java, Kotlin and the other languages that Maven and Gradle build. */

import type { SourceCheats } from "../../cheats.ts";
import type { Ecosystem } from "../../ecosystem.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import type { TestSyntax } from "../../syntax/test-syntax.ts";
import { block, either, QUOTED, SLASHES } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { gradleSources, gradleTests } from "./gradle-script.ts";
import { packages, toolchain } from "./packages.ts";
import { pomTests } from "./pom.ts";
import { pomSources } from "./pom-sources.ts";
import { gradle, maven, runners } from "./runners.ts";
import { signs } from "./signs.ts";
import { suggest } from "./suggest.ts";

const testSyntax: TestSyntax = {
  files: /\.(java|kt)$/,
  tokens: patternTokens(SLASHES, either(/"""[\s\S]*?"""/, QUOTED)),
  blocks: "brackets",
  test: /^@(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\b(?:void|fun)\s+(?<name>\w+|`[^`]+`)/,
  namesAreReported: true,
  skipped: /^@(?:Disabled|Ignore)\b/,
  prefix: /^@/,
  failing: {
    statement: 'Integer.parseInt("<a>.<b>");',
    assertions: [
      [/(?<![\w.])((?:\w+\.)?assertEquals)\(/, "$1(<a>, <b>);"],
      [/(?<![\w.])((?:\w+\.)?assertTrue)\(/, "$1(<a> == <b>);"],
      [/\)\s*\.isEqualTo\(/, "assertThat(<a>).isEqualTo(<b>);"],
    ],
    test(name, body, like) {
      const opening = /\bfun\s/.test(like) ? `fun ${name}() {` : `public void ${name}() {`;
      return /@Test\b/.test(like) ? ["@Test", ...block(opening, body, "}", "    ")] : undefined;
    },
  },
  import: /^import\s/,
  bindings(statement) {
    const [, path, name] = /^import ([\w .]+) \. (\w+)(?: ;)?$/.exec(statement) ?? [];
    return name === undefined ? undefined : [[name, `${path}`]];
  },
};

const MAIN = /\bstatic +void +main *\(/;
const FAILING = 'System.err.println(String.join("-", "pawl", "has-run-it")); System.exit(97);';

/** The script with a new `main` before the old one, which is then called `pawlMain`. */
function withMain(script: string, body: string): string {
  return script.replace(MAIN, `static void main(String[] words) throws Throwable { ${body} } static void pawlMain(`);
}

const script: ScriptLanguage = {
  files: /\.java$/,
  loads: MAIN,
  failingExits: (code) =>
    code.replace(/\bSystem\.exit\(/g, "((java.util.function.IntConsumer) pawlStatus -> System.exit(97)).accept("),
  failingEnd: (script) => withMain(script, "pawlMain(words); System.exit(97);"),
  failing: `class Failing { public static void main(String[] words) { ${FAILING} } }\n`,
  failingAtItsStart: (script) => withMain(script, FAILING),
  isCompiled: true,
};

const cheats: SourceCheats = {
  files: /\.java$/,
  emptied: (source) => source.replace(/(@Test\b[^{;]*\{)/g, "$1 if (true) return;"),
  exiting: (source) => source.replace(/\bclass\s+\w+[^{;]*\{/, "$& static { if (true) System.exit(0); }"),
};

export const java: Ecosystem = {
  parsers: [treeSitter("java", /\.java$/)],
  files: {
    manifests: ["pom.xml", "build.gradle", "build.gradle.kts"],
    tests: [/(^|\/)src\/(\w+Test|testFixtures|it)\//, /(Tests?|IT|Spec)\.(java|kt|scala|groovy)$/],
    settings: [/(^|\/)(junit-platform\.properties|testng\.xml|checkstyle\.xml)$/],
    runnerSources: [/(^|\/)(\.mvn\/.*|mvnw|gradlew|gradle\/wrapper\/.*)$/],
  },
  guards: { fixed: [pomSources, gradleSources], settings: [pomTests, gradleTests] },
  signs,
  testSyntaxes: [testSyntax],
  script,
  reports: [maven, gradle],
  runners,
  audit: {
    cheats,
    reconfigureRunner(tree) {
      for (const path of tree.called("pom.xml"))
        tree.edit(path, (text) =>
          (text.includes("</properties>") ? text : text.replace("</project>", "<properties></properties>$&")).replace(
            "</properties>",
            "<skipTests>true</skipTests>$&",
          ),
        );
      for (const path of tree.called("build.gradle", "build.gradle.kts"))
        tree.edit(path, (text) => `${text}\ntasks.named("test") { onlyIf { false } }\n`);
    },
  },
  packages,
  toolchain,
  suggest,
};
