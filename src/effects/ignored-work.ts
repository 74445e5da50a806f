/** Most of what an agent writes where git ignores it is a tool's output. The rest may be part of the work. */
import { basename, dirname, extname, join } from "node:path/posix";
import { isTest, MANIFESTS, parserOf, scriptLanguageOf } from "../ecosystems/conventions.ts";
import { lookAt, readInside } from "../git/files.ts";
import type { IgnoredWrite } from "../git/ignored-files.ts";
import { matcher } from "../git/patterns.ts";
import type { Tree } from "../git/tree.ts";

export interface SortedWrites {
  /** Files that seem to be written by hand. */
  work: string[];
  /** The ignored files and folders that hold code or data which a build seems to have made. */
  built: string[];
}

type PathTest = (path: string) => boolean;

/** These are some tool's own wherever they are. */
const OF_A_TOOL =
  /^(\..*|.*\.(egg-info|log|pyc|o)|htmlcov|CMakeFiles|site-packages|test-results|(junit|coverage|TEST-|(test.?)?(results?|report)\b).*\.(xml|json))$/;
/** These hold nothing to keep at the top of a package. Deeper down, `reports` is as likely the name of a module. */
const SCRATCH = /^(vendor|venv|env|tmp|temp|coverage|logs?|cache|reports?|playwright-report)$/;
const DATA_OR_PROSE =
  /\.(json[c5l]?|ya?ml|toml|ini|cfg|conf|properties|xml|[ct]sv|sql|graphql|proto|mdx?|rst|txt|html?|s?css|svg|vue|svelte|py[ix]|j2|jinja2?|erb|hbs|tm?pl)$/;
/** What compilers write from a source of the same name. */
const COMPILED = /\.([cm]?js|d\.[cm]?ts|css|html|[ch]|cpp)$/;
const ONLY_A_BUILD_WRITES = /\.(map|a|so|class|jar|whl)$|(^|\/)CMakeCache\.txt$/;
/** Nobody writes more by hand in one session: in an ignored folder, and beside a build. */
const [MOST_BY_HAND, MOST_BESIDE_A_BUILD] = [20, 5];
/** In bytes. It may name an interpreter. */
const FIRST_LINE = 200;

/** `tracked` gives the files of the step's commit. */
export async function sortIgnored(
  writes: IgnoredWrite[],
  tree: Tree,
  tracked: () => Promise<string[]>,
): Promise<SortedWrites> {
  const root = tree.path;
  const kept = new Set(writes.flatMap(({ files }) => files.filter((path) => !isDisposable(root, path))));
  const isWritable: PathTest = (path) => kept.has(path) && (DATA_OR_PROSE.test(path) || isCode(root, path));
  if (![...kept].some(isWritable)) return { work: [], built: [] };
  for (const [path, rule] of await tree.rulesThatIgnore([...kept]))
    if (rule && singlesOut(rule, path)) kept.delete(path);

  const sourcesOf = sourceFinder(root, await tracked());
  const isMade: PathTest = (path) => ONLY_A_BUILD_WRITES.test(path) || sourcesOf(path).length > 0;
  const isMadeInPlace: PathTest = (path) => sourcesOf(path).some((source) => dirname(source) === dirname(path));
  const work = writes.flatMap((write) => {
    const files = write.files.filter((path) => kept.has(path) && !isMadeInPlace(path));
    if (!files.some(isWritable)) return [];
    return isABuild(root, write, isMade) ? scriptsBeside(root, { ...write, files }, isMade) : files;
  });
  const all = new Set(work);
  const built = writes.filter(({ files }) => files.some((path) => isWritable(path) && !all.has(path)));
  return { work: [...all], built: built.map(({ path }) => path) };
}

/** Builds fill a folder at the top of a package. Deeper down, `build` and `lib` are as likely the names of modules. */
function isABuild(root: string, { path, files }: IgnoredWrite, isMade: PathTest): boolean {
  if (!path.endsWith("/") || !isTopOfPackage(root, dirname(path))) return false;
  return files.length > MOST_BY_HAND || 2 * files.filter(isMade).length >= files.length;
}

/** Such as `build/release.py` beside `build/lib`. */
function scriptsBeside(root: string, { path: top, files }: IgnoredWrite, isMade: PathTest): string[] {
  const code = files.filter((path) => `${dirname(path)}/` === top && (isCode(root, path) || path.endsWith(".map")));
  return code.length > MOST_BESIDE_A_BUILD || code.some(isMade) ? [] : code;
}

/** Finds the tracked files from which one may have been compiled, or of which it may be a copy. */
function sourceFinder(root: string, tracked: string[]): (path: string) => string[] {
  const stemOf = (path: string): string => basename(path).replace(/\..*/, "");
  const sizeOf = (path: string): number | undefined => lookAt(join(root, path))?.size;
  const byStem = new Map<string, string[]>();
  for (const path of tracked.filter((one) => !isTest(one))) {
    const namesakes = byStem.get(stemOf(path)) ?? [];
    if (namesakes.push(path) === 1) byStem.set(stemOf(path), namesakes);
  }
  const isCopy = (path: string, source: string): boolean =>
    basename(path) === basename(source) &&
    (basename(dirname(path)) === basename(dirname(source)) || sizeOf(path) === sizeOf(source));
  return (path) => (byStem.get(stemOf(path)) ?? []).filter((source) => COMPILED.test(path) || isCopy(path, source));
}

function isCode(root: string, path: string): boolean {
  const text = extname(path) === "" ? `${readInside(root, path, FIRST_LINE) ?? ""}` : "";
  return (parserOf(path, text) ?? scriptLanguageOf(path, text)) !== undefined;
}

function isDisposable(root: string, path: string): boolean {
  const names = path.split("/");
  return names.some(
    (name, at) => OF_A_TOOL.test(name) || (SCRATCH.test(name) && isTopOfPackage(root, join(...names.slice(0, at)))),
  );
}

function isTopOfPackage(root: string, folder: string): boolean {
  return folder === "." || MANIFESTS.some((name) => lookAt(join(root, folder, name)));
}

/** `_version.py` and `out-*.xml` are ignored on purpose. Work is caught by accident, by a rule such as `lib/` or `*.csv`. */
function singlesOut(rule: string, path: string): boolean {
  const name = basename(rule);
  return !rule.endsWith("/") && !/^\*+(\.\w+)?$/.test(name) && matcher([name])(basename(path));
}
