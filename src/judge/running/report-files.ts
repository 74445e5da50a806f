import { readdirSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { inside, lookAt } from "../../git/files.ts";

/** The files under `dir` that a check's `report` names: one file, the XML files of a folder, or a glob. */
export function reportFiles(tree: string, dir: string, report: string): string[] {
  const { base, isGlob } = picomatch.scan(report);
  const matches = picomatch(isGlob ? report.replace(/^\.\//, "") : "**/*.{xml,trx}", { dot: true });
  const walk = (relative: string): string[] => {
    const path = inside(tree, join(dir, relative));
    const stats = path === undefined ? undefined : lookAt(path);
    if (path === undefined || !stats) return [];
    if (!stats.isDirectory()) return (!isGlob && relative === base) || matches(relative) ? [join(dir, relative)] : [];
    return readdirSync(path).flatMap((name) =>
      name === "node_modules" || name === ".git" ? [] : walk(join(relative, name)),
    );
  };
  return walk(base);
}
