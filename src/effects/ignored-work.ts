/**
 * Most of what an agent writes where git ignores it is a tool's output. The rest may be part of the work. Both are kept,
 * so this guess decides only whether a person is asked before a merge.
 */
import { basename, dirname, extname, join } from "node:path/posix";
import { MANIFESTS, parserOf, scriptLanguageOf } from "../ecosystems/conventions.ts";
import { lookAt, readStart } from "../git/files.ts";
import type { IgnoredWrite } from "../git/ignored-files.ts";
import { matcher } from "../git/patterns.ts";
import type { Tree } from "../git/tree.ts";
import { MadeFiles } from "./made-files.ts";

/** These are some tool's own wherever they are. */
const OF_A_TOOL =
  /^(.*\.(egg-info|log|pyc|o)|_build|_site|htmlcov|CMakeFiles|site-packages|test-results|_*screenshots_*|plots|(junit|TEST-).*\.xml|(cover(age)?|(test.?)?(results?|report))\.(xml|json|html))$/;
/** These hold nothing to keep at the top of a package. Deeper down, `reports` is as likely the name of a module. */
const SCRATCH = /^(vendor|venv|env|tmp|temp|coverage|logs?|cache|reports?|playwright-report)$/;
const DATA_OR_PROSE =
  /\.(json[c5l]?|ya?ml|toml|ini|cfg|conf|properties|xml|[ct]sv|sql|graphql|proto|mdx?|rst|txt|html?|s?css|vue|svelte|py[ix]|j2|jinja2?|erb|hbs|tm?pl)$/;
const PICTURE_OR_FONT = /\.(svg|png|jpe?g|gif|ico|webp|woff2?|[ot]tf)$/;
/** Where builds put a great many files. Projects also keep their own code in `lib` and `bin`. */
const OF_OUTPUT = /^(dist|build|out|output|target|obj|site|public|docs?|.*-(build|static))$/;
/** So many files in such a folder are a build's, and so many unexplained ones beside those that a build made. */
const [MANY_FILES, MANY_BESIDE_A_BUILD] = [20, 6];

/** `tracked` are the files of the step's commit. */
export async function workAmong(writes: IgnoredWrite[], tree: Tree, tracked: Iterable<string>): Promise<string[]> {
  const root = tree.path;
  const paths = writes.flatMap(({ files }) => files.filter((path) => !isDisposable(root, path)));
  if (paths.length === 0) return [];
  const rules = await tree.rulesThatIgnore(paths);
  const caught = new Set(rules.flatMap(([path, rule]) => (isOnPurpose(rule, path) ? [] : path)));
  const made = new MadeFiles(root, paths, tracked);
  const isCompiledInPlace = (path: string): boolean => dirname(made.sourceOf(path) ?? "/") === dirname(path);
  const mayBeWritten = (path: string): boolean =>
    DATA_OR_PROSE.test(path) ||
    (PICTURE_OR_FONT.test(path) && !isTopOfPackage(root, dirname(path))) ||
    isProgram(root, path);

  return byOutputFolder(writes).flatMap(({ path: top, files: all }) => {
    const files = all.filter((path) => caught.has(path));
    if (!top.endsWith("/")) return files.filter((path) => mayBeWritten(path) && !isCompiledInPlace(path));
    const isNamedLikeOutput = OF_OUTPUT.test(basename(top));
    // Below the top of a package, `lib` and `data` are the names of modules.
    if (!isNamedLikeOutput && !isTopOfPackage(root, dirname(top)))
      return files.filter((path) => !made.isCompiled(path));
    if (!files.some(mayBeWritten)) return [];
    const unexplained = files.filter((path) => !made.isMade(path));
    const explained = files.length - unexplained.length;
    const isMostlyOutput = isNamedLikeOutput && files.length > MANY_FILES && explained > 0;
    if (explained < unexplained.length && !isMostlyOutput) return files;
    // Such as `build/release.py` beside `build/lib`.
    const scripts = unexplained.filter((path) => `${dirname(path)}/` === top && isProgram(root, path));
    return scripts.length < MANY_BESIDE_A_BUILD ? scripts : [];
  });
}

/** Under a rule such as `build/**`, git names each thing in the folder by itself. */
function byOutputFolder(writes: IgnoredWrite[]): IgnoredWrite[] {
  const folders = new Map<string, string[]>();
  for (const { path, files } of writes) {
    const top = OF_OUTPUT.test(basename(dirname(path))) ? `${dirname(path)}/` : path;
    folders.set(top, [...(folders.get(top) ?? []), ...files]);
  }
  return [...folders].map(([path, files]) => ({ path, files }));
}

function isProgram(root: string, path: string): boolean {
  const text = extname(path) === "" ? readStart(root, path) : "";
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

/**
 * `_version.py`, `out-*.xml` and `.tox/` are ignored on purpose. Work is caught by accident, by a rule such as `lib/`,
 * `*.csv` or `.*`.
 */
function isOnPurpose(rule: string, path: string): boolean {
  const name = basename(rule);
  if (
    /(^|\/)\./.test(path) &&
    (name === ".*" ? /cache|coverage|benchmarks|\.(tox|next)\//.test(path) : /^[.*]/.test(name))
  )
    return true;
  return name !== ".*" && !rule.endsWith("/") && !/^(\*+(\.\w+)?)?$/.test(name) && matcher([name])(basename(path));
}
