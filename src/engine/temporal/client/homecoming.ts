import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addConstraints, constraintsFile } from "../../../effects/constraints.ts";
import type { Filing } from "../../../effects/delivery/track-record.ts";
import { alreadySent, saveUnderRef } from "../../../effects/keep.ts";
import { type Ledger, post } from "../../../effects/ledger.ts";
import { fileLap } from "../../../effects/record.ts";
import { Delivery } from "../../../workspace/delivery.ts";
import { writeWhole } from "../../../workspace/files.ts";
import { Repository } from "../../../workspace/repository.ts";
import type { StoredRun } from "../../stored-run.ts";
import type { Told } from "../protocol.ts";

/** Does to the user's project what the effects would have done, had they run on this machine. */
export class Homecoming {
  readonly #site: Filing["site"];
  /** Holds what the ledger said when pawl last moved the branch, and the commit that it moved it to. */
  readonly #mark: string;

  constructor(run: StoredRun, env: NodeJS.ProcessEnv) {
    const [{ started, places }, store] = [run, run.store(env)];
    const { root, commonDir, converts } = started.origin;
    this.#site = {
      started,
      places,
      store,
      delivery: new Delivery(store, new Repository(root, commonDir, env), converts),
    };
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
    // It has not been sent if the project was away when the journal told of it.
    const unsent = store.has(delivered) && delivered !== started.delivered;
    const commit = unsent
      ? (delivery.sent(delivered) ?? (await delivery.send(delivered, [started.start.commit])))
      : delivered;
    const unmoved = await delivery.moveBranch(started.branch, commit, tip);
    if (!unmoved) writeWhole(this.#mark, `${delivered} ${commit}`);
    return unmoved && `${unmoved.problem}; the branch is behind until then. ${unmoved.fix}`;
  }

  async #adopt(entry: Told, ledger: Ledger): Promise<Told> {
    const site = this.#site;
    const { started, places, store, delivery } = site;
    const known = alreadySent(site, ledger);
    const send = async (commit: string): Promise<string> => (store.has(commit) ? delivery.send(commit, known) : commit);
    switch (entry.type) {
      case "delivered":
        return { ...entry, commit: await send(entry.commit) };
      case "lap":
        return { ...entry, commit: await fileLap({ site, key: `${entry.seq}` }, entry, ledger) };
      case "saved":
        await saveUnderRef(site, entry);
        return entry;
      case "request":
        if (entry.commit) await send(entry.commit);
        return entry;
      case "learned": {
        const file = constraintsFile({ project: started.rebuilds ? places.run : places.project });
        addConstraints(file, [entry.text]);
        return { ...entry, file };
      }
      default:
        return entry;
    }
  }
}
