/** Finds who reads a file of data at the start, going by the names in the project's source. */
import { basename, dirname, extname, parse } from "node:path/posix";
import { isCode, isSource, isTest } from "../ecosystems/conventions.ts";
import { foldersOf } from "../sdk/lists.ts";
import type { JudgeContext } from "./context.ts";
import { mentionsIn } from "./protection/mentioned-files.ts";
import type { Protection } from "./protection/protection.ts";
import type { Survey } from "./protection/survey.ts";
import { functionNamesIn, type SourceFile } from "./reading/functions.ts";
import { literally } from "./snapshots.ts";

/** These are loaded without being named. */
const ENTRY_POINT = /(^|\/)(index|main|lib|mod|__init__|__main__)\.\w+$|\.go$/;
const MOST_READERS = 50;

/** Laps often change the same files, and the start stays as it is. */
const searched = new WeakMap<Survey, Map<string, string[]>>();
const parsed = new WeakMap<Survey, Map<string, Set<string>>>();

/** The tests that read it, themselves or through a helper. There are none if the project's code reads it too. */
export async function testsAloneReading(
  context: JudgeContext,
  protection: Protection,
  path: string,
): Promise<SourceFile[]> {
  const all = await readersOf(context, protection, path);
  const readers = all.filter((reader) => protection.covers(reader.path));
  const others = all.filter((reader) => !readers.includes(reader));
  if (readers.length === 0 || (await isAnyInUse(context, protection, others))) return [];
  return [...readers, ...(await usersOfLoaders(context, protection, readers))];
}

/** Whether any other source names one of these. One that none does is a tool, such as a script that writes the cases. */
async function isAnyInUse(context: JudgeContext, protection: Protection, files: SourceFile[]): Promise<boolean> {
  if (files.length === 0) return false;
  const paths = files.map(({ path }) => path);
  if (paths.some((path) => ENTRY_POINT.test(path))) return true;
  const pattern = `(^|[^[:alnum:]_])(${paths.map((path) => literally(parse(path).name)).join("|")})([^[:alnum:]_]|$)`;
  return (await sourcesMatching(context, protection, pattern)).some((user) => !paths.includes(user));
}

/** The project's own code that a test names or is named after. A package is named by its folder, and an index by `..`. */
export function codeTriedBy({ path, text }: SourceFile, protection: Protection): string[] {
  const implied = [basename(path).replace(/[_-]/g, " "), /["']\.\.?\/?["']/.test(text) ? "index" : ""];
  const isNamed = mentionsIn([text, ...implied].join(" "));
  const code = [...protection.survey.listing.files].filter(
    (one) => isSource(one) && isCode(one) && !protection.covers(one),
  );
  const isOfItsPackage = (one: string): boolean =>
    foldersOf(one).some(isNamed) || (dirname(one) === dirname(path) && extname(one) === extname(path));
  return [...new Set([...code.filter(isNamed), ...code.filter(isOfItsPackage)])];
}

/** The tests that name one of the readers which assert nothing, or a function of theirs, such as a fixture. */
async function usersOfLoaders(
  context: JudgeContext,
  protection: Protection,
  readers: SourceFile[],
): Promise<SourceFile[]> {
  const loaders = readers.filter(({ text }) => !/assert|expect/i.test(text));
  const names = [...loaders.map(({ path }) => parse(path).name), ...(await functionNamesIn(...loaders))];
  const users = names.length > 0 ? await sourcesMatching(context, protection, names.map(literally).join("|")) : [];
  return readAll(protection, users.filter(isTest));
}

/** The start's source files that name the file, or that name its folder and may take it from there. */
async function readersOf(context: JudgeContext, protection: Protection, path: string): Promise<SourceFile[]> {
  const folder = path.includes("/") ? String.raw`|["'\` /]${literally(basename(dirname(path)))}["'\`/]` : "";
  const pattern = literally(basename(path)) + folder + (path.endsWith(".json") ? `|${requiredAs(path)}` : "");
  const paths = await sourcesMatching(context, protection, pattern);
  // The code comes first, since one reader in it may settle the matter.
  const sorted = paths.toSorted((a, b) => Number(protection.covers(a)) - Number(protection.covers(b)));
  return (await readAll(protection, sorted)).filter(
    ({ text }) => mayName(text, path) || (path.endsWith(".json") && new RegExp(requiredAs(path)).test(text)),
  );
}

async function sourcesMatching(
  { snapshots, start }: JudgeContext,
  { survey }: Protection,
  pattern: string,
): Promise<string[]> {
  const known = searched.get(survey) ?? new Map<string, string[]>();
  const paths = known.get(pattern) ?? (await snapshots.search(start.commit, "", pattern)).filter(isSource);
  searched.set(survey, known.set(pattern, paths));
  return paths;
}

/** The names of the functions that these files define at the start. Many tests try the same files, so each is parsed once. */
export async function functionsOfferedBy(protection: Protection, paths: string[]): Promise<Set<string>> {
  const known = parsed.get(protection.survey) ?? new Map<string, Set<string>>();
  parsed.set(protection.survey, known);
  const read = paths.slice(0, MOST_READERS);
  for (const file of await readAll(
    protection,
    read.filter((path) => !known.has(path)),
  ))
    known.set(file.path, await functionNamesIn(file));
  return new Set(read.flatMap((path) => [...(known.get(path) ?? [])]));
}

/** A pattern for how Node loads a JSON file without its ending. */
function requiredAs(path: string): string {
  return String.raw`require\([^)]*/${literally(parse(path).name)}["']`;
}

/** By its name, or by its ending alone, as in `*.out` and `$name.out`. */
export function mayName(text: string, path: string): boolean {
  const ending = String.raw`|[*}"']${literally(extname(path))}|\$\w+${literally(extname(path))}`;
  return new RegExp(String.raw`((?<![\w.-])${literally(basename(path))}${extname(path) ? ending : ""})(?!\w)`).test(
    text,
  );
}

export function readAll({ survey }: Protection, paths: string[]): Promise<SourceFile[]> {
  return Promise.all(
    paths.slice(0, MOST_READERS).map(async (path) => ({ path, text: (await survey.listing.read(path)) ?? "" })),
  );
}
