/** A command that mends the files it looks at would pass on work that is wrong as it stands, so it is never proposed as a check. */

const FLAGS =
  /(?<=\s)--(write|fix(-only)?|apply(-unsafe)?|auto-?correct(-all)?|in-place|update-?snapshots?|snapshot-update)(=true)?(?![\w=-])/i;
const SHORT_FLAGS =
  /\b(prettier|gofmt|goimports|shfmt)\b.* -w\b|\b(jest|vitest|ava)\b.* (-u|--update)(?![\w-])|\brubocop\b.* -[aA]\b|\bclang-format\b.* -i\b/;
/** These write unless they are told only to look. */
const FORMATTERS =
  /\b(black|isort|ruff format|(cargo|go|deno|dprint) fmt|php-cs-fixer fix|phpcbf|pint)(\s|$)(?!.*--(check|diff|dry-run|test))/;

/** Looks at a named script and at all that it names in turn. Those with one of `prefixes` before its name run with it. */
export function rewritesFiles(
  name: string,
  textOf: (name: string) => string | undefined,
  prefixes: string[] = [],
): boolean {
  const names = new Set([name]);
  for (const one of names) {
    const text = textOf(one);
    if (text === undefined) continue;
    if (text.split(/[;&|\n]/).some((command) => [FLAGS, SHORT_FLAGS, FORMATTERS].some((sign) => sign.test(command))))
      return true;
    for (const other of [...prefixes.map((prefix) => prefix + one), ...(text.match(/\w[\w:-]*/g) ?? [])])
      names.add(other);
  }
  return false;
}
