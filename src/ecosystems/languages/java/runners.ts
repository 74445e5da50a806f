/** Maven and Gradle. Both write JUnit reports into the tree, which name every test. */

import { basename } from "node:path";
import type { BuildReports, Runners } from "../../ecosystem.ts";
import type { Format } from "../../reports/format.ts";
import { outOf, summaryFormat, sumOf } from "../../reports/formats/summary.ts";

const ofClass = (suite: string): string => suite.replace(/.*\./, "");

export const maven: Format = {
  ...summaryFormat(
    "Maven",
    /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/,
    (line) =>
      outOf(sumOf(line, /run: (\d+)/), sumOf(line, /(?:Failures|Errors): (\d+)/), sumOf(line, /Skipped: (\d+)/)),
  ),
  groupOf: ofClass,
};

/** Gradle prints its totals only when a test has failed. */
export const gradle: Format = {
  ...summaryFormat("Gradle", /^\d+ tests? completed, \d+ failed/, (line) =>
    outOf(sumOf(line, /^(\d+)/), sumOf(line, /(\d+) failed/), sumOf(line, /(\d+) skipped/)),
  ),
  groupOf: ofClass,
};

function asks(program: RegExp, goals: RegExp, skips: RegExp): BuildReports["runsTests"] {
  return (command) =>
    command.some((word) => program.test(basename(word))) &&
    command.some((word) => goals.test(word)) &&
    !command.some((word) => skips.test(word));
}

export const runners: Runners = {
  commands: /mvnw?|gradlew?/,
  // Maven would refuse what `setup` fetched through a mirror, since checks do not have the settings that name the mirror.
  offlineEnv: { MAVEN_OPTS: "-Daether.enhancedLocalRepository.trackingFilename=_untracked" },
  buildReports: [
    {
      runner: maven.name,
      manifests: ["pom.xml"],
      glob: "**/target/{surefire,failsafe}-reports/TEST-*.xml",
      runsTests: asks(/^mvnw?$/, /^(test|verify)$/, /^-D(skipTests|maven\.test\.skip)(=true)?$/),
    },
    {
      runner: gradle.name,
      manifests: ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
      glob: "**/build/test-results/**/TEST-*.xml",
      runsTests: asks(/^gradlew?$/, /(^|:)test$/, /^(-x|--exclude-task)$/),
    },
  ],
  // Maven leaves out the modules after one whose tests fail, and Gradle the tasks after such a task.
  stoppedEarly:
    /There are test failures[\s\S]*mvn <\w+> -rf|Execution failed for task ':[^':]+:[^']*'\.\s+> There were failing tests/,
};
