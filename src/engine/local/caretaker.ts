import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Site } from "../../effects/site.ts";
import { blocked, type Park } from "../../effects/step.ts";
import type { Halt } from "../conduct/stops.ts";
import { projectGone } from "../moved-project.ts";
import { BranchFollower } from "./branch-follower.ts";
import type { Recorder } from "./recorder.ts";

/** Room that is held until the run stops, so that the stop can be recorded on a full disk. */
const RESERVE = 256 * 1024;

/** What a driver sees to on this machine, beside the run's steps. */
export class Caretaker {
  readonly #site: Site;
  readonly #branch: BranchFollower;
  readonly #reserve: string;

  constructor(site: Site, recorder: Recorder) {
    this.#site = site;
    this.#branch = new BranchFollower(site, recorder);
    this.#reserve = join(site.places.run, "reserve");
    writeFileSync(this.#reserve, randomBytes(RESERVE));
  }

  /** Called often. It returns a reason to stop if the project's folder has gone. */
  look(): Park | undefined {
    const gone = projectGone(this.#site.started);
    if (!gone) this.#branch.follow();
    return gone && blocked(gone);
  }

  /** Called once no step is running. A step that failed for want of the project is given that as its cause. */
  async beforeStop(halt: Halt): Promise<Halt> {
    const gone = projectGone(this.#site.started);
    // A satisfied run has delivered its result, perhaps as signed commits.
    await this.#branch.end({ catchUp: !gone && halt.park.reason !== "satisfied" });
    rmSync(this.#reserve, { force: true });
    return gone && halt.park.reason === "error" ? { ...halt, park: blocked(gone) } : halt;
  }
}
