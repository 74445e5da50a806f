/** Compares each check's run in the user's own environment with its run in the sandbox, and says what the sandbox lacked. */

import { passingOnlyIn } from "../ecosystems/reports/inventory.ts";
import type { Status } from "../ecosystems/reports/tests.ts";
import { judgeContextOf } from "../judge/context-of-step.ts";
import type { Check, Sample } from "../sdk/nouns.ts";
import { count, listed, oneLine } from "../sdk/words.ts";
import { sandboxSettings } from "../workspace/confinement.ts";
import type { Step } from "../workspace/step.ts";
import { checkInTerminal } from "./terminal-check.ts";

export interface Comparison {
  check: string;
  /** Each is a sentence. There are none if the two runs agree. */
  differences: string[];
  /** What may account for them, each with its remedy. */
  causes: string[];
  isWorse: boolean;
}

/** The sandbox sets these itself, or they belong to the shell. */
const ALWAYS_SET =
  /^(PATH|HOME|USER|LOGNAME|SHELL|SHLVL|(OLD)?PWD|TMPDIR|TZ|LANG(UAGE)?|LC_\w+|PAWL_\w+|VIRTUAL_ENV|CONDA_PREFIX)$/;
const CODE_ONLY = [":!*.md", ":!*.rst", ":!.github"];

export async function compareEnvironments(step: Step, checks: Check[]): Promise<Comparison[]> {
  const { results } = judgeContextOf(step);
  const { start } = step.runContext.started;
  const comparisons: Comparison[] = [];
  // A hidden check's files and a best snapshot exist only in the sandbox.
  for (const check of checks.filter(({ run, hidden, against }) => run && !hidden && !against)) {
    const request = { check, snapshot: start, best: start, clean: true };
    const confined = results.recall({ ...request, asJudged: true }) ?? (await results.of(request));
    const own = await checkInTerminal(step, check);
    const passingUnless = (...statuses: Status[]): Promise<Sample> =>
      passingOnlyIn(own.inventory, [[results.inventory(confined), statuses]]);
    const [failed, skipped] = [await passingUnless("passed", "skipped"), await passingUnless("passed", "failed")];
    const absent = await passingUnless("passed", "failed", "skipped");
    const describe = (tests: Sample, less: Sample | undefined, how: string): string[] => {
      const total = tests.count - (less?.count ?? 0);
      const names = tests.names.filter((name) => name && !less?.names.includes(name)).map((name) => oneLine(name, 80));
      const which = names.length > 0 ? `: ${listed(names, 5, total)}` : "";
      return total > 0 ? [`${count(total, "test")} passed in your environment and ${how} in the sandbox${which}`] : [];
    };
    const differences = [
      ...describe(failed, absent, "failed"),
      ...describe(skipped, absent, "skipped"),
      ...describe(absent, undefined, "did not run"),
    ];
    const isPassing = confined.exitCode === 0 && !confined.tests?.failed;
    if (differences.length === 0 && own.passed !== isPassing)
      differences.push(
        own.passed
          ? "it passed in your environment, and not in the sandbox"
          : "it passed in the sandbox, and not in your environment",
      );
    const isWorse = differences.length > 0 && (own.passed || failed.count + skipped.count > 0);
    const causes = confined.lacked ? [confined.lacked] : isWorse ? await likelyCauses(step, confined.evidence) : [];
    // Two runs that both came to nothing agree, and say nothing about the sandbox.
    if (differences.length === 0 && !isPassing && !confined.tests?.passed)
      differences.push(`it failed in both, with no test passing: ${oneLine(confined.reason, 300)}`);
    comparisons.push({ check: check.name, differences, causes, isWorse });
  }
  return comparisons;
}

async function likelyCauses({ runContext, ledger }: Step, output: string): Promise<string[]> {
  const { env, repository, workspace, started } = runContext;
  const passed = [...(sandboxSettings(ledger().settings).env ?? []), ...Object.keys(workspace.commandEnv)];
  const withheld = Object.keys(env).filter(
    (name) => /^[A-Z]\w{2,}$/.test(name) && !ALWAYS_SET.test(name) && !passed.includes(name),
  );
  const search = ["grep", "-IohwF", ...withheld.flatMap((name) => ["-e", name]), "--", ".", ...CODE_ONLY];
  const mentioned = new Set(withheld.length > 0 ? (await repository.git.maybe(search))?.split("\n") : []);
  const variables = withheld.filter((name) => mentioned.has(name) || output.includes(name)).slice(0, 10);
  const ignored = (await repository.ignored()).filter(
    (path) => !started.origin.included.includes(path) && output.includes(path.replace(/\/$/, "")),
  );
  const causes = [
    variables.length > 0 &&
      `the project mentions ${listed(variables, 10)}, which the sandbox leaves out. To let checks and agents read a variable, add to pawl.yaml: sandbox: { env: [${variables.join(", ")}] }`,
    ignored.length > 0 &&
      `the output mentions ${listed(ignored)}, which git ignores. To copy a file into the sandbox, list it in .worktreeinclude`,
    /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|name resolution|resolve host|UnknownHost|Connection refused|Network is unreachable/i.test(
      output,
    ) &&
      "checks have no network. Fetch in `setup`, start a server under `services`, or name a local one in `sandbox.ports`",
  ].filter((cause) => cause !== false);
  return causes.length > 0
    ? causes
    : ["the sandbox has no network, none of your ignored files, and little of your home or your variables"];
}
