import { posix } from "node:path";
import { listed } from "../sdk/words.ts";
import { INDEX, type Pages, sizeOf } from "./store.ts";

/** Past `bytes` or `pages`, a curator is called. */
export const CAP = { page: 8000, bytes: 64_000, pages: 50 };

const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const LINK =
  /\]\((?:<([^>\n]{1,300})>|([^)\s]{1,300}))[^)\n]{0,300}\)|^\[[^\]\n]{1,300}\]: *(\S+\.md)|\[\[([^\]|\n]{1,300})[^\]\n]{0,300}\]\]/gm;

export function isOverCap(pages: Pages): boolean {
  return pages.size > CAP.pages || sizeOf(pages) > CAP.bytes;
}

/** What is wrong with a wiki, in at most one sentence for each kind of fault. */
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

/** The pages that a page links to. Addresses, and paths outside the wiki, are not its business. */
function linksIn(path: string, text: string): string[] {
  const targets = [...text.replace(CODE, "").matchAll(LINK)].flatMap(([, bracketed, plain, reference, wikiLink]) => {
    const [target = ""] = (bracketed ?? plain ?? reference ?? wikiLink ?? "").replaceAll("%20", " ").split("#");
    if (target === "" || /^([a-z][a-z+.-]*:|[/$])/i.test(target)) return [];
    const file = wikiLink && !target.endsWith(".md") ? `${target}.md` : target;
    return posix.join(posix.dirname(path), file).replace(/\/$/, "");
  });
  return [...new Set(targets)];
}
