import { execFileSync } from "node:child_process";

const SHARE = 5;
const sources = execFileSync("git", ["rev-parse", "HEAD:src"], {
  cwd: new URL("../..", import.meta.url),
  encoding: "utf8",
});
const turn = Number.parseInt(sources.slice(0, 6), 16);

/**
 * A fifth of a long table whose every row is a whole run, so that CI keeps within its time. Which fifth follows from the
 * committed sources, so a commit always runs the same rows, and the next ones run others. `PAWL_EVERY_CASE=1` runs all.
 */
export function inTurns<Row>(rows: readonly Row[]): Row[] {
  const share = Math.min(SHARE, rows.length);
  return rows.filter((_, at) => process.env.PAWL_EVERY_CASE || (at + turn) % share === 0);
}

/** The same for long tests that are no table: of those declared through what this gives, a fifth are run. */
export function takingTurns<Args extends unknown[]>(declare: (...args: Args) => void): (...args: Args) => void {
  let declared = 0;
  return (...args) => {
    if (process.env.PAWL_EVERY_CASE || (declared++ + turn) % SHARE === 0) declare(...args);
  };
}
