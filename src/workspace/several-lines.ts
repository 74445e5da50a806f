/** The shell takes a script's exit status from its last line alone. A check of several lines fails with any of them. */

const END_IF_FAILED = "{ pawl_status=$?; [ $pawl_status = 0 ] || exit $pawl_status; }; ";
const SAY_WHICH_LINE = `trap '[ $? = 0 ] || [ -z "$pawl_line" ] || echo "Line $pawl_line of the command failed, which ends it." >&2' EXIT; `;

/** `$?` in its first command, where it is the status of the statement before. */
const READS_STATUS = /^(?!trap\b)[^;|&\n]*\$\?/;
/** A command inside it whose status the next one reads. */
const READS_OWN_STATUS = /^(?!trap\b).*?[;\n](?!\s*(then|else)\b)[^;|&\n]*\$\?/s;
/** `grep -q TODO notes && exit 1` and `[ -f .env ] && . ./.env` fail when all is well. */
const IS_A_CONDITION = /&&\s*(\{[^}]*)?\bexit\b|^(\[|test\b)[^&|]*&&\s*(\.\s|source\b|export\b|\w+=\S*$)/;
const SETS = { off: /^set\b.*\s\+(\w*e|o errexit)/, on: /^set\b.*\s-(\w*e|o errexit)/ };

/**
 * The same command, ending at the first line that fails. `set -e` alone would go on after a line such as `a && b`, and
 * would not let the next line read `$?`. From a `set +e` on, the command is left as it is.
 */
export async function failingWithAnyLine(command: string): Promise<string> {
  if (!command.trim().includes("\n")) return command;
  const statements = (await import("unbash"))
    .parse(command)
    .commands.map(({ pos, end }) => ({ pos, text: command.slice(pos, end) }));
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
