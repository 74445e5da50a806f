import { Turns } from "../../../effects/locks.ts";
import type { Site } from "../../../effects/site.ts";
import { blocked } from "../../../effects/step.ts";
import type { Problem } from "../../../sandbox/sandbox.ts";
import { pinnedBundle } from "../../bundle.ts";
import { replayable } from "../../conduct/replay.ts";
import { Realm } from "../../realm.ts";
import { agentsOn } from "../../terms.ts";
import type { Activities } from "../protocol.ts";
import { pushSegment } from "../store/segments.ts";
import { type Allowances, notAllowed } from "./allowances.ts";
import type { Outpost } from "./outpost.ts";
import type { Outposts } from "./outposts.ts";
import { parked, perform } from "./perform.ts";

/** What a worker does for the workflow. `cancellation` gives the signal of the activity that calls it. */
export function activitiesOf(
  outposts: Outposts,
  allowed: Allowances,
  cancellation: () => AbortSignal,
  onStep: (text: string) => void,
): Activities {
  const turns = new Turns();
  const siteOf = (outpost: Outpost): Promise<Site | Problem> => turns.take(outpost.dir, () => outpost.site());
  return {
    open: ({ drive, terms }) =>
      outposts.use(drive, async (outpost) => {
        const { replica, started, dir } = outpost;
        await replica.sync();
        const { ledger, journal } = replica;
        const opening = { started, ledger, code: pinnedBundle(dir, started).code, replay: [...replayable(journal)] };
        if (!terms) return opening;
        const site = await siteOf(outpost);
        if ("problem" in site) return { ...opening, terms: site };
        return { ...opening, terms: { ...terms, agents: agentsOn(site, ledger), sandbox: site.sandbox.kind } };
      }),

    perform: (order) =>
      outposts.use(order.drive, async (outpost) => {
        const [{ key, name }, signal] = [order.call, cancellation()];
        const site =
          name === "probe" && !allowed.unconfined
            ? notAllowed("a probe, which runs outside the sandbox", "--allow-unconfined")
            : await siteOf(outpost);
        if ("problem" in site) return { outcome: parked(blocked(site)) };
        if (name === "session" || name === "exec") {
          outpost.worked.add(key);
          onStep(`${outpost.started.run}  ${key}`);
        }
        // An earlier try of the step may still be ending here, in the tree that this one is to have.
        return turns.take(`${order.drive.id} ${key}`, () => perform(order, { replica: outpost.replica, site }, signal));
      }),

    explain: (drive, error) =>
      outposts.use(drive, async ({ dir, started }) => new Realm(pinnedBundle(dir, started)).explain(error)),

    archive: (drive) =>
      outposts.use(drive, async ({ replica, dir }) => {
        const { base, length, read } = await replica.sync();
        await pushSegment(replica.depot, dir, { entries: [...replica.journal.read(base, length)], read });
      }),
  };
}
