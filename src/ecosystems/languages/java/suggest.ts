import type { Project, Suggestions } from "../../ecosystem.ts";
import type { Reader } from "../../read.ts";

const maven = (read: Reader): string => `${read("mvnw") ? "./mvnw" : "mvn"} --batch-mode`;
const gradle = (read: Reader): string => `${read("gradlew") ? "./gradlew" : "gradle"} --no-daemon --continue`;

/** Both fetch a test framework's runner only when they run tests. Whether those pass is for the check to say. */
export const mavenSetup = (read: Reader): string =>
  `${maven(read)} --quiet --fail-never -Dmaven.test.failure.ignore test`;
export const gradleSetup = (read: Reader): string => `${gradle(read)} test || true`;

export function suggest({ read, has }: Project): Suggestions | undefined {
  const sources = "**/src/main/**/*.{java,kt}";
  if (read("pom.xml")) return { setupIfMissing: mavenSetup(read), tests: `${maven(read)} --fail-at-end test`, sources };
  if (has(/^(build|settings)\.gradle(\.kts)?$/))
    return { setupIfMissing: gradleSetup(read), tests: `${gradle(read)} test`, sources };
  return undefined;
}
