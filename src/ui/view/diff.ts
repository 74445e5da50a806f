import type { StoredRun } from "../../engine/stored-run.ts";
import { decode, type Git } from "../../git/git.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import type { Session } from "../../sdk/nouns.ts";
import type { Input } from "../../sdk/protocol.ts";
import { patchOfIgnored } from "./ignored-patch.ts";
import { stepsOf } from "./steps.ts";
import type { Tone } from "./tones.ts";
import { visible } from "./visible.ts";

const TONES: [RegExp, Tone][] = [
  [/^(diff |--- |\+\+\+ )/, "bold"],
  [/^\+/, "good"],
  [/^-/, "bad"],
  [/^(@@|index )/, "dim"],
];

/** All that the run has kept, unless one of the first four says otherwise. */
export interface DiffOptions {
  lap?: string;
  commit?: string;
  ignoredWork?: boolean;
  ignored?: string;
  stat?: boolean;
}

/** The lines of a diff, with no control character left in them. */
export async function diffOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { lap, commit, ignoredWork, ignored: under, stat }: DiffOptions,
): Promise<string[]> {
  if (ignoredWork || under !== undefined)
    return (await patchOfIgnored(run, env, { under, stat })).split("\n").slice(0, -1).map(visible);
  const { git } = run.store(env);
  const [from, to] =
    lap === undefined
      ? [run.started.origin.base.commit, commit ?? run.ledger().standing.snapshot.commit]
      : endsOfLap(run, lap);
  await requireSnapshot(run, git, to);
  const text = await git.text(["diff", ...(stat ? ["--stat"] : []), from, to]);
  return text === "" ? [] : text.split("\n").map(visible);
}

export interface LineCounts {
  path: string;
  status: "added" | "deleted" | "renamed" | "modified";
  /** The path that a renamed file had. */
  oldPath?: string;
  /** Absent for a file that was deleted. */
  blob?: string;
  added: number;
  removed: number;
  /** It is binary, and so has no lines to count. */
  opaque: boolean;
}

const STATUSES: Record<string, LineCounts["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** The files that differ between two commits, as `git diff` finds them. Every display takes its totals from here. */
export async function countLines(git: Git, from: string, to: string): Promise<LineCounts[]> {
  const fields = (await git.fields(["diff", "-z", "--raw", "--no-abbrev", "--numstat", from, to])).reverse();
  const next = (): string => decode(fields.pop() ?? "");
  const files: Omit<LineCounts, "added" | "removed" | "opaque">[] = [];
  while (fields.at(-1)?.startsWith(":")) {
    const [, , , blob = "", letter = ""] = next().split(" ");
    const status = STATUSES[letter.charAt(0)] ?? "modified";
    const oldPath = status === "renamed" ? next() : undefined;
    files.push({ path: next(), status, oldPath, blob: status === "deleted" ? undefined : blob });
  }
  // The counts follow in the same order. Those of a renamed file have its two paths as fields of their own.
  return files.map((file) => {
    const [added, removed] = next().split("\t");
    if (file.status === "renamed") fields.length -= 2;
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0, opaque: added === "-" };
  });
}

export function totalOf(files: LineCounts[]): { files: number; added: number; removed: number } {
  const sum = (side: "added" | "removed"): number => files.reduce((total, file) => total + file[side], 0);
  return { files: files.length, added: sum("added"), removed: sum("removed") };
}

export async function requireSnapshot(run: StoredRun, git: Git, commit: string): Promise<void> {
  if (!/^[0-9a-f]{4,64}$/.test(commit) || !(await git.maybe(["rev-parse", "--verify", "-q", `${commit}^{commit}`])))
    throw new UsageError(`${run.name} has no snapshot ${commit}.`);
}

export function toneOf(line: string): Tone | undefined {
  return TONES.find(([pattern]) => pattern.test(line))?.[1];
}

function endsOfLap(run: StoredRun, lap: string): [string, string] {
  const sessions = stepsOf(run.journal.read(), (_, inLap) => inLap === Number(lap)).flatMap(({ result }) =>
    result?.name === "session" || result?.name === "exec" ? [result] : [],
  );
  const [first, last] = [
    sessions[0]?.input as Input<"session"> | undefined,
    sessions.at(-1)?.output as Session | undefined,
  ];
  if (!first || !last?.snapshot)
    throw new UsageError(`${run.name} has no lap ${lap}. See its laps with: pawl log ${run.name}`);
  return [first.snapshot.commit, last.snapshot.commit];
}
