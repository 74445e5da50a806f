/** The groups of the runners, of what they load, and of the plugins that start them. */
const GROUPS =
  `junit org.junit org.testng org.opentest4j org.hamcrest org.assertj org.mockito org.spockframework io.kotest
  org.apache.maven.surefire org.apache.maven.plugins`.split(/\s+/);

/** It takes a group, or coordinates that begin with one. */
export function isRunnerGroup(coordinates: string): boolean {
  return GROUPS.some((group) => coordinates.replace(/:|$/, ".").startsWith(`${group}.`));
}

/** Whether some group that begins with this text is a runner's. */
export function mayBeginRunnerGroup(prefix: string): boolean {
  return isRunnerGroup(prefix) || GROUPS.some((group) => group.startsWith(prefix));
}

/** Whether a jar, a folder or a project is named after a runner. */
export function isRunnerFile(path: string): boolean {
  return /(^|[/:])(junit|testng|opentest4j|hamcrest|assertj|mockito|spock|kotest|surefire)[^/:]*\/?$/i.test(path);
}
