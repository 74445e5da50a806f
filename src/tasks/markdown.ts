import type { MarkedToken } from "marked";
import { tokensOf } from "./lexer.ts";
import { type Edit, Unclear } from "./task.ts";

/** A line of a task file, with its comments and front matter blanked out. `start` is its offset in the file. */
export interface Line {
  text: string;
  start: number;
  heading?: { level: number; text: string };
  box?: { depth: number; done: boolean; text: string; tick: Edit };
  /** In a code fence: it belongs to the task above it, and is never one itself. */
  code?: boolean;
}

const FRONT_MATTER = /^---\r?\n(?:\w[^\n]*:.*\r?\n(?:[ \t].*\r?\n)*)+---/;
const FENCED = /^([ \t]*)(`{3,}|~{3,})[^`\r\n]*$[\s\S]*?^[ \t]*\2/gm;
// Boxes are not left to the parser: people write more kinds than GFM knows, and a task must never be missed in silence.
const BULLET = String.raw`(?:[-*+•–]|\d+[.)])`;
const BOX = new RegExp(String.raw`^([\s>]*)(${BULLET}\s*)?\[([ xX\u00a0]?)\](?![(\[:])\s*(.*)$`);
/** A box in all but form: escaped by an export, full-width, with no bullet, or run into what follows it. */
const NEAR_BOX = new RegExp(
  String.raw`^[\s>]*(?:${BULLET}\s*)?(?:\\\[\s?\\?\]|[［【]\s*[］】]|[☐⬜]|\[ \][(\[]|\[(?:_|[Tt][Oo] ?[Dd][Oo]|WIP)\]\s)`,
);
/** One mark that is no tick, such as `[-]` or `[~]`, which means different things to different people. */
const ODD_BOX = new RegExp(
  String.raw`^[\s>]*${BULLET}\s*(\[\s*[^\]\w\s]\s*\]|\[(?:\s+[xX]?\s*|[xX]\s+|[oOvV])\]|[☐☑☒✅])(?!\()`,
);

export function linesOf(file: string): Line[] {
  const text = file.replace(FRONT_MATTER, blank);
  const lines: Line[] = [...text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)].map(({ 1: text = "", index }) => ({
    text,
    start: index,
  }));
  let next = 0;
  for (const token of leavesOf(tokensOf(withFencesIndented(text)))) {
    // The parser gives no positions, and strips the indent of nested blocks, so each block is found by its first line.
    const written = token.raw.trim().split("\n");
    const first = withoutSpaces(written[0] ?? "");
    let at = next;
    while (at < lines.length && !withoutSpaces(lines[at]?.text ?? "").includes(first)) at++;
    const line = lines[at];
    if (!line || !first) continue;
    next = at + written.length;
    if (token.type === "heading" && /^ {0,3}#/.test(line.text))
      line.heading = { level: token.depth, text: withoutComments(token.text).trim() };
    if (token.type === "html") blankComment(text, lines, at);
    if (token.type !== "code") continue;
    requireClosed(written, line);
    for (const inner of lines.slice(at, next)) inner.code = true;
  }
  for (const line of lines.filter(({ code }) => !code)) {
    line.text = withoutComments(line.text);
    line.box = boxOf(line.text, line.start);
  }
  return lines;
}

/** People paste code under a list item's fence without indenting it, which CommonMark takes for the end of the item. */
function withFencesIndented(text: string): string {
  return text.replace(FENCED, (block, indent: string) =>
    block.replace(new RegExp(`^(?!${indent})(?=.)`, "gm"), indent),
  );
}

/** The blocks that hold no others. Indented text and HTML tags hide no task, so what they hold is parsed too. */
function leavesOf(tokens: MarkedToken[]): MarkedToken[] {
  return tokens.flatMap((token) => {
    if (token.type === "checkbox") return [];
    if (token.type === "list") return leavesOf(token.items);
    if (token.type === "list_item" || token.type === "blockquote") return leavesOf(token.tokens as MarkedToken[]);
    if (token.type === "code" && token.codeBlockStyle === "indented") return leavesOf(tokensOf(token.text));
    // CommonMark takes a fence that is indented too far for more of the paragraph, but its author meant code.
    const isText = token.type === "text" || token.type === "paragraph";
    if (isText && /^[ \t]+(```+[^`\n]*$|~~~)/m.test(token.raw))
      return leavesOf(tokensOf(token.raw.replace(/^[ \t]+/gm, "")));
    if (token.type !== "html" || /^\s*<!--.*-->/s.test(token.raw)) return token;
    const [raw = "", ...rest] = token.raw.split("\n");
    return [{ ...token, raw }, ...leavesOf(tokensOf(rest.join("\n")))];
  });
}

