/** A check such as `node verify.js; echo done` exits 0 whatever it found. */
import { basename, join } from "node:path/posix";
import { PACKAGE_MANAGERS, scriptsCalled } from "../../ecosystems/languages/node/package-scripts.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { executed, INSPECTS, unwrapped } from "../../sandbox/command-words.ts";
import type { Check } from "../../sdk/nouns.ts";
import { oneLine } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import type { Protection } from "../protection/protection.ts";
import { isWellKnownRunner } from "../protection/tooling.ts";
import { type Dropped, discardedIn, droppedIn, LOADS, programsOf, WATCHES_PIPES } from "../reading/discarded-status.ts";
import { recipeLinesOf } from "../reading/makefile.ts";
import { ignoredScript, type MaskQuestion, NAMED_LIKE_TESTS, SHELL_SCRIPT } from "./ignored-scripts.ts";

const SETS_THE_SHELL = /\bSHELL(OPTS|FLAGS)?=/;
const DEEPEST = 4;

/**
 * Why a check that goes by its exit status could pass with failing tests, if it could. One that `hasFailed` can evidently
 * fail, so it is read only for a part that it drops. Running it with a failing script shows something only where it passes.
 * That is tried at the start, or for a check that failed there, once it has been mended.
 */
export async function whyMasked(
  context: JudgeContext,
  check: Check,
  question: MaskQuestion,
): Promise<string | undefined> {
  const { isStart, hasFailed } = question;
  const ignored =
    (await discardedBy(check.run ?? "", question)) ??
    (isStart === hasFailed ? undefined : await ignoredScript(context, check, question));
  return (
    ignored &&
    `it exits 0 even when ${ignored} fails. Let that failure end it, with && or set -e, and leave out any filter: pawl keeps the output`
  );
}

/** Reads a command, and then the package scripts and shell scripts that it runs. `where` says where the command stands. */
async function discardedBy(
  command: string,
  question: MaskQuestion,
  { where = "", depth = 0 } = {},
): Promise<string | undefined> {
  const { protection, hasFailed } = question;
  const [{ dir }, { listing }] = [protection.rules, protection.survey];
  const options = { everyLine: depth === 0 && command.trim().includes("\n") };
  const program =
    (hasFailed ? [] : await discardedIn(command, options)).find((words) =>
      judges(words, (name) => listing.files.has(join(dir, name))),
    ) ?? ((await loadsPipefail(command, listing)) ? [] : await droppedIn(command, options)).find(looksLikeTests)?.words;
  if (program) return `\`${oneLine(program.join(" "), 80)}\`${where}`;

  const programs = depth < DEEPEST && !SETS_THE_SHELL.test(command) ? programsOf(command).map(unwrapped) : [];
  for (const words of programs) {
    // Beside other commands, a script that is not named like tests may only prepare or tidy up.
    const isSide = programs.length > 1 && !NAMED_LIKE_TESTS.test(words.join(" "));
    const within = (text: string | undefined, name: string): Promise<string | undefined> =>
      discardedBy(text ?? "", { ...question, hasFailed: hasFailed || isSide }, { where: name, depth: depth + 1 });
    const file = await shellScriptAmong(executed(words), protection);
    let found: string | undefined;
    if (words[0] === "make" && !hasFailed && !isSide)
      found = await discardedByMake(words, (await listing.read(join(dir, "Makefile"))) ?? "");
    else if (PACKAGE_MANAGERS.test(words[0] ?? ""))
      found = await within((await scriptsCalled(words, dir, listing))[0]?.[1], " in its package script");
    else if (/^(ba)?sh -c$/.test(words.join(" ")))
      found = await within(/sh -c (['"])(.*?)\1/s.exec(command)?.[2], where);
    else if (file && !isSide) found = await within(await scriptAsRun(words, file, question), ` in ${file}`);
    if (found) return found;
  }
  return undefined;
}

/** Whether a command loads a file of the project that makes a pipe fail with any of its programs. */
async function loadsPipefail(command: string, listing: Listing): Promise<boolean> {
  const loading = command.match(LOADS)?.join("\n");
  for (const path of loading ? [...listing.files].filter((one) => loading.includes(basename(one))) : [])
    if (WATCHES_PIPES.test((await listing.read(path)) ?? "")) return true;
  return false;
}

async function shellScriptAmong(
  words: string[],
  { rules, survey: { listing } }: Protection,
): Promise<string | undefined> {
  for (const word of words) {
    const path = join(rules.dir, word);
    const isBare = listing.files.has(path) && !basename(path).includes(".");
    if (SHELL_SCRIPT.test(word) || (isBare && /^#!.*\b(ba|da)?sh\b/.test((await listing.read(path)) ?? "")))
      return word;
  }
  return undefined;
}

/** A shell's flags, such as `-e` or `-o pipefail`, act as a first line would. What another program's do is not known. */
async function scriptAsRun(words: string[], file: string, { protection }: MaskQuestion): Promise<string | undefined> {
  const [program = "", ...flags] = words.slice(0, words.indexOf(file));
  const isKnown = /^(ba|da|z)?sh$/.test(program) ? !/-[a-z]*n\b/.test(`${flags}`) : !/-/.test(`${flags}`);
  const text = isKnown && (await protection.survey.listing.read(join(protection.rules.dir, file)));
  return text ? `set ${flags.join(" ")}\n${text}` : undefined;
}

/** Whether a command is a runner, a task such as `make test`, or a script of the project, and not a plain utility. */
function judges(command: string[], isFile: (name: string) => boolean): boolean {
  if (INSPECTS.test(command[0] ?? "")) return false;
  const isTask = command.slice(1, 3).some((word) => /^(test|check|verify|lint|spec)(:|$)/.test(word));
  return isTask || executed(command).some((word) => isFile(word) || isWellKnownRunner(word));
}

/** Where something else decides the check, a dropped program may only prepare for it, so it has to look like tests. */
function looksLikeTests({ words, isPiped }: Dropped): boolean {
  if (
    INSPECTS.test(words[0] ?? "") ||
    words.some((word) => /^--?(V$|version|help|list)|:(setup|build|clean|prepare)/.test(word))
  )
    return false;
  const isNamedSo = (word: string): boolean => /^(tests?|verify|checks?|specs?)(\.\w+)?$/.test(basename(word));
  return executed(words).some(isNamedSo) || judges(words, () => false) || (isPiped && /^\.\//.test(words[0] ?? ""));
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
        (judges(words, () => false) ||
          executed(words).some((word) => word.startsWith("./") || NAMED_LIKE_TESTS.test(word))),
    );
  const last = lines.at(-1) ?? "";
  const isOptional = /^-|\|\|/.test(last) && lines.length > 1;
  const program = isOptional ? undefined : testsIn(await discardedIn(last));
  return program && `\`${oneLine(program.join(" "), 80)}\` in the Makefile`;
}
