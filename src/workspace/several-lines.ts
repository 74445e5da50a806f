/** The shell takes a script's exit status from its last line alone. A check of several lines fails with any of them. */

const IF_FAILED = "{ pawl_status=$?; [ $pawl_status = 0 ] || exit $pawl_status; }; ";

/**
 * The same command, ending at the first line that fails. `set -e` alone would go on after a line such as `a && b`.
 * A command that says `set +e` is left as it is, and a line whose status is read with `$?` may fail.
 */
export async function failingWithAnyLine(command: string): Promise<string> {
  if (!command.trim().includes("\n") || /\bset \+e\b/.test(command)) return command;
  const { commands } = (await import("unbash")).parse(command);
  const starts = commands.flatMap(({ pos, end }, index) => {
    const previous = commands[index - 1];
    const beginsLine = previous !== undefined && command.slice(previous.end, pos).includes("\n");
    return beginsLine && !command.slice(pos, end).includes("$?") ? pos : [];
  });
  const parts = [0, ...starts].map((start, index) => command.slice(start, starts[index]));
  return `${command.includes("$?") ? "" : "set -e; "}${parts.join(IF_FAILED)}`;
}
