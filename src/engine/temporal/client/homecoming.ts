import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addConstraints, constraintsFile } from "../../../effects/constraints.ts";
import { saveUnderRef } from "../../../effects/delivery/branch.ts";
import type { Filing } from "../../../effects/delivery/track-record.ts";
import { type Ledger, post } from "../../../effects/ledger.ts";
import { fileLap } from "../../../effects/record.ts";
import { writeWhole } from "../../../workspace/files.ts";
import type { StoredRun } from "../../stored-run.ts";
import type { Told } from "../protocol.ts";

/** Does to the user's project what the effects would have done, had they run on this machine. */
export class Homecoming {
  readonly #site: Filing["site"];
  /** Holds what the ledger said when pawl last moved the branch, and the commit that it moved it to. */
  readonly #mark: string;

  constructor(run: StoredRun, env: NodeJS.ProcessEnv) {
    const { started, places } = run;
    this.#site = { started, places, store: run.store(env), delivery: run.delivery(env) };
    this.#mark = join(places.run, "branch");
  }

  /** Returns the entries with commits and paths as this machine has them. */
  async adopt(entries: Told[], before: Ledger): Promise<Told[]> {
    const adopted: Told[] = [];
    let ledger = before;
    for (const entry of entries) {
      // A run can be followed although its project has gone.
      const own = existsSync(this.#site.started.origin.root) ? await this.#adopt(entry, ledger) : entry;
      adopted.push(own);
      ledger = post(ledger, own);
    }
    return adopted;
  }

  /** Brings the branch up to the ledger, or says what keeps it behind. */
  async moveBranch({ delivered }: Ledger): Promise<string | undefined> {
    const { started, store, delivery } = this.#site;
    const mark = existsSync(this.#mark) ? readFileSync(this.#mark, "utf8").split(" ") : [];
    const [known = started.delivered, tip = known] = mark;
    if (!started.branch || known === delivered || !existsSync(started.origin.root)) return undefined;
    // It is still the snapshot's own commit if the project was away when the journal told of it.
    const commit =
      store.has(delivered) && delivered !== started.delivered ? await delivery.commitFor(delivered) : delivered;
    const unmoved = await delivery.moveBranch(started.branch, commit, tip);
    if (!unmoved) writeWhole(this.#mark, `${delivered} ${commit}`);
    return unmoved && `${unmoved.problem}; the branch is behind until then. ${unmoved.fix}`;
  }

  async #adopt(entry: Told, ledger: Ledger): Promise<Told> {
    const site = this.#site;
    const { started, places, store, delivery } = site;
    switch (entry.type) {
      case "delivered":
        return { ...entry, commit: store.has(entry.commit) ? await delivery.commitFor(entry.commit) : entry.commit };
      case "lap":
        return { ...entry, commit: await fileLap({ site, key: `${entry.seq}` }, entry, ledger) };
      case "saved":
        await saveUnderRef(site, entry);
        return entry;
      case "request":
        if (entry.commit && store.has(entry.commit)) await delivery.send(entry.commit);
        return entry;
      case "learned": {
        const file = constraintsFile({ project: started.rebuilds ? places.run : places.project });
        await addConstraints(file, [entry.text]);
        return { ...entry, file };
      }
      default:
        return entry;
    }
  }
}
