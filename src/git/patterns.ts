import { join } from "node:path/posix";
import picomatch from "picomatch";

export type Matcher = (path: string) => boolean;

/** Matches paths in the tree against globs written relative to `dir`. A folder's name covers what is in it. */
export function matcher(patterns: string[], dir = "."): Matcher {
  if (patterns.length === 0) return () => false;
  const exact = patterns.map((pattern) => join(dir, pattern).replace(/\/$/, ""));
  const prefix = dir.replace(/[\\*?[\]{}()!+@]/g, "\\$&");
  const globs = patterns.map((pattern) => join(prefix, pattern).replace(/\/$/, ""));
  const matches = picomatch(
    globs.flatMap((glob) => (glob === "." ? "**" : [glob, `${glob}/**`])),
    { dot: true },
  );
  // A name such as app/[id].ts is also taken as it is written.
  return (path) => exact.includes(path) || matches(path);
}

/** Like `matcher`, where `!pattern` takes paths out again. */
export function selector(patterns: string[], dir = "."): Matcher {
  const { plain, negated } = split(patterns);
  const [chosen, excepted] = [matcher(plain.length > 0 ? plain : ["**"], dir), matcher(negated, dir)];
  return (path) => chosen(path) && !excepted(path);
}

export function split(patterns: string[]): { plain: string[]; negated: string[] } {
  return {
    plain: patterns.filter((pattern) => !pattern.startsWith("!")),
    negated: patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1)),
  };
}
