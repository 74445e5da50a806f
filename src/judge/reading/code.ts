import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";

/** The same lines, without the text of comments and strings. */
export function codeOf(source: string, { tokens }: TestSyntax): string {
  const parts = [...tokens(source)].map(({ text, kind }) =>
    kind === "comment" ? text.replace(/./g, " ") : kind === "string" ? text.replace(/./g, '"') : text,
  );
  return parts.join("");
}

const PROSE = /\/\*[\s\S]*?\*\/|(^|\s)(#|\/\/).*|"[^"\n]*"|'[^'\n]*'/gm;

/** Code in any of the usual languages, with its comments and strings left out. */
export function withoutProse(code: string): string {
  return code.replace(PROSE, "");
}

export function wordsOf(code: string): Set<string> {
  return new Set(withoutProse(code).match(/\w+/g));
}

/** The lines, from 0, that open the blocks around one line. */
export function enclosingLines(lines: string[], at: number): number[] {
  const found: number[] = [];
  for (let [line, depth] = [at - 1, lines[at]?.search(/\S/) ?? 0]; line >= 0 && depth > 0; line--) {
    const indent = lines[line]?.search(/\S/) ?? -1;
    if (indent < 0 || indent >= depth) continue;
    found.push(line);
    depth = indent;
  }
  return found;
}

export function indentedBelow(lines: string[], at: number): string[] {
  const depth = lines[at]?.search(/\S/) ?? 0;
  let end = at + 1;
  while (end < lines.length && !(lines[end] ?? "").slice(0, depth + 1).trim()) end++;
  return lines.slice(at + 1, end);
}
