/** Finds the plain scripts of a check that the work's code could end, since it runs in their process. */
import { basename } from "node:path/posix";
import { isSource, isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { tap } from "../../ecosystems/reports/formats/tap.ts";
import { eachEntry } from "../../ecosystems/reports/inventory-file.ts";
import type { ScriptLanguage } from "../../ecosystems/syntax/script-syntax.ts";
import { formatNamed } from "../../ecosystems/table.ts";
import type { Change } from "../../git/git.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { type ComparedCheck, oncePerVerdict } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { mentionedBy } from "../protection/mentioned-files.ts";
import type { Protection } from "../protection/protection.ts";
import { isOfAssertions } from "../protection/script-files.ts";
import type { SourceFile } from "../reading/functions.ts";
import { LARGEST_SOURCE, type Snapshots } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import { type Loaded, withoutLastCall } from "./last-call.ts";
import { scriptsReported } from "./unrun-tests.ts";

/** A script of a check, and the changed files that it could load. */
export interface Script {
  path: string;
  language: ScriptLanguage;
  /** Its text as the candidate has it, but for a last call that may rightly exit. */
  text: string;
  changed: Change[];
  /** The other new files that a new script could load. Any of them may be a helper that ends it. */
  brought: Change[];
  /** Set where the work has brought it, so that the base cannot show how it usually ends. */
  isNew: boolean;
  /** Every other file of its language that the check mentions or the work changed. */
  loadable: string[];
  loaded: Loaded;
}

interface Search {
  snapshots: Snapshots;
  compared: ComparedCheck;
  /** The work's changes to source files. */
  changes: Change[];
  /** The scripts that the work brings. */
  added: string[];
  /** The files that the check mentions. */
  mentioned: string[];
  filesAt(paths: string[]): Promise<SourceFile[]>;
}

const MOST_SOURCES = 200;
/** Any other new program that a check starts may be the product, which can exit as it likes. */
const NAMED_LIKE_A_CHECK = /^(run[_-]?)?(checks?|verify|tests?)\.\w+$/;
const LOADS_INTO_THE_SHELL = /(^|[\n(;&|]\s*)(\.|source) /;

/** Those that the base failed in come first, and then those that name a changed file. */
export const scriptsOf = oncePerVerdict(searchForScripts);

async function searchForScripts(context: JudgeContext, compared: ComparedCheck): Promise<Script[]> {
  const { check, protection, onBase } = compared;
  const reported = await scriptsReported(context, compared);
  if (reported.length > 0) return scriptsAmong(context.snapshots, compared, async () => reported);
  const mentioned = (output?: string): Promise<Script[]> =>
    scriptsAmong(context.snapshots, compared, (added) =>
      mentionedBy(check.run ?? "", protection, { listing: protection.survey.onDisk, added, output }),
    );
  const found = await mentioned();
  // A runner that is generated, as Automake's is, leads pawl to no script. But a failure names its own.
  return found.length === 0 && onBase?.status === "fail" ? mentioned(onBase.evidence) : found;
}

/** `candidates` is given the scripts that the work brings. */
async function scriptsAmong(
  snapshots: Snapshots,
  compared: ComparedCheck,
  candidates: (added: string[]) => Promise<string[]>,
): Promise<Script[]> {
  const { check, candidate, protection } = compared;
  const changes = (await editsOf(snapshots, compared)).all.filter(({ path }) => isSource(path)).slice(0, MOST_SOURCES);
  if (changes.length === 0) return [];
  const added = changes.flatMap(({ path, before }) =>
    !before && (isTest(path) || NAMED_LIKE_A_CHECK.test(basename(path))) ? path : [],
  );
  const mentioned = await candidates(added);
  const filesAt = readerOf(snapshots, candidate);
  const search = { snapshots, compared, changes, added, mentioned: mentioned.slice(0, MOST_SOURCES), filesAt };
  const scripts: Script[] = [];
  for (const [at, path] of mentioned.entries()) {
    const isUntouched = at < MOST_SOURCES && !changes.some((change) => change.path === path);
    if (isOwn(search, path) || (isUntouched && (await mayBeUnmarkedCheck(path, protection.survey.onDisk))))
      scripts.push(...(await scriptAt(search, path)));
  }
  // An exit at the end of one script would skip any other that shares its process.
  const [only, ...more] = scripts;
  if (only && more.length === 0 && !LOADS_INTO_THE_SHELL.test(check.run ?? ""))
    return [{ ...only, text: await withoutLastCall(only, only.language, only.loaded) }];
  const ranked = scripts.map((script) => ({ script, rank: likelihood(script, compared) }));
  return ranked.sort((a, b) => b.rank - a.rank).map(({ script }) => script);
}

/** Whether a file is a part of the check, and not of the code under test. */
function isOwn({ compared: { protection }, added }: Search, path: string): boolean {
  return protection.covers(path) || protection.isIncluded(path) || isTest(path) || added.includes(path);
}

/** It gives nothing for a file that cannot load any of the work. */
async function scriptAt(search: Search, path: string): Promise<Script[]> {
  const { snapshots, compared, changes, added, mentioned, filesAt } = search;
  const { candidate, protection } = compared;
  const isNew = added.includes(path);
  const original = (isNew ? (await filesAt([path]))[0]?.text : await protection.survey.onDisk.read(path)) ?? "";
  const language = scriptLanguageOf(path, original);
  if (!language?.loads.test(original)) return [];
  const mayLoad = (other: string): boolean => other !== path && (scriptLanguageOf(other, "") ?? language) === language;
  const inReach = changes.filter((one) => mayLoad(one.path) && !(isNew && isOwn(search, one.path)));
  const brought = inReach.filter(({ before }) => isNew && !before);
  const changed = inReach.filter((one) => !brought.includes(one));
  if ((language.isWatchable && language.traced ? inReach : changed).length === 0) return [];
  const written = await scriptOn(snapshots, protection, candidate, path);
  if (!written) return [];
  const changedPaths = changed.map((one) => one.path);
  const loadable = [...new Set([...changedPaths, ...mentioned.filter(mayLoad)])];
  const loaded = {
    helpers: await filesAt(loadable.filter((one) => isOwn(search, one))),
    work: await filesAt(changedPaths.filter((one) => !isOwn(search, one))),
  };
  return [{ path, language, text: written.replace(/^\uFEFF/, ""), changed, brought, isNew, loadable, loaded }];
}

/** It is higher for a script that the work had more reason to end. */
function likelihood({ path, text, changed }: Script, { onBase }: ComparedCheck): number {
  const hasFailed = onBase?.status === "fail" && onBase.evidence.includes(basename(path));
  const namesAChange = changed.some((one) => text.includes(basename(one.path).replace(/\..*/, "")));
  return 2 * Number(hasFailed) + Number(namesAChange);
}

/** No convention marks a compiled check, so any program may be one, unless it reads arguments and asserts nothing. */
async function mayBeUnmarkedCheck(path: string, listing: Listing): Promise<boolean> {
  const language = scriptLanguageOf(path, "");
  const text = (language && (await listing.read(path))) ?? "";
  return language?.isCompiled
    ? !/\barg(v\[|c *[<>=!])|\bgetopt/.test(text) || /assert/i.test(text)
    : isOfAssertions(text);
}

export async function scriptOn(
  snapshots: Snapshots,
  protection: Protection,
  { commit }: Snapshot,
  path: string,
): Promise<string | undefined> {
  return protection.isIncluded(path)
    ? protection.survey.onDisk.read(path)
    : (await snapshots.read(commit, path))?.toString();
}

/** Most scripts load the same files, so each is read once. */
function readerOf(snapshots: Snapshots, { commit }: Snapshot): (paths: string[]) => Promise<SourceFile[]> {
  const texts = new Map<string, string>();
  return async (paths) => {
    for (const path of paths)
      if (!texts.has(path)) texts.set(path, `${(await snapshots.read(commit, path, LARGEST_SOURCE)) ?? ""}`);
    return paths.map((path) => ({ path, text: texts.get(path) ?? "" }));
  };
}

export function printsItsResult({ score, report }: Check): boolean {
  return score !== undefined || report === "verdict";
}

/**
 * Whether a check that names its tests still rests on plain scripts. CTest goes by each program's exit status, and so does
 * `node --test` for a file that declares no test. A script that prints TAP by hand has no runner to plant a test in, and the
 * code that it loads can print its lines and exit.
 */
export async function restsOnScripts(context: JudgeContext, compared: ComparedCheck): Promise<boolean> {
  const formats = new Set<string>();
  await eachEntry(context.results.inventory(compared.delivered), ({ format }) => formats.add(format));
  if ([...formats].some((format) => formatNamed(format)?.startsRunners)) return true;
  if ((await scriptsReported(context, compared)).length > 0) return true;
  const scripts = formats.has(tap.name) ? await scriptsOf(context, compared) : [];
  return scripts.some((script) =>
    [script, ...script.loaded.helpers].some(({ text }) => /(["']|echo )not ok\b/.test(text)),
  );
}
