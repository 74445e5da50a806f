import { type BranchContext, deliverOrWarn } from "../../delivery/branch.ts";
import type { Event } from "../../journal/events.ts";
import type { Recorder } from "../../journal/recorder.ts";
import type { RunContext } from "../../workspace/run-context.ts";

/** Quick laps share one move of the branch, and so one pack in the user's repository. */
const REST = 1000;

/** Keeps the run's branch at its best snapshot, beside the laps, so that none of them waits for git. */
export class BranchFollower {
  readonly #step: BranchContext;
  #followed: string;
  #moving?: Promise<void>;
  #restsUntil = 0;

  constructor(runContext: RunContext, recorder: Recorder) {
    const emit = (event: Event): void => void recorder.append([event]);
    this.#step = { runContext, ledger: () => recorder.ledger, emit, remark: emit };
    this.#followed = recorder.ledger.delivered;
  }

  follow(): void {
    if (this.#moving || Date.now() < this.#restsUntil) return;
    const { commit } = this.#step.ledger().standing.snapshot;
    if (commit === this.#followed) return;
    this.#followed = commit;
    this.#moving = this.#move().finally(() => {
      [this.#moving, this.#restsUntil] = [undefined, Date.now() + REST];
    });
  }

  /** Called as the run stops. */
  async end({ catchUp }: { catchUp: boolean }): Promise<void> {
    await this.#moving;
    const { standing, delivered } = this.#step.ledger();
    if (catchUp && standing.snapshot.commit !== delivered) await this.#move();
  }

  /** What fails here is tried again, and stops the run only when its result is to be delivered. */
  #move(): Promise<void> {
    return deliverOrWarn(this.#step)
      .catch((error: Error) => this.#step.runContext.warnOnce(this.#step, `the branch is behind: ${error.message}`))
      .catch(() => {});
  }
}
