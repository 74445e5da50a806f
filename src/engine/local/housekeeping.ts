import type { Recorder } from "../../journal/recorder.ts";
import { blocked, type Park } from "../../workspace/park.ts";
import type { RunContext } from "../../workspace/run-context.ts";
import type { StopCause } from "../driver/stops.ts";
import { projectGone } from "../moved-project.ts";
import { termsOf } from "../terms.ts";
import { BranchFollower } from "./branch-follower.ts";
import { releaseReserve } from "./reserve.ts";

/** The upkeep that a local driver does beside the run's steps: the branch, disk space and the project's folder. */
export class Housekeeping {
  readonly #runContext: RunContext;
  readonly #recorder: Recorder;
  readonly #branch: BranchFollower;

  constructor(runContext: RunContext, recorder: Recorder) {
    this.#runContext = runContext;
    this.#recorder = recorder;
    this.#branch = new BranchFollower(runContext, recorder);
  }

  /** Records the terms that the run goes by. A failure here is a stop like any other. */
  async beforeStart(): Promise<void> {
    this.#recorder.append([{ type: "terms", ...(await termsOf(this.#runContext, this.#recorder.ledger)) }]);
  }

  /** Called often. It returns a reason to stop if the project's folder has gone. */
  look(): Park | undefined {
    const gone = projectGone(this.#runContext.started);
    if (!gone) this.#branch.follow();
    return gone && blocked(gone);
  }

  /** Called once no step is running. A step that failed for want of the project is given that as its cause. */
  async beforeStop(cause: StopCause): Promise<StopCause> {
    const gone = projectGone(this.#runContext.started);
    // A satisfied run has delivered its result, perhaps as signed commits.
    await this.#branch.end({ catchUp: !gone && cause.park.reason !== "satisfied" });
    releaseReserve(this.#runContext.places.run);
    return gone && cause.park.reason === "error" ? { ...cause, park: blocked(gone) } : cause;
  }
}
