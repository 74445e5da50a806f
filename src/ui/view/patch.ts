import type { StoredRun } from "../../engine/stored-run.ts";
import type { Git } from "../../git/git.ts";
import { countLines, type LineCounts, requireSnapshot, totalOf, visible } from "./diff.ts";

export interface FilePatch extends LineCounts {
  /** Absent until it is asked for. */
  lines?: string[];
  /** Some of its lines, or the end of one, were left out. */
  cut?: boolean;
}

/** A diff of bounded size: the list of files, and the lines of the first few or of the one that was asked for. */
export interface Patch {
  from: string;
  to: string;
  total: { files: number; added: number; removed: number };
  files: FilePatch[];
}

const MOST = { files: 500, filesAtOnce: 20, linesAtOnce: 1500, lines: 5000, width: 2000 };

export async function patchOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { from, to, file }: { from: string; to: string; file?: number },
): Promise<Patch> {
  // Past the threshold git takes a file for binary, and so never prints it.
  const git = run.store(env).git.with({}, undefined, ["-c", "core.bigFileThreshold=2m", "--literal-pathspecs"]);
  for (const commit of [from, to]) await requireSnapshot(run, git, commit);
  const compare = ["diff-tree", "-r", "--no-renames", from, to];
  const all = await countLines(git, from, to);

  let room = MOST.linesAtOnce;
  const files = all.slice(0, MOST.files).map(async (change, index): Promise<FilePatch> => {
    const size = change.added + change.removed;
    const wanted = file === undefined ? index < MOST.filesAtOnce && size <= room : index === file;
    if (wanted) room -= size;
    return { ...change, ...(wanted && (await linesOf(git, compare, change.path))), path: visible(change.path) };
  });
  return { from, to, total: totalOf(all), files: await Promise.all(files) };
}

async function linesOf(git: Git, compare: string[], path: string): Promise<Pick<FilePatch, "lines" | "cut">> {
  const text = `${await git.bytes([...compare, "-p", "--", path])}`;
  // A name that is not UTF-8 cannot be given back to git.
  if (!text) return { lines: [], cut: true };
  const all = text.slice(0, -1).split("\n");
  const body = all.findIndex((line) => line.startsWith("@@"));
  const modes = all.slice(0, body < 0 ? undefined : body).filter((line) => /^(old|new|deleted) .*mode/.test(line));
  const lines = [...modes, ...(body < 0 ? [] : all.slice(body, body + MOST.lines))];
  return {
    lines: lines.map((line) => visible(line.slice(0, MOST.width))),
    cut: (body >= 0 && all.length > body + MOST.lines) || lines.some((line) => line.length > MOST.width),
  };
}
