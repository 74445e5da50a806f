/** Most of what an agent writes where git ignores it is a build's output. Source code there may be part of the work. */
import { dirname, extname, join } from "node:path/posix";
import { MANIFESTS, parserOf, scriptLanguageOf } from "../ecosystems/conventions.ts";
import { lookAt } from "../git/files.ts";
import type { IgnoredWrite } from "../git/ignored-files.ts";

/** Tools fill these at the top of a package. Deeper down, `build` is as likely the name of a module. */
const OUTPUT =
  /^(_?build([._-].*)?|cmake-build-.*|dist|out|target|obj|vendor|venv|env|tmp|temp|coverage|docs?|_?site|public)$/;
/** These are some tool's own wherever they are. */
const OF_A_TOOL = /^(\..*|.*\.egg-info|htmlcov|CMakeFiles|site-packages)$/;

/** The source files among these writes, less those in a folder that is usual for output. */
export function codeAmong(writes: IgnoredWrite[], root: string): string[] {
  const isTopOfPackage = (folder: string): boolean =>
    folder === "." || MANIFESTS.some((name) => lookAt(join(root, folder, name)));
  const isOutput = (path: string): boolean =>
    path
      .split("/")
      .some(
        (name, at, names) =>
          OF_A_TOOL.test(name) || (OUTPUT.test(name) && isTopOfPackage(dirname(names.slice(0, at + 1).join("/")))),
      );
  const isCode = (path: string): boolean =>
    extname(path) !== "" && (parserOf(path, "") ?? scriptLanguageOf(path, "")) !== undefined;
  return [...new Set(writes.flatMap(({ files }) => files))].filter((path) => isCode(path) && !isOutput(path));
}
