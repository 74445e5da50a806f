/** The parts of a check that its scripts run or load. They use the artefact too, so a file has to look like a check. */

import { basename, join } from "node:path/posix";
import { isTest, scriptLanguageOf, testSyntaxOf, withoutInlineTests } from "../../ecosystems/conventions.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { commands, executed } from "../../sandbox/command-words.ts";
import { outlineOf } from "../reading/outline.ts";

const NAMED_LIKE_A_CHECK =
  /(^|[._-])(tests?|specs?|checks?|verify|validate|assert|grader?|judge|eval|evaluate|score|bench|benchmark|lint|smoke|e2e|ci)([._-]|$)/i;
const NAMED_LIKE_ANSWERS = /(^|[._-])(expected|cases|golden)([._-]|$)/i;
const NAMED_LIKE_ASSERTIONS = /(^|[._-])(tests?|checks?|verify|assert(ions|s)?|harness)([._-]|$)/i;
const ASSERTS = /["'](node:)?assert(\/strict)?["']|^\s*assert\s|\bAssertionError\b/m;
/** A call with a literal whose result is asserted or compared, as in `assert(add(1, 2) == 3)`. */
const TRIES_AN_EXAMPLE = /\bassert[^;]*\w\(\s*["\d-]|\b(?!str|mem)\w+\(\s*["\d-][^;()]*\)\s*[!=]=/i;
const ASSERTS_AT_THE_TOP = /^(await |require\(["'](node:)?)?assert/m;
/** A library only defines things. */
const BEGINS = /^(if __name__|for |\(async|[\w.]+\()/m;
const SERVES_OTHERS = /\bexports\b|^export |\b(argv|ARGV|argparse|click|stdin)\b|\binput\(/m;
const SCRIPT = /\.([cm]?[jt]s|py|(ba)?sh)$/;
/** A path in quotes, or a module that Python imports. */
const MENTION = /["']([\w./-]+)["']|^\s*(?:from|import)\s+([\w.]+)/gm;

export function isNamedLikeACheck(path: string): boolean {
  return NAMED_LIKE_A_CHECK.test(basename(path));
}

/** Whether a file is code that a compiler links to the check, as `lib.c` is in `cc lib.c test.c`. That is the work. */
export async function isCompiledLibrary(path: string, listing: Listing): Promise<boolean> {
  const [language, syntax] = [scriptLanguageOf(path, ""), testSyntaxOf(path)];
  if (!language?.isCompiled || isTest(path) || isNamedLikeACheck(path)) return false;
  const text = withoutInlineTests(path, (await listing.read(path)) ?? "");
  const hasTests = TRIES_AN_EXAMPLE.test(text) || (syntax !== undefined && outlineOf(text, syntax).tests.length > 0);
  return !hasTests && !language.loads.test(text);
}

/** The commands of a shell script or a Makefile. */
export function commandsOfScript(script: string): string[][] {
  const plain = script.replace(/^\s*#.*$|^\t[@+-]+/gm, "").replace(/\$\(dirname [^)]*\)/g, "$HERE");
  return commands(plain.replace(/\$[({]MAKE[)}]/g, "make"));
}

/** Whether a script is nothing but tests, whatever its name. It offers nothing, and takes no arguments. */
export function isOfAssertions(text: string): boolean {
  if (SERVES_OTHERS.test(text)) return false;
  return ASSERTS_AT_THE_TOP.test(text) || [ASSERTS, BEGINS, TRIES_AN_EXAMPLE].every((sign) => sign.test(text));
}

/** Those that a shell script or a Makefile runs. */
export async function checksRunBy(script: string, folders: string[], listing: Listing): Promise<string[]> {
  const checks: string[] = [];
  for (const path of filesRunBy(script, folders, listing))
    if (isNamedLikeACheck(path) || (await onlyStartsTests(path, folders, listing))) checks.push(path);
  return checks;
}

/** A program may offer to run its own tests, and those then name it in turn. */
async function onlyStartsTests(path: string, folders: string[], listing: Listing): Promise<boolean> {
  const text = /\.(ba)?sh$/.test(path) ? ((await listing.read(path)) ?? "") : "";
  const [test] = filesRunBy(text, folders, listing).filter(isTest);
  return test !== undefined && !/\$\{?[1@]/.test(text) && !(await listing.read(test))?.includes(basename(path));
}

export function filesRunBy(script: string, folders: string[], { files, artefacts }: Listing): string[] {
  const placesOf = (word: string): string[] =>
    folders.map((folder) => join(folder, word.replace(/^.*\$\{?\w*\}?\)?\//, ""))).filter((path) => files.has(path));
  return commandsOfScript(script)
    .flatMap((command) => executed(command, (word) => placesOf(word).length > 0))
    .flatMap(placesOf)
    .filter((path) => !artefacts?.has(path));
}

/** Those that a script imports or opens: its expected answers, and its assertions. */
export async function checksLoadedBy(script: string, folders: string[], listing: Listing): Promise<string[]> {
  const text = SCRIPT.test(script) ? ((await listing.read(script)) ?? "") : "";
  const names = [...text.matchAll(MENTION)].flatMap(([, path, module = ""]) =>
    path ? [path, `${path}.js`, `${path}.ts`, `${path}.json`] : `${module.replaceAll(".", "/")}.py`,
  );
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found: string[] = [];
  for (const path of new Set(paths.filter((one) => listing.files.has(one) && !listing.artefacts?.has(one)))) {
    const asserts = NAMED_LIKE_ASSERTIONS.test(basename(path)) && ASSERTS.test((await listing.read(path)) ?? "");
    if (asserts || (NAMED_LIKE_ANSWERS.test(basename(path)) && !SCRIPT.test(path))) found.push(path);
  }
  return found;
}
