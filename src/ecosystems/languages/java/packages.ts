/** Maven, Gradle and the JVM. */

import type { ToolchainHints } from "../../../sandbox/toolchains.ts";
import { portOf } from "../../../sandbox/users-proxy.ts";
import type { Packages } from "../../ecosystem.ts";
import { settingsIn } from "../../read.ts";
import { gradleSetup, mavenSetup } from "./suggest.ts";

export const packages: Packages = {
  inputs: ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  folders: [".m2"],
  settingsFiles: ({ home }) => settingsIn(home, "~", ".m2/settings.xml"),
  missing(output, read) {
    if (/^\[(ERROR|FATAL)\].*(Could not transfer artifact|Cannot access .* in offline mode)/m.test(output))
      return { name: "what Maven downloads", setup: mavenSetup(read) };
    if (
      /No cached version .*for offline mode|> Could not (GET|HEAD) '|UnknownHostException[\s\S]*org\.gradle\.wrapper/.test(
        output,
      )
    )
      return { name: "what Gradle downloads", setup: gradleSetup(read) };
    return undefined;
  },
};

export const toolchain: ToolchainHints = {
  marks: ["lib/jvm.cfg"],
  roots: (env) => ({ JAVA_HOME: env.JAVA_HOME }),
  proxyEnv(proxy, { JAVA_TOOL_OPTIONS: given = "", no_proxy, NO_PROXY }) {
    const direct = (no_proxy ?? NO_PROXY ?? "")
      .split(/[\s,]+/)
      .filter(Boolean)
      .map((host) => host.replace(/^\./, "*."));
    const properties = [
      ...["http", "https"].flatMap((scheme) => [
        `${scheme}.proxyHost=${proxy.hostname}`,
        `${scheme}.proxyPort=${portOf(proxy)}`,
      ]),
      `http.nonProxyHosts=${[...new Set(["localhost", "127.*", ...direct])].join("|")}`,
      // Maven 3.9 ignores the others without this.
      "aether.connector.http.useSystemProperties=true",
    ];
    return { JAVA_TOOL_OPTIONS: [...properties.map((property) => `-D${property}`), given].join(" ").trim() };
  },
};
