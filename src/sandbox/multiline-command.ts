/**
 * The shell takes a script's exit status from its last line alone. A check of several lines fails with any of them.
 * `set -e` would not do: it goes on after `a && b`, and is off in a function whose caller tests its status.
 */
import type { AndOr, CompoundList, PipelineNode, Statement } from "unbash";

/** Matches a statement that examines `$?`, and so handles the failure of the one before. Printing it does not count. */
const READS_STATUS = /^(?!trap\b|(echo|printf)\b[^>|]*$)[^;|&\n]*\$\?/;
/** What follows `&&` where the part before it is a question, as in `grep -q TODO notes && exit 1`. */
const ACTS_ON_AN_ANSWER = /^(exit|return|continue|break|export|source|\.)$/;
const IS_A_QUESTION = /^(command -v|which|type|(\[|test) ! -[de]) /;
/** A bare `wait` exits 0 whatever its jobs did. */
const WAITS = /\bwait\s*($|[;&)}\n])/;
const JOB_FAILED = `echo "A job that the command waits for failed. If it may, write it as: (job || true) &" >&2`;
const SETS = { off: /^set\b.*\s\+(\w*e|o errexit)/, on: /^set\b.*\s-(\w*e|o errexit)/ };

/** Where a statement stands. */
interface Place {
  /** The keyword that leaves this block on a failure. It is absent where the script handles the failure itself. */
  leave?: "exit" | "return";
  /** Whether the last statement's status becomes the block's. In a loop it does not, since later rounds replace it. */
  lastCounts: boolean;
}

/** The same command, ending at the first line or awaited job that fails. From a `set +e` on, it is left as it is. */
export async function failingWithAnyLine(command: string): Promise<string> {
  if (!command.trim().includes("\n") && !WAITS.test(command)) return command;
  const statements = (await import("unbash")).parse(command).commands;
  return new Guards(command).addedTo(statements);
}

/** Finds what to add after each statement of one command. */
class Guards {
  readonly #command: string;
  readonly #additions: { at: number; text: string }[] = [];
  /** The command's own functions that end it, such as `die`. */
  readonly #exiting = new Set<string>();
  /** Whether a bare `wait` is made to fail with its jobs. A job that the command kills is a server, and no check. */
  readonly #followsJobs: boolean;
  readonly #hasLines: boolean;
  #isStrict = true;

  constructor(command: string) {
    this.#command = command;
    this.#hasLines = command.trim().includes("\n");
    this.#followsJobs = WAITS.test(command) && !/\b(p?kill|killall|wait +["$%-])/.test(command);
  }

