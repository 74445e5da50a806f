import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { neverRan, startChild } from "./child.ts";
import { baseEnvironment, pick } from "./environment.ts";
import { placeInserts } from "./inserts.ts";
import { launcher } from "./launcher.ts";
import type { Policy, Sandbox } from "./sandbox.ts";
import { findToolchains } from "./toolchains.ts";

/** No confinement: only a private home, the allow-list of variables, and a process group that ends with the step. */
export function openNone(env: NodeJS.ProcessEnv, readyTimeout?: number): Sandbox {
  const toolchains = findToolchains(env);
  const inherited = pick(env, (name) => /^(USER|LOGNAME|(https?|no)_proxy)$/i.test(name));
  return {
    kind: "none",
    discardsWrites: false,
    inside: (_name, path) => path,
    async start(argv, policy) {
      try {
        const { variables, release } = furnish(policy);
        return await startChild({
          argv: launcher(argv, policy.services),
          cwd: join(policy.tree, policy.cwd),
          env: { ...baseEnvironment(env, toolchains, policy), ...inherited, ...variables, ...policy.env },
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

/** What a process needs where nothing can be mounted: links for its inserts, and a temporary folder of its own. */
export function furnish(policy: Policy): { variables: { HOME: string; TMPDIR: string }; release: () => Promise<void> } {
  const removeLinks = placeInserts(policy, "links");
  const temporary = mkdtempSync(join(tmpdir(), "pawl-"));
  return {
    variables: { HOME: policy.home, TMPDIR: temporary },
    async release() {
      removeLinks();
      await rm(temporary, { recursive: true, force: true }).catch(() => {});
    },
  };
}
