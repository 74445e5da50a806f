import { type Edit, Unclear } from "./task.ts";

/** A line of Markdown that is outside code fences, comments and front matter. */
export interface Line {
  text: string;
  start: number;
  heading?: { level: number; text: string };
  box?: { depth: number; done: boolean; text: string; tick: Edit };
  /** In a code fence: it belongs to the task above it, and is never one itself. */
  code?: boolean;
}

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

export function linesOf(text: string): Line[] {
  const lines: Line[] = [];
  let fence: { marks: string; start: number } | undefined;
  // Blanked and not cut, so that offsets still hold.
  const visible = text.replace(/^---\r?\n(?:\w[^\n]*:.*\r?\n(?:[ \t].*\r?\n)*)+---/, blank);
  let commentEnd = 0;
  for (const { 1: written = "", index: start } of visible.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const hidden = Math.max(0, commentEnd - start);
    let line = blank(written.slice(0, hidden)) + written.slice(hidden);
    // Only a comment that begins its line runs on over others, and none begins in code.
    if (!fence) {
      const opened = /^\s*<!--/.test(line) ? visible.indexOf("-->", start + line.indexOf("<!--")) : -1;
      if (opened >= start + line.length) [commentEnd, line] = [opened + 3, blank(line)];
      line = line.replace(/`[^`]*`|<!--.*?-->/g, (found) => (found.startsWith("`") ? found : blank(found)));
    }
    const marks = line.match(/^\s*(`{3,}(?=[^`]*$)|~{3,})/)?.[1];
    if (fence || marks) {
      lines.push({ text: line, start, code: true });
      if (!fence) fence = { marks: marks ?? "", start };
      else if (marks?.startsWith(fence.marks) && line.trim() === marks) fence = undefined;
    } else lines.push({ text: line, start, heading: headingOf(line), box: boxOf(line, start) });
  }
  if (fence)
    throw new Unclear(
      "this code fence is never closed, so the tasks after it cannot be told from code. Close it",
      fence.start,
    );
  return lines;
}

function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

function headingOf(line: string): Line["heading"] {
  const [, marks, text = ""] = line.match(/^ {0,3}(#{1,6})\s+(.*)$/) ?? [];
  return marks ? { level: marks.length, text: text.replace(/\s#+\s*$/, "").trim() } : undefined;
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
