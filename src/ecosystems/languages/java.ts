/** Java, Kotlin and the other languages that Maven and Gradle build. */

import type { Ecosystem } from "../ecosystem.ts";
import { settingsIn } from "../read.ts";
import type { TestSyntax } from "../syntax/test-syntax.ts";
import { either, QUOTED, SLASHES } from "../syntax/test-syntax.ts";
import { patternTokens } from "../syntax/tokens.ts";

const testSyntax: TestSyntax = {
  files: /\.(java|kt)$/,
  tokens: patternTokens(SLASHES, either(/"""[\s\S]*?"""/, QUOTED)),
  blocks: "brackets",
  test: /^@(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\b(?:void|fun)\s+(?<name>\w+|`[^`]+`)/,
  skipped: /^@(?:Disabled|Ignore)\b/,
  prefix: /^@/,
  import: /^import\s/,
  bindings(statement) {
    const [, path, name] = /^import ([\w .]+) \. (\w+)(?: ;)?$/.exec(statement) ?? [];
    return name === undefined ? undefined : [[name, `${path}`]];
  },
};

export const java: Ecosystem = {
  files: {
    manifests: ["pom.xml", "build.gradle", "build.gradle.kts"],
    tests: [/(^|\/)src\/(\w+Test|testFixtures|it)\//, /(Tests?|IT|Spec)\.(java|kt|scala|groovy)$/],
    settings: [/(^|\/)(junit-platform\.properties|testng\.xml|checkstyle\.xml)$/],
    runnerSources: [/(^|\/)(\.mvn\/.*|mvnw|gradlew|gradle\/wrapper\/.*)$/],
  },
  testSyntaxes: [testSyntax],
  packages: {
    inputs: ["pom.xml"],
    folders: [".m2"],
    settingsFiles: ({ home }) => settingsIn(home, "~", ".m2/settings.xml"),
  },
  toolchain: { marks: ["lib/jvm.cfg"], roots: (env) => ({ JAVA_HOME: env.JAVA_HOME }) },
};