  addedTo(statements: readonly Statement[]): string {
    this.#guardList(statements, { leave: "exit", lastCounts: true });
    if (this.#followsJobs) this.#additions.unshift({ at: 0, text: "pawl_jobs=; " });
    return this.#additions.reduceRight((all, { at, text }) => all.slice(0, at) + text + all.slice(at), this.#command);
  }

  #guardList(statements: readonly Statement[], place: Place): void {
    for (const [index, statement] of statements.entries()) {
      const [text, next] = [this.#textOf(statement), statements[index + 1]];
      const isRead = next !== undefined && READS_STATUS.test(this.#textOf(next));
      this.#guardInside(statement.command, isRead ? undefined : place.leave);
      this.#isStrict = SETS.on.test(text) || (this.#isStrict && !SETS.off.test(text));
      if (this.#followsJobs && this.#isStrict) this.#followJobs(statement);
      if (
        !this.#hasLines ||
        !this.#isStrict ||
        !place.leave ||
        isRead ||
        statement.background ||
        (!next && place.lastCounts)
      )
        continue;
      const line = this.#command.slice(0, statement.pos).split("\n").length;
      const fail = `{ echo "Line ${line} of the command failed. If it may, end it with: || true" >&2; ${place.leave} $pawl_status; }`;
      const guard = this.#isCondition(statement.command) ? ":" : `pawl_status=$?; [ $pawl_status = 0 ] || ${fail}`;
      this.#additions.push({ at: statement.command.end, text: `; ${guard}` });
    }
  }

  /** Notes the id of a background job, or waits for each noted job in the place of a bare `wait`. */
  #followJobs({ background, command }: Statement): void {
    if (background) {
      const at = this.#command.indexOf("&", command.end) + 1;
      const ends = /^[ \t]*(#.*)?(\n|$)/.test(this.#command.slice(at)) ? "" : ";";
      this.#additions.push({ at, text: ` pawl_jobs="$pawl_jobs $!"${ends}` });
    } else if (this.#textOf(command) === "wait") {
      this.#additions.push(
        { at: command.pos, text: "pawl_status=0; for pawl_job in $pawl_jobs; do " },
        {
          at: command.end,
          text: ` $pawl_job || { pawl_status=$?; ${JOB_FAILED}; }; done; pawl_jobs=; (exit $pawl_status)`,
        },
      );
    }
  }

  #guardInside(node: PipelineNode | AndOr | CompoundList, leave: Place["leave"]): void {
    const body = (list: CompoundList | undefined, place: Place = { leave, lastCounts: false }): void =>
      this.#guardList(list?.commands ?? [], place);
    switch (node.type) {
      case "AndOr": {
        const isHandled = node.operators.includes("||") && !this.#endsBy(node, /^(exit|return)$/);
        for (const part of node.commands) this.#guardInside(part, isHandled ? undefined : leave);
        break;
      }
      case "Pipeline":
        for (const part of node.commands) {
          // Each part is a subshell, which cannot wait for its parent's jobs.
          const waits = this.#followsJobs && part.type !== "Command" && WAITS.test(this.#textOf(part));
          if (waits) this.#additions.push({ at: part.pos, text: "{ pawl_jobs=; " });
          this.#guardInside(part, node.prefixes.length > 0 ? undefined : leave);
          if (waits) this.#additions.push({ at: part.end, text: "; }" });
        }
        break;
      case "Function":
        if (this.#endsBy(node.body, /^exit$/)) this.#exiting.add(node.name.value);
        this.#guardInside(node.body, "return");
        break;
      case "Redirected":
        this.#guardInside(node.command, leave);
        break;
      case "Subshell":
        // It cannot wait for its parent's jobs.
        if (this.#followsJobs) this.#additions.push({ at: node.pos + 1, text: "pawl_jobs=; " });
        body(node.body, { leave: "exit", lastCounts: true });
        break;
      case "BraceGroup":
        body(node.body, { leave, lastCounts: true });
        break;
      case "If":
        for (const branch of [node.then, ...node.elif.map((other) => other.then), node.else]) body(branch);
        break;
      case "Case":
        for (const item of node.items) body(item.body);
        break;
      case "For":
      case "While":
        body(node.body);
    }
  }

  /** Whether a statement is only a test, such as `grep -q x && exit 1`, whose non-zero status is no failure. */
  #isCondition(node: PipelineNode | AndOr): boolean {
    if (node.type !== "AndOr" || node.operators.includes("||")) return false;
    const last = node.commands.at(-1);
    const onlyAssigns = last?.type === "Command" && !last.name;
    return onlyAssigns || IS_A_QUESTION.test(this.#textOf(node)) || this.#endsBy(node, ACTS_ON_AN_ANSWER);
  }

  /** Whether its last command is one of these, or a function that exits. */
  #endsBy(node: PipelineNode | AndOr | CompoundList | undefined, names: RegExp): boolean {
    if (node?.type === "AndOr") return this.#endsBy(node.commands.at(-1), names);
    if (node?.type === "BraceGroup") return this.#endsBy(node.body.commands.at(-1)?.command, names);
    const name = node?.type === "Command" ? node.name?.value : undefined;
    return name !== undefined && (names.test(name) || this.#exiting.has(name));
  }

  #textOf({ pos, end }: { pos: number; end: number }): string {
    return this.#command.slice(pos, end);
  }
}
