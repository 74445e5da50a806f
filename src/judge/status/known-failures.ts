/** `known`: tests that fail at the start, and may go on failing. */

import { basename, dirname, join } from "node:path/posix";
import { TASK_FILES } from "../../ecosystems/conventions.ts";
import { nearestManifest, PACKAGE_MANAGERS, scriptsOf } from "../../ecosystems/languages/node/package-scripts.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { Bag } from "../../ecosystems/reports/bag.ts";
import { eachEntry } from "../../ecosystems/reports/inventory-file.ts";
import { displayName, type TestEntry } from "../../ecosystems/reports/tests.ts";
import { either } from "../../ecosystems/syntax/test-syntax.ts";
import { RUNNERS } from "../../ecosystems/table.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import { commands, executed } from "../../sandbox/command-words.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { listed, oneLine } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { isStoppingFlag, stoppedAtFirstFailure } from "../running/stops-early.ts";

/** A test may be listed as pawl prints it, without its file or its groups, or as pytest and cargo print it. */
export function isListed(known: string[], shownAs: string): boolean {
  const plain = (name: string): string => name.trim().replace(/\s*(::|›|>)\s*/g, " > ");
  return known.some((name) => ` > ${plain(shownAs)}`.endsWith(` > ${plain(name)}`));
}

/** Whether a check ran to its end, and failed only by tests that are listed and that failed at the start too. */
export async function onlyKnownFail(
  { results, start }: JudgeContext,
  check: Check,
  { snapshot, result }: { snapshot: Snapshot; result: CheckResult },
): Promise<boolean> {
  const { known = [] } = check;
  // A higher status is that of a timeout or a signal.
  const cutShort = result.incomplete || stoppedAtFirstFailure(result) || (result.exitCode ?? 1) >= 124;
  if (known.length === 0 || result.status !== "fail" || !result.tests?.failed || cutShort) return false;
  const atStart =
    snapshot.tree === start.tree ? result : await results.of({ check, snapshot: start, best: start, asJudged: true });
  const allowed = new Bag();
  const allow = (entry: TestEntry): unknown => entry.name && isListed(known, displayName(entry)) && allowed.add(entry);
  await eachEntry(results.inventory(atStart), allow, { status: "failed" });
  let others = 0;
  const consider = (entry: TestEntry): void => {
    if (entry.kind !== "group" && !allowed.take(entry)) others++;
  };
  await eachEntry(results.inventory(result), consider, { status: "failed" });
  return others === 0 && (result.exitCode === atStart.exitCode || result.tests.failed < (atStart.tests?.failed ?? 0));
}

/** Says which failures are not listed, since the output of a check with `known` tests shows the listed ones too. */
export function unknownFailuresIn({ known = [] }: Check, { status, failing = [] }: CheckResult): string | undefined {
  const others = known.length > 0 && status === "fail" ? failing.filter((name) => !isListed(known, name)) : [];
  return others.length > 0
    ? `${listed(others)} failed, and only the tests that \`known\` lists may. Those have to keep their names`
    : undefined;
}

/** Matches a command that starts a test runner. */
export const RUNNER = new RegExp(
  `(^|[\\s/])(${either(...RUNNERS.flatMap(({ commands }) => commands ?? [])).source})(\\s|$)`,
);
/** These only may stop a runner early, as `--maxfail=5` does, or they mean other things to other programs. */
const MAY_STOP_EARLY = /^(-(?!exec)[a-z]*x[a-z]*|-b|--?(exitfirst|maxfail|stepwise|sw)(=.*)?)$/;
const HARMLESS = /^(echo|printf|exit|fi|done|\}|:)$/;
const DEEPEST = 6;

/** Why a failing test would hide the rest of this command, if it would. */
export async function whyKnownIsUnsafe(line: string, dir: string, listing: Listing): Promise<string | undefined> {
  const steps = await stepsOf(line, dir, listing, 0);
  const shown = (step: string[]): string => `\`${oneLine(step.join(" "), 80)}\``;
  const opaque = steps.find((step) => Object.hasOwn(TASK_FILES, executed(step)[0] ?? "") || runsMany(step));
  if (opaque) return `pawl cannot see what ${shown(opaque)} runs after a test has failed`;

  const named = steps.findIndex((step) => RUNNER.test(step.join(" ")));
  const at = named >= 0 ? named : steps.findIndex((step) => /test|spec/.test(step.join(" ")));
  const runner = steps.at(at) ?? [];
  const next = at < 0 ? undefined : steps.slice(at + 1).find(([program = ""]) => !HARMLESS.test(program));
  if (next) return `a failing test would hide whether ${shown(next)} passes`;
  const flag = runner.find((word) => isStoppingFlag(word) || MAY_STOP_EARLY.test(word));
  if (flag) return `with ${flag}, ${shown(runner)} stops at its first failure`;
  const missing = RUNNERS.map(({ missingKeepGoingFlag }) => missingKeepGoingFlag?.(runner)).find(Boolean);
  return missing && `without ${missing}, ${shown(runner)} stops at the first test program that fails`;
}

function runsMany(step: string[]): boolean {
  const isEverywhere = step.some((word) => /^(-r|--recursive|--workspaces|-ws|workspaces)$/.test(word));
  const [program = ""] = executed(step);
  return (
    RUNNERS.some(({ orchestrators }) => orchestrators?.test(program)) ||
    (PACKAGE_MANAGERS.test(program) && isEverywhere)
  );
}

/** The simple commands that a line runs, in order, with package scripts and shell scripts written out. */
async function stepsOf(line: string, from: string, listing: Listing, depth: number): Promise<string[][]> {
  const steps: string[][] = [];
  let dir = from;
  for (const command of commands(line.replace(/^\s*#.*/gm, ""))) {
    const programs = executed(command);
    if (command[0] === "cd") dir = join(dir, command[1] ?? ".");
    const manifest = nearestManifest(dir, listing);
    const scripts = PACKAGE_MANAGERS.test(programs[0] ?? "") ? scriptsOf(await listing.read(manifest)) : {};
    const name = command.map((word) => (word === "t" ? "test" : word)).find((word) => Object.hasOwn(scripts, word));
    const wrapper = programs.find((program) => /\.(ba)?sh$/.test(basename(program)));
    const wrapped = (wrapper && (await listing.read(join(dir, wrapper)))) || "";
    if (depth < DEEPEST && name !== undefined && !runsMany(command)) {
      const more = command.slice(command.indexOf(name) + 1).filter((word) => word.startsWith("-") && word !== "--");
      const bodies = [scripts[`pre${name}`], `${scripts[name]} ${more.join(" ")}`, scripts[`post${name}`]];
      steps.push(...(await stepsOf(bodies.filter(Boolean).join("\n"), dirname(manifest), listing, depth + 1)));
    } else if (depth < DEEPEST && (RUNNER.test(wrapped) || /\b(npm|pnpm|yarn)\b/.test(wrapped)))
      steps.push(...(await stepsOf(wrapped, dir, listing, depth + 1)));
    else steps.push(command);
  }
  return steps;
}
