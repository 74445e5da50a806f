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

const MOST = { files: 500, filesAtOnce: 20, linesAtOnce: 1500, lines: 5000, width: 2000, bytes: 2 * 1024 * 1024 };

export async function patchOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { from, to, file }: { from: string; to: string; file?: number },
): Promise<Patch> {
  const git = await gitFor(run, env, [from, to]);
  const all = await countLines(git, from, to);

  let room = MOST.linesAtOnce;
  const files = all.slice(0, MOST.files).map(async (change, index): Promise<FilePatch> => {
    const { path, oldPath, added, removed } = change;
    const wanted = file === undefined ? index < MOST.filesAtOnce && added + removed <= room : index === file;
    if (wanted) room -= added + removed;
    const lines = wanted && (await linesOf(git, ["diff", from, to, "--", path, ...(oldPath ? [oldPath] : [])]));
    return { ...change, ...lines, path: visible(path), oldPath: oldPath && visible(oldPath) };
  });
  return { from, to, total: totalOf(all), files: await Promise.all(files) };
}

/** The diff with nothing left out, as `git diff` prints it. */
export async function wholePatchOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { from, to }: { from: string; to: string },
): Promise<string> {
  return `${await (await gitFor(run, env, [from, to])).bytes(["diff", from, to])}`;
}

async function gitFor(run: StoredRun, env: NodeJS.ProcessEnv, commits: string[]): Promise<Git> {
  const git = run.store(env).git.with({}, undefined, ["--literal-pathspecs"]);
  for (const commit of commits) await requireSnapshot(run, git, commit);
  return git;
}

async function linesOf(git: Git, command: string[]): Promise<Pick<FilePatch, "lines" | "cut">> {
  const bytes = await git.bytes(command, { most: MOST.bytes });
  // A name that is not UTF-8 cannot be given back to git.
  if (bytes.length === 0) return { lines: [], cut: true };
  const all = `${bytes}`.replace(/\n$/, "").split("\n");
  const body = all.findIndex((line) => line.startsWith("@@"));
  // The badge says that a file is new or deleted, so its mode is shown only if it is not an ordinary one.
  const isMode = (line: string): boolean =>
    /^(old|new|deleted) .*mode/.test(line) && !line.endsWith("file mode 100644");
  const modes = all.slice(0, body < 0 ? undefined : body).filter(isMode);
  const lines = [...modes, ...(body < 0 ? [] : all.slice(body, body + MOST.lines))];
  const isLong = bytes.length === MOST.bytes || (body >= 0 && all.length > body + MOST.lines);
  return {
    lines: lines.map((line) => visible(line.slice(0, MOST.width))),
    cut: isLong || lines.some((line) => line.length > MOST.width),
  };
}
