import { realpathSync } from "node:fs";
import { join } from "node:path";
import { neverRan, startChild } from "./child.ts";
import { baseEnvironment, pick, withProxySettings } from "./environment.ts";
import { launcher } from "./launcher.ts";
import type { Sandbox } from "./sandbox.ts";
import type { ToolchainHints } from "./toolchains.ts";
import { findToolchains } from "./toolchains.ts";
import { prepareWithoutMounts } from "./without-mounts.ts";

/** No confinement: only a private home, the allow-list of variables, and a process group that ends with the step. */
export function openNone(env: NodeJS.ProcessEnv, hints: ToolchainHints[], readyTimeout?: number): Sandbox {
  const toolchains = findToolchains(env, hints);
  const inherited = pick(env, (name) => /^(USER|LOGNAME|(https?|no)_proxy)$/i.test(name));
  return {
    kind: "none",
    discardsWrites: false,
    inside: (_name, path) => path,
    async start(argv, policy) {
      try {
        const cwd = realpathSync(join(policy.tree, policy.cwd));
        const { variables, release } = prepareWithoutMounts(policy);
        return await startChild({
          argv: launcher(argv, policy.services),
          cwd,
          env: withProxySettings(
            { ...baseEnvironment(env, toolchains, policy), ...inherited, ...variables, ...policy.env },
            toolchains,
          ),
          services: Object.keys(policy.services),
          readyTimeout,
          release,
        });
      } catch (error) {
        return neverRan(error);
      }
    },
  };
}
