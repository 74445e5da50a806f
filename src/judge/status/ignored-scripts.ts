/** Tries whether a check minds when one of its scripts of tests fails. */
import { basename } from "node:path/posix";
import { isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { failingAtOnce, HAS_RUN } from "../../ecosystems/syntax/script-syntax.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import type { JudgeContext } from "../context.ts";
import { filesOfCommand } from "../protection/command-files.ts";
import { mentionsIn } from "../protection/mentioned-files.ts";
import type { Protection } from "../protection/protection.ts";
import { withText } from "../snapshots.ts";

export interface MaskQuestion {
  snapshot: Snapshot;
  protection: Protection;
  isStart: boolean;
  hasFailed: boolean;
}

export const SHELL_SCRIPT = /\.(ba)?sh$/;
export const NAMED_LIKE_TESTS = /(^|[\s/._-])(tests?|specs?|verify)([\s/._:-]|$)|(^|[\s/])(checks?|ci)(\.\w+)?$/;
/** Commands that are joined by nothing but `&&` fail with any of them. */
const MAY_MASK = /[;|\n]|(?<![&>])&(?!&)/;
const LOOP = /\bfor \w+ in |\$\(wildcard /;
const FINDS_AND_RUNS = /\bfind .* -exec /;
/** A call that starts a program, as a statement of its own. None of these throws when the program fails. */
const STARTS_A_PROGRAM =
  /^[ \t]*(subprocess\.(run|call|Popen)|([\w.]+\.|require\(.*?\)\.)?(system|spawnSync|exec|execFile))\(([^()]|\(([^()]|\([^()]*\))*\))*\)(?! *(or|\|\|))/gm;
const HEEDS_ITS_STATUS = /check *= *True|exception:|\b(exit\w*|assert\w*|throw|reject|done|expect)\b/;
/** Each of them costs a run of the check. */
const MOST_TRIED = 2;

/** A script that the check runs, and passes with although it fails. */
export async function ignoredScript(
  { snapshots, results }: JudgeContext,
  check: Check,
  question: MaskQuestion,
): Promise<string | undefined> {
  const { snapshot, protection } = question;
  for (const path of (await scriptsInDoubt(check, question)).slice(0, MOST_TRIED)) {
    const text = (await protection.survey.listing.read(path)) ?? "";
    const language = scriptLanguageOf(path, text);
    if (!language) continue;
    const broken = await withText(snapshots, snapshot, path, failingAtOnce(language, text));
    const request = { check, snapshot: broken, best: snapshot, clean: true, isTrial: true };
    const { status, evidence } = await results.of(request);
    // The check may never run it.
    if (status === "pass" && evidence.includes(HAS_RUN)) return path;
  }
  return undefined;
}

/** In a check that `hasFailed`, only those are in doubt whose status is plainly never looked at. */
async function scriptsInDoubt(check: Check, { protection, hasFailed }: MaskQuestion): Promise<string[]> {
  const { listing } = protection.survey;
  const named = await filesOfCommand(check.run ?? "", protection.rules.dir, listing, { arguments: false });
  const textsOf = (paths: string[]): Promise<string[]> =>
    Promise.all(paths.map(async (path) => (await listing.read(path)) ?? ""));
  const wrappers = await textsOf(
    [...named.settings, ...named.executed].filter((path) => /\.(ba)?sh$|akefile$/.test(path)),
  );
  const callers = [check.run ?? "", ...named.packageScripts, ...wrappers].filter((text) => MAY_MASK.test(text.trim()));
  const lines = callers.flatMap((text) => text.split("\n"));
  const programs = await textsOf(named.executed.filter((path) => !SHELL_SCRIPT.test(path)));
  const doubted = [
    ...programs.filter((text) => text.match(STARTS_A_PROGRAM)?.some((call) => !HEEDS_ITS_STATUS.test(call))),
    ...lines.filter((line) => FINDS_AND_RUNS.test(line) || (!hasFailed && LOOP.test(line))),
  ];
  const direct = hasFailed || callers.length === 0 ? [] : named.executed;
  const scripts = [
    ...direct.filter((path) => isTest(path) || NAMED_LIKE_TESTS.test(path)),
    ...(doubted.length > 0 ? [...listing.files].filter(isTest).filter(mentionsIn(doubted.join("\n"))) : []),
  ];
  return [...new Set(scripts)].filter((path) => !lines.some((line) => letsFail(line, path)));
}

/** Whether a line asks a script a question, expects it to fail, lets it fail on purpose, or goes by its output. */
function letsFail(line: string, path: string): boolean {
  const [before = "", after] = line.replace(/\| *(tee|tail|head|cat)\b[^|;&]*/g, "").split(basename(path));
  return (
    after !== undefined &&
    (/(^|\s)(!|if|while|until) [^;&|]*$/.test(before) || /^([^;&|]|>&)*(\||> *[\w.$"])/.test(after))
  );
}
