import type { Drawing } from "../../sdk/protocol.ts";
import { inert, oneLine } from "../../sdk/words.ts";

/** A drawing, and for a run the way that it went. */
export interface DrawingWithPath extends Drawing {
  path?: Hop[];
}

type Edge = Drawing["edges"][number];

const SHAPES: Record<string, [open: string, close: string]> = {
  check: ["{{", "}}"],
  person: ["[/", "/]"],
  loop: ["[[", "]]"],
  fork: ["[/", "\\]"],
  join: ["[\\", "/]"],
  end: ["([", "])"],
};

/** A run may have taken a hundred thousand hops. `--json` has them all. */
const HOPS_SHOWN = 60;

/** Each node with its edges beneath it. For a run, `x2` is how often it went that way. */
export function asText({ start, nodes, edges, path }: DrawingWithPath): string[] {
  // A plain workflow's steps would only say what its path does.
  if (path && nodes.every(({ kind }) => kind === "step")) return pathAsText(path);
  const width = Math.max(...edges.map(({ to }) => plain(to).length));
  const drawn = nodes.flatMap(({ name, kind, detail }) => [
    `${plain(name)}  (${[kind, plain(detail)].filter(Boolean).join(": ")})${name === start ? "  start" : ""}`,
    ...edges
      .filter(({ from }) => from === name)
      .map((edge) => `  -> ${plain(edge.to).padEnd(width)}  ${labelOf(edge, path)}`.trimEnd()),
  ]);
  return path ? [...drawn, "", ...pathAsText(path)] : drawn;
}

function pathAsText(path: Hop[]): string[] {
  const lines = path.map(({ node, outcome, next, branch }) => {
    const what = [plain(node), plain(outcome)].filter(Boolean).join(": ");
    return `  ${branch ? `[branch ${plain(branch)}] ` : ""}${what}${next ? ` -> ${plain(next)}` : ""}`;
  });
  const left = lines.length - HOPS_SHOWN;
  if (left > 1) lines.splice(HOPS_SHOWN / 2, left, `  ... ${left} more`);
  return lines.length > 0 ? ["path", ...lines] : ["path", "  no step has finished yet"];
}

/** For a run, the edges that it took are thick, and the nodes that it came to are outlined. */
export function asMermaid({ start, nodes, edges, path }: DrawingWithPath): string[] {
  const names = [...new Set([...nodes.map(({ name }) => name), ...edges.map(({ to }) => to)])];
  // Names go only into quoted labels, so that none can be read as Mermaid's own syntax.
  const id = (name: string): string => `n${names.indexOf(name)}`;
  const boxes = names.map((name) => {
    const { kind, detail } = nodes.find((node) => node.name === name) ?? { kind: "end", detail: "" };
    const [open, close] = SHAPES[kind] ?? ["[", "]"];
    const lines = [name, detail === name ? "" : detail].filter(Boolean);
    return `${id(name)}${open}"${lines.map(escaped).join("<br/>")}"${close}`;
  });
  const arrows = edges.map((edge) => {
    const label = labelOf(edge, path);
    const arrow = timesTaken(edge, path) > 0 ? "==>" : "-->";
    return `${id(edge.from)} ${arrow}${label ? `|"${escaped(label)}"|` : ""} ${id(edge.to)}`;
  });
  const visited = names.filter((name) => path?.some(({ node, next }) => name === node || name === next));
  const marks = visited.length > 0 ? ["classDef visited stroke-width:3px", `class ${visited.map(id)} visited`] : [];
  const entry = names.includes(start) ? [`begin((" ")) --> ${id(start)}`] : [];
  return ["flowchart TD", ...[...boxes, ...entry, ...arrows, ...marks].map((line) => `  ${line}`)];
}

function timesTaken({ from, to, label }: Edge, path: Hop[] = []): number {
  return path.filter(({ node, next, edge = label }) => node === from && next === to && edge === label).length;
}

function labelOf(edge: Edge, path?: Hop[]): string {
  const times = timesTaken(edge, path);
  return [plain(edge.label), times > 0 && `x${times}`].filter(Boolean).join("  ");
}

function plain(text: string): string {
  return oneLine(inert(text), 120);
}

function escaped(text: string): string {
  return plain(text).replace(
    /[^\p{L}\p{N} .,/?_-]|(?<![a-z\d])_|_(?![a-z\d])/giu,
    (character) => `#${character.codePointAt(0)};`,
  );
}

/** A run was at a node, and went on to the next. */
export interface Hop {
  node: string;
  outcome: string;
  next?: string;
  /** The label of the edge, where two may join the same nodes. */
  edge?: string;
  branch?: string;
}