function requireClosed([opening = "", ...rest]: string[], { start }: Line): void {
  const marks = opening.match(/^(`+|~+)/)?.[0] ?? "";
  if (!rest.at(-1)?.trim().startsWith(marks))
    throw new Unclear(
      "this code fence is never closed, so the tasks after it cannot be told from code. Close it",
      start,
    );
}

/** Blanks the comment that begins this line, if there is one, up to its end on whichever line that is. */
function blankComment(text: string, lines: Line[], at: number): void {
  const opening = lines[at] as Line;
  const close = /^\s*<!--/.test(opening.text) ? text.indexOf("-->", opening.start) : -1;
  for (let line = lines[at]; line && line.start <= close; line = lines[++at]) {
    const hidden = close + 3 - line.start;
    line.text = blank(line.text.slice(0, hidden)) + line.text.slice(hidden);
  }
}

function withoutComments(line: string): string {
  return line.replace(/`[^`]*`|<!--.*?-->/g, (found) => (found.startsWith("`") ? found : blank(found)));
}

function withoutSpaces(text: string): string {
  return text.replace(/\s/g, "");
}

/** Text is blanked and not cut, so that offsets into the file still hold. */
function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

function boxOf(line: string, start: number): Line["box"] {
  const [, indent, bullet = "", mark = "", text = ""] = line.match(BOX) ?? [];
  if (indent === undefined) {
    const odd = line.match(ODD_BOX)?.[1];
    if (odd && odd !== "[ ]") throw new Unclear(`pawl cannot tell whether ${odd} is done. Write [ ] or [x]`, start);
    const stray = /(?<![\w\])])\[ \](?![([])/.test(line.replace(/`[^`]*`/g, ""));
    if (stray || NEAR_BOX.test(line) || line.includes("\x1b")) {
      throw new Unclear(
        "this line holds a box or an escape code, and is not a task. Begin it with `- [ ]` and a space, or put the box in backticks",
        start,
      );
    }
    return undefined;
  }
  if (!text.trim()) throw new Unclear("this box has no text. Say what the task is, or take it out", start);
  const at = start + indent.length + bullet.length + 1;
  const depth = indent.replaceAll("\t", "    ").length;
  return { depth, done: /x/i.test(mark), text: text.trim(), tick: { start: at, end: at + mark.length, text: "x" } };
}

/** The lines after a box that belong to it: those indented deeper, and text that runs straight on. */
export function linesUnder(lines: Line[], index: number): Line[] {
  const depth = lines[index]?.box?.depth ?? 0;
  const under: Line[] = [];
  for (let at = index + 1, line = lines[at]; line; line = lines[++at]) {
    const indent = line.box?.depth ?? (line.text.match(/^[\s>]*/)?.[0] ?? "").replaceAll("\t", "    ").length;
    const runsOn =
      !line.box &&
      !line.code &&
      lines[at - 1]?.text.trim() !== "" &&
      !new RegExp(`^\\s*(${BULLET}\\s|---|\\|)`).test(line.text);
    // One space is a slip of the hand, not nesting.
    if (line.heading || (line.text.trim() !== "" && indent < depth + 2 && !runsOn)) break;
    under.push(line);
  }
  return under;
}

export function textOf(lines: Line[]): string {
  return lines
    .map(({ text }) => text.trimEnd())
    .join("\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

export function ticksOf(lines: Line[]): Edit[] {
  return lines.flatMap(({ box }) => (box && !box.done ? [box.tick] : []));
}

export function ticksOfTask(line: Line, under: Line[]): Edit[] {
  const ticks = ticksOf([line, ...under]);
  if (line.box?.done && ticks.length > 0)
    throw new Unclear("this task is ticked, and a step under it is not. Tick both, or neither", line.start);
  return ticks;
}

export function titleOf(lines: Line[]): string | undefined {
  return lines.find(({ heading }) => heading?.level === 1)?.heading?.text;
}
