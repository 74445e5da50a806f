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

/** These are some tool's own wherever they are. */
const OF_A_TOOL = /^(\..*|.*\.egg-info|htmlcov|CMakeFiles|site-packages|test-results)$/;
/** These hold nothing to keep at the top of a package. Deeper down, `reports` is as likely the name of a module. */
const SCRATCH = /^(vendor|venv|env|tmp|temp|coverage|logs?|cache|reports?|playwright-report)$/;
const DATA_OR_PROSE =
  /\.(json[c5l]?|ya?ml|toml|ini|cfg|conf|properties|xml|[ct]sv|sql|graphql|proto|mdx?|rst|txt|html?|s?css|svg|vue|svelte|j2|tm?pl)$/;
/** Nobody writes more by hand in one folder, in one session. */
const MOST_BY_HAND = 20;
/** In bytes. It may name an interpreter. */
const FIRST_LINE = 200;

/** `tracked` gives the files of the step's commit. */
export async function sortIgnored(
  writes: IgnoredWrite[],
  tree: Tree,
  tracked: () => Promise<string[]>,
): Promise<SortedWrites> {
  const isWritable = (path: string): boolean => isOfAKindPeopleWrite(tree.path, path) && !isDisposable(tree.path, path);
  const candidates = new Set(writes.flatMap(({ files }) => files.filter(isWritable)));
  if (candidates.size === 0) return { work: [], built: [] };
  for (const [path, rule] of await tree.rulesThatIgnore([...candidates]))
    if (rule && singlesOut(rule, path)) candidates.delete(path);

  const sources = (await tracked()).filter((path) => !isTest(path));
  const [names, places] = [new Set(sources.map(stemOf)), new Set(sources.map(withoutExtension))];
  const seemsMade = (path: string): boolean => !candidates.has(path) || names.has(stemOf(path));
  const work = writes.flatMap((write) => {
    const mayBeOutput = write.path.endsWith("/") && isTopOfPackage(tree.path, dirname(write.path));
    const output = mayBeOutput ? outputIn(write, tree.path, seemsMade) : [];
    // As `a.js` is compiled beside `a.ts`.
    const isCompiled = (path: string): boolean => places.has(withoutExtension(path));
    return write.files.filter((path) => candidates.has(path) && !output.includes(path) && !isCompiled(path));
  });
  const built = writes.filter(({ files }) => files.some((path) => candidates.has(path) && !work.includes(path)));
  return { work: [...new Set(work)], built: built.map(({ path }) => path) };
}

/**
 * A build names its files after their sources, puts maps and binaries beside them, or makes a great many. Each folder
 * is looked at alone, so that `build/release.py` is not taken for output because of `build/lib`.
 */
function outputIn({ path: top, files }: IgnoredWrite, root: string, seemsMade: (path: string) => boolean): string[] {
  const filled = files.filter((path) => lookAt(join(root, path))?.size);
  return [...new Set(files.map(dirname))].flatMap((folder) => {
    const inFolder = (path: string): boolean => dirname(path) === folder;
    const own = filled.filter(inFolder);
    const isCrowded = (`${folder}/` === top ? own : files).length > MOST_BY_HAND;
    return isCrowded || 2 * own.filter(seemsMade).length >= own.length ? files.filter(inFolder) : [];
  });
}

function isOfAKindPeopleWrite(root: string, path: string): boolean {
  const text = extname(path) === "" ? `${readInside(root, path, FIRST_LINE) ?? ""}` : "";
  return DATA_OR_PROSE.test(path) || (parserOf(path, text) ?? scriptLanguageOf(path, text)) !== undefined;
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

/** `coverage.xml` and `junit*.xml` are ignored on purpose. Work is caught by accident, by a rule such as `lib/` or `*.csv`. */
function singlesOut(rule: string, path: string): boolean {
  const name = basename(rule);
  return !rule.endsWith("/") && !/^\*+(\.\w+)?$/.test(name) && matcher([name])(basename(path));
}

function stemOf(path: string): string {
  return basename(path).replace(/\..*/, "");
}

function withoutExtension(path: string): string {
  return join(dirname(path), stemOf(path));
}
