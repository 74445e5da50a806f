import { posix } from "node:path";
import type { MarkedToken } from "marked";
import { listed } from "../sdk/words.ts";
import { tokensOf } from "../tasks/lexer.ts";
import { INDEX, type Pages, sizeOf } from "./store.ts";

/** Past `bytes` or `pages`, a curator is called. */
export const CAP = { page: 8000, bytes: 64_000, pages: 50 };

/** `[[page]]` or `[[page|label]]`, which agents often write although it is not Markdown. */
const BRACKET_LINK = /\[\[([^[\]|\n]{1,300})(?:\|[^\]\n]{0,300})?\]\]/g;

export function isOverCap(pages: Pages): boolean {
  return pages.size > CAP.pages || sizeOf(pages) > CAP.bytes;
}

/** What is wrong with the notes, in at most one sentence for each kind of fault. */
export function lint(pages: Pages): string[] {
  if (pages.size === 0) return [];
  const links = new Map([...pages].map(([path, page]) => [path, path.endsWith(".md") ? linksIn(path, `${page}`) : []]));
  const paths = [...pages.keys()];
  const exists = (target: string): boolean => pages.has(target) || paths.some((path) => path.startsWith(`${target}/`));
  const broken = [...links].flatMap(([path, targets]) =>
    targets.filter((target) => !exists(target)).map((target) => `${path} -> ${target}`),
  );
  const reached = new Set([INDEX]);
  for (const path of reached) for (const target of links.get(path) ?? []) reached.add(target);
  const orphans = paths.filter((path) => !reached.has(path));
  const long = [...pages].filter(([, page]) => page.length > CAP.page).map(([path]) => path);
  const kilobytes = (bytes: number): string => `${Math.ceil(bytes / 1000)} KB`;
  return [
    isOverCap(pages) &&
      `The notes hold ${kilobytes(sizeOf(pages))} in ${pages.size} files; the cap is ${kilobytes(CAP.bytes)} in ${CAP.pages}.`,
    !pages.has(INDEX) && `There is no ${INDEX}.`,
    long.length > 0 && `Over ${kilobytes(CAP.page)}, so shorten or split: ${listed(long)}.`,
    broken.length > 0 && `Broken links: ${listed(broken)}.`,
    orphans.length > 0 && `No link leads from ${INDEX} to: ${listed(orphans)}.`,
  ].filter((fault) => fault !== false);
}

/** The pages that a page links to. Web addresses and absolute paths are left out. */
function linksIn(path: string, text: string): string[] {
  const targets = targetsInPage(text).flatMap((written) => {
    const [target = ""] = written.replaceAll("%20", " ").split("#");
    if (target === "" || /^([a-z][a-z+.-]*:|[/$])/i.test(target)) return [];
    return posix.join(posix.dirname(path), target).replace(/\/$/, "");
  });
  return [...new Set(targets)];
}

function targetsInPage(text: string): string[] {
  try {
    return text.includes("[") ? tokensOf(text).flatMap(targetsIn) : [];
  } catch (error) {
    // Thousands of nested lists or quotes overflow the parser's stack.
    if (error instanceof RangeError) return [];
    throw error;
  }
}

function targetsIn(token: MarkedToken): string[] {
  if (token.type === "link" || token.type === "image") return [token.href];
  if (token.type === "def") return token.href.includes(".md") ? [token.href] : [];
  if (token.type === "list") return token.items.flatMap(targetsIn);
  const parts = token.type === "table" ? [token.header, ...token.rows].flat() : [token];
  const inner = parts.flatMap((part) => ("tokens" in part && part.tokens) || []) as MarkedToken[];
  if (token.type !== "text" || inner.length > 0) return inner.flatMap(targetsIn);
  return [...token.raw.matchAll(BRACKET_LINK)].map(([, name = ""]) => name.replace(/^([^#]+?)(\.md)?(#.*)?$/, "$1.md"));
}
