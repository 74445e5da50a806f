/** Splits the rows of a diff into pieces, each with the classes for its syntax and for whether it changed. */
import { common, createLowlight } from "lowlight";
import type { Row } from "../../../view/diff-rows.ts";

export interface Piece {
  text: string;
  class?: string;
  isChanged?: boolean;
}

const lowlight = createLowlight(common);
/** A larger diff is left plain, since highlighting it would hold the page up. */
const MOST_CHARACTERS = 100_000;

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export function piecesOf(path: string, rows: Row[]): Map<Row, Piece[]> {
  const language = /([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  const size = rows.reduce((sum, { text }) => sum + text.length, 0);
  const coloured = new Map<Row, Piece[]>();
  if (lowlight.registered(language) && size <= MOST_CHARACTERS)
    for (const stretch of [...stretchesOf(rows, "added"), ...stretchesOf(rows, "removed")]) {
      const { children } = lowlight.highlight(language, stretch.map(({ text }) => text).join("\n"));
      for (const [at, pieces] of linesIn(children).entries()) coloured.set(stretch[at] as Row, pieces);
    }
  return new Map(rows.map((row) => [row, withChanges(coloured.get(row) ?? [{ text: row.text }], row)]));
}

/** Each hunk as one side has it, so that a comment or a string of several lines is seen whole. */
function stretchesOf(rows: Row[], without: Row["kind"]): Row[][] {
  const stretches: Row[][] = [[]];
  for (const row of rows) {
    if (row.kind === "hunk") stretches.push([]);
    else if (row.kind !== without) stretches.at(-1)?.push(row);
  }
  return stretches.filter((stretch) => stretch.length > 0);
}

function linesIn(nodes: Node[], name?: string, lines: Piece[][] = [[]]): Piece[][] {
  for (const node of nodes) {
    if (node.type === "element") linesIn(node.children, [node.properties.className].flat().join(" "), lines);
    if (node.type !== "text") continue;
    for (const [at, text] of node.value.split("\n").entries()) {
      if (at > 0) lines.push([]);
      lines.at(-1)?.push({ text, class: name });
    }
  }
  return lines;
}

function withChanges(pieces: Piece[], { changed = [] }: Row): Piece[] {
  let end = 0;
  return pieces.flatMap((piece) => {
    const start = end;
    end += piece.text.length;
    const cuts = [start, ...changed.flat().filter((cut) => cut > start && cut < end), end];
    return cuts.slice(1).map((to, at) => {
      const from = cuts[at] as number;
      const isChanged = changed.some(([first, last]) => from >= first && from < last);
      return { ...piece, text: piece.text.slice(from - start, to - start), isChanged };
    });
  });
}
