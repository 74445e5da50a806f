import { CappedFile } from "../sandbox/capped-file.ts";
import type { Policy, Sandbox } from "../sandbox/sandbox.ts";
import { Secrets } from "../sandbox/secrets.ts";
import { formatDuration, LONGEST_TIMER } from "../sdk/duration.ts";
import { OutputExcerpt } from "./output-excerpt.ts";

export interface CommandOptions {
  /** The file for its output. */
  log: string;
  timeout: number;
  signal: AbortSignal;
  onOutput?: (stream: "stdout" | "stderr", chunk: Buffer) => void;
}

export interface Outcome {
  code: number;
  evidence: string;
  /** What went wrong, in a few words; absent when it exited 0. */
  failure?: string;
  /** The command could not run at all: its program is not on the PATH, or the sandbox did not start. */
  unable?: boolean;
  /** It was ended for passing a limit on memory, disk or processes. */
  overran?: boolean;
  timedOut?: boolean;
}

export const HOUR = 3_600_000;

/** Runs a shell command to its end. Throws if `signal` is aborted, once nothing of the command is left. */
export async function runCommand(
  sandbox: Sandbox,
  command: string,
  policy: Policy,
  options: CommandOptions,
): Promise<Outcome> {
  const { signal, timeout, onOutput } = options;
  signal.throwIfAborted();
  const log = new CappedFile(options.log);
  const evidence = new OutputExcerpt();
  const secrets = new Secrets().add(...(policy.secrets ?? []));
  let timedOut = false;
  try {
    const child = await sandbox.start(["sh", "-c", command], policy);
    const kill = (): void => child.kill();
    const timer = setTimeout(
      () => {
        timedOut = true;
        kill();
      },
      Math.min(timeout, LONGEST_TIMER),
    );
    signal.addEventListener("abort", kill);
    if (signal.aborted) kill();
    child.stdin.on("error", () => {}).end();
    const drain = async (stream: "stdout" | "stderr"): Promise<void> => {
      for await (const chunk of secrets.hideIn(child[stream])) {
        log.write(chunk);
        evidence.write(stream, chunk);
        onOutput?.(stream, chunk);
      }
    };
    const [{ code, problem, overran }] = await Promise.all([
      child.exit,
      Promise.allSettled([drain("stdout"), drain("stderr")]),
    ]);
    clearTimeout(timer);
    signal.removeEventListener("abort", kill);
    signal.throwIfAborted();

    const outcome = { code, evidence: evidence.end() };
    if (timedOut)
      return { ...outcome, timedOut, code: code || 124, failure: `timed out after ${formatDuration(timeout)}` };
    if (overran) return { ...outcome, code: code || 1, failure: overran, overran: true };
    if (problem) return { ...outcome, code: code || 1, failure: problem, unable: true };
    const missing = code === 127 ? missingProgram(outcome.evidence) : undefined;
    if (missing) return { ...outcome, unable: true, failure: notOnPath(missing) };
    if (code === 2 && NO_PIPEFAIL.test(outcome.evidence))
      return { ...outcome, unable: true, failure: bashOnly("pipefail") };
    return code === 0 ? outcome : { ...outcome, failure: `exited ${code}` };
  } finally {
    log.close();
  }
}

/** A name with a slash is a file in the tree, and its absence is the work's fault. */
function missingProgram(output: string): string | undefined {
  const [, name, viaEnv] =
    output.match(/(?:^|: )([^\s:]+): (?:command )?not found|env: ['‘]?([^\s'’:]+)['’]?: No such file/m) ?? [];
  const program = name ?? viaEnv;
  return program?.includes("/") ? undefined : program;
}

const BASH_WORDS = ["source", "[[", "pushd", "popd", "shopt", "declare", "mapfile", "let", "function"];
/** dash's words for its own command line, and not for a script in the tree. */
const NO_PIPEFAIL = /^sh: \d+: set: Illegal option -o pipefail$/m;

function bashOnly(word: string): string {
  const fix = word === "source" ? 'Write "." in its place' : "Wrap the command in bash -c '...'";
  return `"${word}" needs bash, and commands run in sh. ${fix}`;
}

function notOnPath(program: string): string {
  if (BASH_WORDS.includes(program)) return bashOnly(program);
  return `"${program}" is not on the PATH in the sandbox. Install it, have \`setup\` install it, or add its folder to the PATH`;
}
