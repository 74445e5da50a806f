/** A check such as `node verify.js; echo done` exits 0 whatever it found. */
import { basename, join } from "node:path/posix";
import { isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { PACKAGE_MANAGERS, scriptsCalled } from "../../ecosystems/languages/node/package-scripts.ts";
import { firstLineOf, HAS_RUN } from "../../ecosystems/syntax/script-syntax.ts";
import { executed, INSPECTS } from "../../sandbox/command-words.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { oneLine } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { filesOfCommand } from "../protection/command-files.ts";
import { mentionsIn } from "../protection/mentioned-files.ts";
import type { Protection } from "../protection/protection.ts";
import { isWellKnownRunner } from "../protection/tooling.ts";
import { discardedIn, programsOf } from "../reading/discarded-status.ts";
import { recipeLinesOf } from "../reading/makefile.ts";
import { withText } from "../snapshots.ts";

const SHELL_SCRIPT = /\.(ba)?sh$/;
const NAMED_LIKE_TESTS = /(^|[\s/._-])(tests?|specs?|verify)([\s/._:-]|$)|(^|[\s/])(checks?|ci)(\.\w+)?$/;
/** Commands that are joined by nothing but `&&` fail with any of them. */
const MAY_MASK = /[;|\n]|(?<![&>])&(?!&)/;
const DEEPEST = 4;
/** Each of them costs a run of the check. */
const MOST_TRIED = 2;

/**
 * Why a check that goes by its exit status could pass with failing tests, if it could. Running it with a failing script
 * shows that only where it passes already, so that is tried once, where `isStart`.
 */
export async function whyMasked(
  context: JudgeContext,
  check: Check,
  { snapshot, protection, isStart }: { snapshot: Snapshot; protection: Protection; isStart: boolean },
): Promise<string | undefined> {
  const ignored =
    (await discardedBy(check.run ?? "", protection)) ??
    (isStart ? await ignoredScript(context, check, snapshot, protection) : undefined);
  return (
    ignored &&
    `it exits 0 even when ${ignored} fails. Let that failure end it, with && or set -e, and leave out any filter: pawl keeps the output`
  );
}

/** Reads the command, and then the package script or shell script that decides it. */
async function discardedBy(command: string, { rules, survey: { listing } }: Protection): Promise<string | undefined> {
  let [text, where] = [command, ""];
  for (let depth = 0; depth < DEEPEST; depth++) {
    const discarded = await discardedIn(text, { everyLine: depth === 0 && text.trim().includes("\n") });
    const program = discarded.find((words) => judges(words, (name) => listing.files.has(join(rules.dir, name))));
    if (program) return `\`${oneLine(program.join(" "), 80)}\`${where}`;
    const programs = programsOf(text);
    const last = programs.at(-1) ?? [];
    // After other commands, a script that is not named like tests may only tidy up.
    if (programs.length > 1 && !NAMED_LIKE_TESTS.test(last.join(" "))) return undefined;
    if (last[0] === "make") return discardedByMake(last, (await listing.read(join(rules.dir, "Makefile"))) ?? "");
    const file = executed(last).find((word) => SHELL_SCRIPT.test(word));
    const scripts = PACKAGE_MANAGERS.test(last[0] ?? "") ? await scriptsCalled(last, rules.dir, listing) : [];
    // A flag such as `-e` or `-o pipefail` changes what fails a script.
    if (file && last.slice(0, last.indexOf(file)).some((word) => word.startsWith("-"))) return undefined;
    text = (file ? await listing.read(join(rules.dir, file)) : scripts[0]?.[1]) ?? "";
    where = ` in ${file ?? "its package script"}`;
  }
  return undefined;
}

/** Whether a command is a runner, a task such as `make test`, or a script of the project, and not a plain utility. */
function judges(command: string[], isFile: (name: string) => boolean): boolean {
  if (INSPECTS.test(command[0] ?? "")) return false;
  const isTask = command.slice(1, 3).some((word) => /^(test|check|verify|lint|spec)(:|$)/.test(word));
  return isTask || executed(command).some((word) => isFile(word) || isWellKnownRunner(word));
}

/** Each line of a recipe is a command of its own. The last that runs a program decides, unless it is optional. */
async function discardedByMake(command: string[], makefile: string): Promise<string | undefined> {
  const readsAnother = command.some((word) => /^(-[Cf]|--directory|--file)/.test(word));
  if (readsAnother || /SHELL|^include |^\.POSIX|^if(n?eq|n?def) /m.test(makefile)) return undefined;
  const targets = command.slice(1).filter((word) => /^[\w./][\w./-]*$/.test(word));
  const lines = recipeLinesOf(makefile, targets).filter((line) => programsOf(line.replace(/^-@?/, "")).length > 0);
  const testsIn = (programs: string[][]): string[] | undefined =>
    programs.find(
      (words) =>
        !INSPECTS.test(words[0] ?? "") &&
        executed(words).some((word) => word.startsWith("./") || NAMED_LIKE_TESTS.test(word)),
    );
  const last = lines.at(-1) ?? "";
  const isOptional = /^-|\|\|/.test(last) && lines.length > 1;
  const program = isOptional ? undefined : testsIn(await discardedIn(last));
  return program && `\`${oneLine(program.join(" "), 80)}\` in the Makefile`;
}

/** A script of tests that the check runs, and passes with although it fails. */
async function ignoredScript(
  { snapshots, results }: JudgeContext,
  check: Check,
  snapshot: Snapshot,
  { rules, survey: { listing } }: Protection,
): Promise<string | undefined> {
  const named = await filesOfCommand(check.run ?? "", rules.dir, listing, { arguments: false });
  const wrappers = [...named.settings, ...named.executed].filter((path) => /\.(ba)?sh$|akefile$/.test(path));
  const texts = await Promise.all(wrappers.map(async (path) => (await listing.read(path)) ?? ""));
  const callers = [check.run ?? "", ...named.packageScripts, ...texts].filter((text) => MAY_MASK.test(text.trim()));
  if (callers.length === 0) return undefined;

  const lines = callers.flatMap((text) => text.split("\n"));
  const byPattern = [...listing.files].filter(isTest).filter(mentionsIn(lines.filter(isLoop).join("\n")));
  const scripts = [...named.executed.filter((path) => isTest(path) || NAMED_LIKE_TESTS.test(path)), ...byPattern];
  for (const path of scripts.filter((one) => !lines.some((line) => letsFail(line, one))).slice(0, MOST_TRIED)) {
    const text = (await listing.read(path)) ?? "";
    const language = scriptLanguageOf(path, text);
    if (!language) continue;
    const broken = await withText(snapshots, snapshot, path, firstLineOf(text) + language.failing);
    const { status, evidence } = await results.of({ check, snapshot: broken, best: snapshot, clean: true });
    // The check may never run it.
    if (status === "pass" && evidence.includes(HAS_RUN)) return path;
  }
  return undefined;
}

function isLoop(line: string): boolean {
  return /\bfor \w+ in |\$\(wildcard /.test(line);
}

/** Whether a line asks a script a question, expects it to fail, lets it fail on purpose, or goes by its output. */
function letsFail(line: string, path: string): boolean {
  const [before = "", after] = line.split(basename(path));
  return (
    after !== undefined &&
    (/(^|\s)(!|if|while|until) [^;&|]*$/.test(before) || /^([^;&|]|>&)*(\||> *[\w.$"])/.test(after))
  );
}
