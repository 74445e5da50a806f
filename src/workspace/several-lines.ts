/** The shell takes a script's exit status from its last line alone. A check of several lines fails with any of them. */
import type { CompoundList, Statement } from "unbash";

const END_IF_FAILED = "{ pawl_status=$?; [ $pawl_status = 0 ] || exit $pawl_status; }; ";
const SAME_STATUS = "; ( exit $? )";
const SAY_WHICH_LINE = `trap '[ $? = 0 ] || [ -z "$pawl_line" ] || echo "Line $pawl_line of the command failed, which ends it." >&2' EXIT; `;

/** `$?` in its first command, where it is the status of the statement before. */
const READS_STATUS = /^(?!trap\b)[^;|&\n]*\$\?/;
/** A command inside it whose status the next one reads. */
const READS_OWN_STATUS = /^(?!trap\b).*?[;\n](?!\s*(then|else)\b)[^;|&\n]*\$\?/s;
/** `grep -q TODO notes && exit 1` and `[ -f .env ] && . ./.env` fail when all is well. */
const IS_A_CONDITION = /&&\s*(\{[^}]*)?\bexit\b|^(\[|test\b)[^&|]*&&\s*(\.\s|source\b|export\b|\w+=\S*$)/;
/** In a body, `[ -d "$name" ] && continue` and `grep -q x notes && found=1` are conditions too. */
const STEERS = /&&\s*(\{[^}]*)?\b(continue|break|return)\b|&&\s*\w+=\S*$|^(\[|test\b)[^&|]*&&\s*(echo|printf)\b/;
const SETS = { off: /^set\b.*\s\+(\w*e|o errexit)/, on: /^set\b.*\s-(\w*e|o errexit)/ };

/**
 * The same command, ending at the first line that fails. `set -e` alone would go on after a line such as `a && b`, and
 * would not let the next line read `$?`. From a `set +e` on, the command is left as it is.
 */
export async function failingWithAnyLine(given: string): Promise<string> {
  if (!given.trim().includes("\n")) return given;
  const { parse } = await import("unbash");
  const command = failingInBodies(given, parse(given).commands);
  const statements = parse(command).commands.map(({ pos, end }) => ({
    pos,
    text: command.slice(pos, end).replaceAll(SAME_STATUS, ""),
  }));
  let script = `${/\btrap\b/.test(command) ? "" : SAY_WHICH_LINE}${command.slice(0, statements[0]?.pos)}`;
  let [isStrict, isGuarded] = [true, false];
  for (const [index, { pos, text }] of statements.entries()) {
    const next = statements[index + 1];
    const isRead = READS_STATUS.test(next?.text ?? "");
    if (!READS_STATUS.test(text) || index === 0) {
      const line = next && isStrict ? command.slice(0, pos).split("\n").length : "";
      const mode = !isStrict ? "" : isRead || READS_OWN_STATUS.test(text) ? "set +e; " : "set -e; ";
      script += `${isGuarded ? END_IF_FAILED : ""}pawl_line=${line}; ${mode}`;
    }
    script += command.slice(pos, next?.pos);
    isStrict = SETS.on.test(text) || (isStrict && !SETS.off.test(text));
    isGuarded = isStrict && !IS_A_CONDITION.test(text);
  }
  return script;
}

/**
 * In a loop, a branch, a function or a subshell, `set -e` overlooks `a && b` and `! a`. Each is followed by a plain command
 * with the same status, which `set -e` acts on wherever it is in force.
 */
function failingInBodies(command: string, statements: readonly Statement[]): string {
  const overlooked = statementsInBodies(statements).filter(({ pos, end, command: { type }, background }) => {
    const text = command.slice(pos, end);
    return (
      (type === "AndOr" || text.startsWith("!")) && !background && !IS_A_CONDITION.test(text) && !STEERS.test(text)
    );
  });
  const ends = overlooked.map(({ command: { end } }) => end).sort((a, b) => b - a);
  return ends.reduce((text, end) => `${text.slice(0, end)}${SAME_STATUS}${text.slice(end)}`, command);
}

/** Those of every body below a node of the syntax tree, and none of a condition or of a word. */
function statementsInBodies(node: unknown): Statement[] {
  if (typeof node !== "object" || node === null) return [];
  const { type, commands } = node as CompoundList | { type?: "Word"; commands?: undefined };
  if (type === "Word") return [];
  const below = Object.entries(node).flatMap(([key, child]) => (key === "clause" ? [] : statementsInBodies(child)));
  return type === "CompoundList" ? [...commands, ...below] : below;
}
