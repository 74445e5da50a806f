import { constraints } from "../notes/constraints.ts";
import type { EffectName } from "../sdk/protocol.ts";
import type { Effect } from "../workspace/step.ts";
import { act } from "./act.ts";
import { check, prove, testsOf } from "./check.ts";
import { done, vouch } from "./done.ts";
import { exec } from "./exec.ts";
import { keep, putBack, rewind } from "./keep.ts";
import { commit, merge } from "./merge.ts";
import { probe } from "./probe.ts";
import { record } from "./record.ts";
import { request } from "./request.ts";
import { session } from "./session.ts";
import { sleep } from "./sleep.ts";
import { stop } from "./stop.ts";
import { tick } from "./tick.ts";

export type EffectTable = { [Name in Exclude<EffectName, "cancel" | "iterate">]: Effect<Name> };

/** Every effect, by the name under which it is journalled. */
export const EFFECTS: EffectTable = {
  session,
  check,
  exec,
  merge,
  commit,
  keep,
  putBack,
  prove,
  rewind,
  vouch,
  done,
  stop,
  request,
  act,
  sleep,
  record,
  probe,
  testsOf,
  tick,
  constraints,
};
