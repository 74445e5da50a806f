import type { z } from "zod";
import { Refusal } from "../../sdk/refusal.ts";
import { oneLine } from "../../sdk/words.ts";

/** Something wrong in what a user wrote, and the keys that lead to it. */
export interface Mistake {
  path: PropertyKey[];
  message: string;
}

/** `nameOf` says what the user calls the setting at a path. In a file, that is its keys. */
export function mistakesIn(
  error: z.ZodError,
  value: unknown,
  nameOf = (path: PropertyKey[]): string => path.filter((part) => typeof part === "string").join("."),
): Mistake[] {
  return error.issues.flatMap((issue): Mistake[] => {
    const { path } = issue;
    const place = nameOf(path);
    if (issue.code === "unrecognized_keys") {
      const known = issue.message.split(" ");
      const under = place ? ` under ${place}` : "";
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: `unknown key "${key}"${under}. ${suggest(key, known)}`,
      }));
    }
    const found = path.reduce<unknown>((inner, part) => (isMapping(inner) ? inner[part] : inner), value);
    const shown = found === undefined || isMapping(found) ? "" : ` (found ${oneLine(JSON.stringify(found), 60)})`;
    const message = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
    return [{ path, message: `${place || "it"} ${message}${shown}` }];
  });
}

/** The input of an effect as its schema reads it, or a refusal for the workflow. */
export function validated<Value>(what: string, schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal(
    `${what}: ${mistakesIn(result.error, value)
      .map(({ message }) => message)
      .join("; ")}`,
  );
}

export function suggest(word: string, known: string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/^max|[_ -]/g, "");
  const [nearest] = known
    .map((other) => ({ other, apart: distance(plain(word).slice(0, 64), plain(other)) }))
    .sort((a, b) => a.apart - b.apart);
  const close = nearest && nearest.apart <= Math.max(1, Math.floor(Math.max(word.length, nearest.other.length) / 3));
  return close ? `Did you mean "${nearest.other}"?` : `Expected one of: ${known.join(", ")}.`;
}

function isMapping(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null;
}

/** The edit distance between two words, where swapping two neighbouring letters is one edit. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  const cell = (row: number, column: number): number => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cell(i - 2, j - 2) + 1 : Number.POSITIVE_INFINITY;
      row.push(
        Math.min(cell(i - 1, j) + 1, cell(i, j - 1) + 1, cell(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), swap),
      );
    }
  }
  return cell(a.length, b.length);
}
