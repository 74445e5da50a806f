import { digest } from "./digest.ts";
import { accepted } from "./mistakes.ts";
import { verdictOn } from "./rulings/verdict.ts";
import { checkSpec } from "./specs/check.ts";
import type { Effect } from "./step.ts";

/** One check's verdict on one snapshot. Unless it has a `base`, from now on the ratchet holds every candidate to this check. */
export const check: Effect<"check"> = async (step, input) => {
  const check = accepted("the check", checkSpec, input.check);
  const { snapshot, clean, base, scope, best = step.ledger().standing.snapshot } = input;
  await step.site.vouchFor(snapshot, best, base ?? best);
  const known = step.ledger().checks.find(({ name }) => name === check.name);
  if (!base && (!known || digest(known) !== digest(check))) step.emit({ type: "check", check });
  return verdictOn(step, { check, snapshot, best, clean, base, scope });
};
