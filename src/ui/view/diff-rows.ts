/** The lines of one file's diff as rows to draw, with their numbers and the words that changed. */
import { diffWordsWithSpace } from "diff";

export interface Row {
  kind: "added" | "removed" | "same" | "hunk";
  /** Without the leading mark. */
  text: string;
  /** Its number in the old file, and in the new. */
  before?: number;
  after?: number;
  /** Where it differs from the line that it replaces, or that replaces it. */
  changed?: [from: number, to: number][];
}

const KINDS: Record<string, Row["kind"]> = { "+": "added", "-": "removed", " ": "same" };
/** Two lines that differ in more words than this are not worth comparing by word. */
const MOST_EDITS = 40;
const LEAST_IN_COMMON = 0.3;

export function rowsOf(lines: string[]): Row[] {
  let [before, after] = [0, 0];
  const rows = lines.map((line): Row => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = KINDS[line.charAt(0)];
    if (!kind) return { kind: "hunk", text: line };
    const numbers = {
      before: kind === "added" ? undefined : before++,
      after: kind === "removed" ? undefined : after++,
    };
    return { kind, text: line.slice(1), ...numbers };
  });
  for (const [old, now] of sideBySide(rows)) if (old && now && old !== now) markWords(old, now);
  return rows;
}

/** Pairs each removed line with the added line that takes its place. Any other row is on both sides. */
export function sideBySide(rows: Row[]): [old?: Row, now?: Row][] {
  const pairs: [Row?, Row?][] = [];
  let unmatched = 0;
  for (const row of rows) {
    if (row.kind === "removed") pairs.push([row, undefined]);
    else if (row.kind === "added" && unmatched < pairs.length) (pairs[unmatched++] as [Row?, Row?])[1] = row;
    else unmatched = pairs.push([row.kind === "added" ? undefined : row, row]);
  }
  return pairs;
}

function markWords(old: Row, now: Row): void {
  const parts = diffWordsWithSpace(old.text, now.text, { maxEditLength: MOST_EDITS }) ?? [];
  const common = parts.reduce(
    (sum, { added, removed, value }) => sum + (added || removed ? 0 : value.trim().length),
    0,
  );
  if (common < LEAST_IN_COMMON * Math.min(old.text.trim().length, now.text.trim().length)) return;
  const ranges = (own: "added" | "removed"): Row["changed"] => {
    let at = 0;
    return parts.flatMap((part): [number, number][] => {
      if (!part[own] && (part.added || part.removed)) return [];
      at += part.value.length;
      return part[own] ? [[at - part.value.length, at]] : [];
    });
  };
  [old.changed, now.changed] = [ranges("removed"), ranges("added")];
}
