import type { StoredRun } from "../../engine/stored-run.ts";
import type { Git } from "../../git/git.ts";
import { countLines, type LineCounts, requireSnapshot, totalOf } from "./diff.ts";
import { visible } from "./visible.ts";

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

interface PatchQuery {
  from: string;
  to: string;
  /** The index of the one file whose lines are wanted. */
  file?: number;
  /** How many unchanged lines stand around each change. */
  context?: number;
  /** Paths that have to be listed, however many files there are. */
  needed: string[];
}

const MODES: Record<string, string> = {
  100644: "an ordinary file",
  100755: "an executable file",
  120000: "a symbolic link",
  160000: "a submodule",
};
const TENSES: Record<string, string> = { old: "It was", deleted: "It was", new: "It is now" };

export async function patchOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { from, to, file, context = 3, needed }: PatchQuery,
): Promise<Patch> {
  const git = await gitFor(run, env, [from, to]);
  const all = await countLines(git, from, to);

  let room = MOST.linesAtOnce;
  const files = toList(all, new Set(needed)).map(async (change, index): Promise<FilePatch> => {
    const { path, oldPath, added, removed } = change;
    const wanted = file === undefined ? index < MOST.filesAtOnce && added + removed <= room : index === file;
    if (wanted) room -= added + removed;
    const lines =
      wanted && (await linesOf(git, ["diff", `-U${context}`, from, to, "--", path, ...(oldPath ? [oldPath] : [])]));
    return { ...change, ...lines, path: visible(path), oldPath: oldPath && visible(oldPath) };
  });
  return { from, to, total: totalOf(all), files: await Promise.all(files) };
}

/** Of too many files, those that are needed come first, and then changes to old files, since new ones may be generated. */
function toList(all: LineCounts[], needed: Set<string | undefined>): LineCounts[] {
  const rank = ({ path, oldPath, status }: LineCounts): number =>
    needed.has(path) || needed.has(oldPath) ? 0 : status === "added" ? 2 : 1;
  const listed = new Set(all.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST.files));
  return all.filter((file) => listed.has(file));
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
  // A file that becomes a link, or the reverse, is two diffs in one.
  const parts = `${bytes}`.replace(/\n$/, "").split(/\n(?=diff --git )/);
  const all = parts.flatMap((part) => withoutHeader(part.split("\n")));
  const lines = all.slice(0, MOST.lines);
  const isLong = bytes.length === MOST.bytes || all.length > MOST.lines;
  return {
    lines: lines.map((line) => visible(line.slice(0, MOST.width))),
    cut: isLong || lines.some((line) => line.length > MOST.width),
  };
}

/** Of git's header only the modes are left, in words. The badge already says that an ordinary file is new or deleted. */
function withoutHeader(lines: string[]): string[] {
  const body = lines.findIndex((line) => line.startsWith("@@"));
  const modes = lines.slice(0, body < 0 ? undefined : body).flatMap((line) => {
    const [, when = "", mode = ""] = /^(old|new|deleted) (?:file )?mode (\d+)$/.exec(line) ?? [];
    return mode && !line.endsWith("file mode 100644") ? `${TENSES[when]} ${MODES[mode]}.` : [];
  });
  return [...modes, ...(body < 0 ? [] : lines.slice(body))];
}
