/** Small pieces of English, shared by briefs, stop messages and displays. */

/** `1 test`, `2 tests`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** `a, b, c and 4 more`. */
export function listed(items: string[], most = 3, total = items.length): string {
  const shown = items.slice(0, most);
  return total > shown.length ? `${shown.join(", ")} and ${total - shown.length} more` : shown.join(", ");
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.01 ? `$${Number(amount.toPrecision(2))}` : `$${amount.toFixed(2)}`;
}

/** The beginning and the end of a text, in at most about `most` characters. */
export function excerpt(text: string, most: number): string {
  if (text.length <= most) return text;
  const head = Math.floor(most / 3);
  return `${text.slice(0, head)}\n[... ${text.length - most} characters left out ...]\n${text.slice(head - most)}`;
}

/** The text on one line of at most `most` characters. */
export function oneLine(text: string, most: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > most ? `${line.slice(0, most - 3)}...` : line;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding control characters is the point
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const CONTROLS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a user, an agent or a check, with nothing left in it that a terminal would obey. */
export function inert(text: string): string {
  return text.replace(ESCAPES, "").replace(CONTROLS, "");
}

/** A word as a shell would need it typed, for the commands that messages suggest. */
export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function describeIgnored(files: string): string {
  return `the agent wrote ${files}, which git ignores and no commit has`;
}
