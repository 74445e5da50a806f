/** Markdown in which other people's text stays text: it cannot mention a person, close an issue or load an image. */
import { inert, listed, oneLine } from "../../../sdk/words.ts";

export function code(text: string, most = 200): string {
  const line = oneLine(inert(text), most);
  if (!line) return "";
  const ticks = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** A model's prose. It is shown as code, where its marks of emphasis would only be in the way. */
export function words(text: string, most: number): string {
  return code(text.replace(/(?<![\w*])(\*{1,2})(?=[^\s*])([^*]*[^\s*])\1(?![\w*])/g, "$2"), most);
}

export function names(items: string[], most = 3, total = items.length): string {
  const shown = items.slice(0, most).map((item) => code(item, 80));
  return listed(shown, most, total);
}

export function heading(title: string, ...parts: (string | false | undefined)[]): string | undefined {
  const body = parts.filter(Boolean).join("\n\n");
  return body ? `## ${title}\n\n${body}` : undefined;
}

export function table(header: string[], rows: string[][]): string | undefined {
  if (rows.length === 0) return undefined;
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

/** The first few and the last of many items, with one that says how many lie between. */
export function abridged<Item>(items: Item[], most: number, gap: (words: string) => Item): Item[] {
  if (items.length <= most) return items;
  const head = Math.floor(most / 4);
  return [...items.slice(0, head), gap(`${items.length - most} more`), ...items.slice(head - most)];
}

export function bullets(items: string[], most: number): string {
  return abridged(items, most, (words) => `(${words})`)
    .map((item) => `- ${item}`)
    .join("\n");
}
