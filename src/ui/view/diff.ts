import type { StoredRun } from "../../engine/stored-run.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import type { Session } from "../../sdk/nouns.ts";
import type { Input } from "../../sdk/protocol.ts";
import { stepsOf } from "./steps.ts";
import type { Tone } from "./tones.ts";

const TONES: [RegExp, Tone][] = [
  [/^(diff |--- |\+\+\+ )/, "bold"],
  [/^\+/, "good"],
  [/^-/, "bad"],
  [/^(@@|index )/, "dim"],
];

/** All that the run has kept, unless `lap` or `commit` says otherwise. */
export interface DiffOptions {
  lap?: string;
  commit?: string;
  stat?: boolean;
}

/** The lines of a diff, with no control character left in them. */
export async function diffOf(
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  { lap, commit, stat }: DiffOptions,
): Promise<string[]> {
  const { git } = run.store(env);
  const [from, to] =
    lap === undefined
      ? [run.started.origin.base.commit, commit ?? run.ledger().standing.snapshot.commit]
      : endsOfLap(run, lap);
  if (!/^[0-9a-f]+$/.test(to) || !(await git.maybe(["rev-parse", "--verify", "--quiet", `${to}^{commit}`])))
    throw new UsageError(`${run.name} has no snapshot ${to}.`);
  const text = await git.text(["diff", ...(stat ? ["--stat"] : []), from, to]);
  return text === "" ? [] : text.split("\n").map(visible);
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

/** In a diff, a control character is shown and not dropped: it is part of the change. */
export function visible(line: string): string {
  return line.replace(/[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu, (char) => {
    const code = char.charCodeAt(0);
    return code < 32 ? `^${String.fromCharCode(code + 64)}` : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}
