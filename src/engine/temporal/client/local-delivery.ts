import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { saveUnderRef } from "../../../delivery/branch.ts";
import type { LapContext } from "../../../delivery/track-record.ts";
import { addToTrackRecord } from "../../../effects/record.ts";
import { writeWhole } from "../../../git/files.ts";
import type { Ledger } from "../../../journal/events.ts";
import { ledgerAfterEvent } from "../../../journal/ledger.ts";
import { addConstraints, constraintsFile } from "../../../notes/constraints.ts";
import type { RunFolder } from "../../run-folder.ts";
import type { Told } from "../protocol.ts";

/** Does to the user's project what the effects would have done, had they run on this machine. */
export class LocalDelivery {
  readonly #runContext: LapContext["runContext"];
  /** Holds what the ledger said when pawl last moved the branch, and the commit that it moved it to. */
  readonly #mark: string;

  constructor(run: RunFolder, env: NodeJS.ProcessEnv) {
    const { started, places } = run;
    this.#runContext = { started, places, store: run.store(env), delivery: run.delivery(env) };
    this.#mark = join(places.run, "branch");
  }

  /** Returns the entries with commits and paths as this machine has them. */
  async adopt(entries: Told[], before: Ledger): Promise<Told[]> {
    const adopted: Told[] = [];
    let ledger = before;
    for (const entry of entries) {
      // A run can be followed although its project has gone.
      const own = existsSync(this.#runContext.started.origin.root) ? await this.#adopt(entry, ledger) : entry;
      adopted.push(own);
      ledger = ledgerAfterEvent(ledger, own);
    }
    return adopted;
  }

  /** Brings the branch up to the ledger, or says what keeps it behind. */
  async moveBranch({ delivered }: Ledger): Promise<string | undefined> {
    const { started, store, delivery } = this.#runContext;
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
    const runContext = this.#runContext;
    const { started, places, store, delivery } = runContext;
    switch (entry.type) {
      case "delivered":
        return { ...entry, commit: store.has(entry.commit) ? await delivery.commitFor(entry.commit) : entry.commit };
      case "lap":
        return { ...entry, commit: await addToTrackRecord({ runContext, key: `${entry.seq}` }, entry, ledger) };
      case "saved":
        await saveUnderRef(runContext, entry);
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
