import { hostname } from "node:os";
import type { Origin } from "../../../git/origin.ts";
import { real, within } from "../../../sandbox/paths.ts";
import type { Problem } from "../../../sandbox/sandbox.ts";
import type { Settings } from "../../../sdk/settings.ts";
import { quoted } from "../../../sdk/words.ts";
import { sandboxSettings, userPath } from "../../../workspace/confinement.ts";

/** What a worker's owner lets a run have of their machine. The paths have their links resolved. */
export interface Allowances {
  read: string[];
  write: string[];
  /** Whether a run may have `sandbox: none`, and probes, which run outside the sandbox. */
  unconfined: boolean;
}

/** What these settings ask for that the worker does not allow. */
export function forbidden(
  allowed: Allowances,
  settings: Settings,
  origin: Origin,
  env: NodeJS.ProcessEnv,
): Problem | undefined {
  const { kind, read = [], write = [] } = sandboxSettings(settings);
  if (kind === "none" && !allowed.unconfined) return notAllowed("`sandbox: none`", "--allow-unconfined");
  const asked = [
    { flag: "read", paths: read, roots: [...allowed.read, ...allowed.write] },
    { flag: "write", paths: write, roots: allowed.write },
  ];
  for (const { flag, paths, roots } of asked) {
    for (const path of paths.map((given) => userPath(origin, given, env))) {
      // A link inside an allowed folder may lead out of it.
      const target = real(path) ?? path;
      if (!roots.some((root) => within(target, root)))
        return notAllowed(`sandbox.${flag} of ${path}`, `--allow-${flag} ${quoted(target)}`);
    }
  }
  return undefined;
}

export function notAllowed(what: string, flag: string): Problem {
  return {
    problem: `the worker on ${hostname()} does not allow ${what}`,
    fix: `Start the workers with: pawl worker ${flag}`,
  };
}
