/** Scripted checks under the real rules of judging. */
import type { TestEntry } from "../../ecosystems/reports/tests.ts";
import { checkSpec } from "../../effects/schemas/check.ts";
import { validated } from "../../effects/schemas/mistakes.ts";
import { digest } from "../../git/digest.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { CheckRequest, JudgeContext, Results } from "../../judge/context.ts";
import { finish, previewFinish } from "../../judge/done.ts";
import { checkOn } from "../../judge/effects.ts";
import { keepIfNoWorse } from "../../judge/keep.ts";
import { restoreGuarded } from "../../judge/put-back.ts";
import { reaches } from "../../judge/running/score.ts";
import { describeClaim } from "../../sdk/claim.ts";
import type { Verdict } from "../../sdk/nouns.ts";
import type { Input, Output } from "../../sdk/protocol.ts";
import { Park } from "../../workspace/step.ts";
import { lengthOf } from "./clock.ts";
import type { Finding } from "./script.ts";
import { partOf, type Stage } from "./stage.ts";

/** A simulated run delivers nothing. */
const noMerge = async (): Promise<undefined> => undefined;

/** A step of a simulated run, as the rules of judging see it. */
export function judging(stage: Stage, key: string): JudgeContext {
  const { snapshots, declared } = stage;
  const scripted = (): string[] => Object.keys(stage.script.checks ?? {}).filter((name) => !name.includes("/"));
  return {
    ...{ key, snapshots, start: snapshots.start, originalStart: snapshots.start.commit },
    declaredCommands: { has: () => true },
    standIns: () => scripted().map((name) => declared.checks.find((one) => one.name === name) ?? { name }),
    results: resultsOf(stage),
    state: () => ({ ...stage.judged, settings: { ...declared.settings, scope: undefined } }),
    protection: (from) => stage.protection(from),
    emit: (event) => stage.emit(event),
    find: (type, wanted) => stage.find(type, wanted),
    askedFor(verdict) {
      const given = stage.verdicts.get(verdict.id);
      return given && digest(given.verdict) === digest(verdict) ? given.input : undefined;
    },
    inTurn: (name, task) => stage.turns.take(name, task),
    warn: () => {},
  };
}

export async function check(stage: Stage, key: string, given: Input<"check">): Promise<Verdict> {
  const input = { ...given, check: validated("the check", checkSpec, given.check) };
  const verdict = await checkOn(judging(stage, key), input);
  await stage.clock.wait(key, lengthOf(findingOn(stage, input)));
  stage.verdicts.set(key, { verdict, input });
  stage.trace.path.push(`${verdict.check}: ${verdict.status}`);
  return verdict;
}

export async function keep(stage: Stage, key: string, input: Input<"keep">): Promise<Output<"keep">> {
  const kept = await keepIfNoWorse(judging(stage, key), input);
  stage.trace.path.push(`keep: ${kept.outcome}`);
  return kept;
}

export async function putBack(stage: Stage, key: string, input: Input<"putBack">): Promise<Output<"putBack">> {
  const restored = await restoreGuarded(judging(stage, key), input);
  if (restored.tampered.length > 0) stage.trace.path.push(`put back: ${restored.tampered.join(", ")}`);
  return restored;
}

export function vouch(stage: Stage, key: string, input: Input<"vouch">): Promise<Output<"vouch">> {
  return previewFinish(judging(stage, key), input, noMerge);
}

export async function done(stage: Stage, key: string, input: Input<"done">): Promise<Output<"done">> {
  const ending = await finish(judging(stage, key), input, noMerge);
  if (ending.outcome !== "final") return ending;
  throw new Park("satisfied", describeClaim(ending.claim, ending.approved, ending.evidence), { at: "done" });
}

function findingOn(
  { script, snapshots }: Stage,
  { check: { name }, snapshot }: Pick<CheckRequest, "check" | "snapshot">,
): Finding {
  const found = partOf("checks", script.checks, name)(snapshots.contents(snapshot));
  if (found instanceof Promise) throw new TypeError(`the script for ${name} is async. Use \`takes\` to pass time.`);
  return typeof found === "object" ? found : { status: found ? "pass" : "fail" };
}

/** A result depends on the files alone and costs nothing, so none is remembered. Its inventory is its own text. */
function resultsOf(stage: Stage): Results {
  const recall = (subject: CheckRequest): CheckResult => {
    const { status: said, score, tests = {}, evidence = "" } = findingOn(stage, subject);
    const names = Object.keys(tests);
    const failing = names.filter((name) => !tests[name]);
    const status =
      said ?? (failing.length > 0 || (score !== undefined && !reaches(subject.check, score)) ? "fail" : "pass");
    const entries = names.map(
      (name): TestEntry => ({ format: "script", suite: "", name, status: tests[name] ? "passed" : "failed" }),
    );
    return {
      ...{ status, score, evidence, reason: `the script says ${status}`, exitCode: status === "pass" ? 0 : 1 },
      ...(names.length > 0 && {
        tests: { passed: names.length - failing.length, failed: failing.length, skipped: 0 },
        failing,
        inventory: JSON.stringify(entries),
      }),
    };
  };
  return {
    recall,
    of: async (subject) => recall(subject),
    inventory: (result) => JSON.parse(result?.inventory ?? "[]"),
    hiddenFile: async () => undefined,
  };
}
