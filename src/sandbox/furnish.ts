import { rm } from "node:fs/promises";
import { placeInserts } from "./inserts.ts";
import type { Policy } from "./sandbox.ts";
import { temporaryFolder } from "./temporary.ts";

/** What a process needs where nothing can be mounted: links for its inserts, and a temporary folder of its own. */
export function furnish(policy: Policy): { variables: { HOME: string; TMPDIR: string }; release: () => Promise<void> } {
  const removeLinks = placeInserts(policy, "links");
  const temporary = temporaryFolder();
  return {
    variables: { HOME: policy.home, TMPDIR: temporary },
    async release() {
      removeLinks();
      await rm(temporary, { recursive: true, force: true }).catch(() => {});
    },
  };
}
