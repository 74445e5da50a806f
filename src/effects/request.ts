import { deliverOrWarn } from "../delivery/branch.ts";
import { BEHAVIOUR } from "../journal/judge-state.ts";
import { excerpt } from "../sdk/words.ts";
import type { Effect } from "../workspace/step.ts";
import { refuseEditedScripts } from "./act.ts";
import { text } from "./schemas/forms.ts";
import { validated } from "./schemas/mistakes.ts";

const LONGEST = 16_000;

/** Asks a person and waits for the reply. A resumed run does not ask the same question again. */
export const request: Effect<"request"> = async (step, input) => {
  const { key, runContext } = step;
  // A rebuild's result is only for comparing, so `act` will not run the command.
  if (input.command !== undefined && runContext.started.rebuilds) return { outcome: "approved", text: "" };
  if (!step.find("request", key)) {
    if (input.command !== undefined && input.commit) await refuseEditedScripts(step, input.command, input.commit);
    const asked = excerpt(validated("a request's text", text, input.text), LONGEST);
    // The commit goes to the user's repository, so that they can look at exactly what they approve.
    await deliverOrWarn(step);
    if (input.commit && runContext.store.has(input.commit)) await runContext.delivery.send(input.commit);
    const expires = input.deadline === undefined ? undefined : Date.now() + input.deadline;
    const ask = async (): Promise<void> => {
      const id = `${input.kind.charAt(0)}${step.ledger().requests.asked + 1}`;
      step.emit({ ...input, type: "request", key, id, text: asked, expires });
    };
    await (step.worker ? step.worker.turn("request", ask) : ask());
  }
  const { id = "", expires = Number.POSITIVE_INFINITY } = step.find("request", key) ?? {};
  const open = (): boolean => step.ledger().requests.open.some((other) => other.id === id);
  if (open()) await step.wait("person", expires, () => !open());
  if (open()) step.emit({ type: "reply", key, id, outcome: "expired", text: "" });

  const { outcome = "expired", text: said = "" } = step.find("reply", key) ?? {};
  if (outcome === "approved" && input.commit) step.emitWithResult({ type: "approved", key: input.commit });
  if (outcome === "approved" && input.behaviour)
    step.emitWithResult({ type: "approved", key: BEHAVIOUR + input.commit });
  if (outcome === "rejected" && input.behaviour) step.emitWithResult({ type: "rejected", key: `${input.commit}` });
  if (outcome === "approved" && input.merge) step.emitWithResult({ type: "approved", key: `merge ${input.commit}` });
  return { outcome: outcome === "withdrawn" ? "expired" : outcome, text: said };
};
