/**
 * The Markdown that reports and notes use, as a tree whose leaves are plain text. There is no way in it to say
 * HTML, an image or an address, so whoever draws it has nothing to sanitise.
 */
export type Span = { kind: "text" | "code" | "strong"; text: string } | { kind: "link"; text: string; to: string };

export type Block =
  | { kind: "heading"; level: number; spans: Span[] }
  | { kind: "paragraph"; spans: Span[] }
  | { kind: "fence"; text: string }
  | { kind: "list"; items: { nested: boolean; spans: Span[] }[] }
  | { kind: "table"; rows: Span[][][] };

const SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|\*\*([^*`]{1,300})\*\*|\[([^[\]`]{1,200})\]\(([^()\s]{1,300})\)/g;
const ITEM = /^( *)[-*] (.*)$/;

export function blocksOf(markdown: string): Block[] {
  const lines = markdown.split("\n");
  const blocks: Block[] = [];
  let at = 0;
  const takeWhile = (holds: (line: string) => boolean): string[] => {
    const from = at;
    while (at < lines.length && holds(lines[at] ?? "")) at++;
    return lines.slice(from, at);
  };
  for (let line = lines[0]; line !== undefined; line = lines[at]) {
    const kind = kindOf(line);
    const same = (other: string): boolean => kindOf(other) === kind;
    if (kind === "blank") at++;
    else if (kind === "fence") {
      const ticks = line.match(/^`+/)?.[0] ?? "";
      at++;
      blocks.push({ kind, text: takeWhile((inner) => !inner.startsWith(ticks)).join("\n") });
      at++;
    } else if (kind === "heading") {
      const level = line.indexOf(" ");
      blocks.push({ kind, level, spans: spansOf(line.slice(level + 1)) });
      at++;
    } else if (kind === "list") blocks.push({ kind, items: takeWhile(same).map(itemOf) });
    else if (kind === "table") blocks.push({ kind, rows: takeWhile(same).flatMap(rowOf) });
    else blocks.push({ kind, spans: spansOf(takeWhile(same).join("\n")) });
  }
  return blocks;
}

function kindOf(line: string): Block["kind"] | "blank" {
  if (!line.trim()) return "blank";
  if (/^`{3,}[^`]*$/.test(line)) return "fence";
  if (/^#{1,6} /.test(line)) return "heading";
  if (ITEM.test(line)) return "list";
  return line.startsWith("| ") && line.endsWith(" |") ? "table" : "paragraph";
}

function itemOf(line: string): { nested: boolean; spans: Span[] } {
  const [, indent, text = ""] = line.match(ITEM) ?? [];
  return { nested: Boolean(indent), spans: spansOf(text) };
}

function rowOf(line: string): Span[][][] {
  if (/^[|:\s-]+$/.test(line) && line.includes("-")) return [];
  const cells = line.slice(2, -2).split(" | ");
  return [cells.map((cell) => spansOf(cell.replaceAll("\\|", "|")))];
}

function spansOf(text: string): Span[] {
  const spans: Span[] = [];
  let from = 0;
  for (const { 0: whole, 2: code, 3: strong, 4: label = "", 5: to = "", index } of text.matchAll(SPAN)) {
    spans.push({ kind: "text", text: text.slice(from, index) });
    if (code) spans.push({ kind: "code", text: code.replace(/^ (.+) $/, "$1") });
    else spans.push(strong ? { kind: "strong", text: strong } : { kind: "link", text: label, to });
    from = index + whole.length;
  }
  return [...spans, { kind: "text", text: text.slice(from) } as const].filter((span) => span.text);
}
