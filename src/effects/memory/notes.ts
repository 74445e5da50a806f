import { join } from "node:path";
import { fenced, section, sections } from "../../workflow/brief.ts";
import { inert, listed, oneLine } from "../../workflow/words.ts";
import { digest } from "../../workspace/digest.ts";
import { writeWhole } from "../../workspace/files.ts";
import { underCeiling } from "../../workspace/wiki/ceiling.ts";
import { Desk } from "../../workspace/wiki/desk.ts";
import { lint } from "../../workspace/wiki/lint.ts";
import { changedPages, foldersOf, mergePages } from "../../workspace/wiki/merge.ts";
import { INDEX, type Pages, sizeOf } from "../../workspace/wiki/wiki.ts";
import { inTurn, type Step } from "../step.ts";

const INDEX_SHOWN = 3000;

export function currentNotes({ site, ledger }: Step): Pages {
  return site.wiki.read(ledger().memory.notes);
}

/** Lends a step its own copy of the wiki, and merges it back however the step ends, if it is then `sound`. */
export async function withNotes<Result>(
  step: Step,
  task: (folder: string, desk: Desk) => Promise<Result>,
  sound = (): boolean => true,
): Promise<Result> {
  const { places, wiki } = step.site;
  const desk = new Desk(join(places.run, "desks", digest(step.key)), wiki, step.ledger().memory.notes);
  const result = await task(desk.notes, desk).finally(() => sound() && save(step, desk));
  desk.clear();
  return result;
}

async function save(step: Step, desk: Desk): Promise<void> {
  const { site, key } = step;
  const gathered = desk.gather();
  if (!gathered) return;
  const { pages, refused } = gathered;
  if (refused.length > 0) {
    const names = oneLine(listed(refused), 300);
    site.warnOnce(step, `left out of the notes, as a link, a special file or over the limits: ${names}`);
  }
  // What an earlier try of this step saved must not be merged a second time.
  const saved = step.find("notes", key);
  const base = site.wiki.read(saved?.desk === desk.id ? saved.own : desk.base);
  // A page that could not be read was not deleted, so it stays as it was.
  const unread = new Set(refused);
  const own = new Map([
    ...pages,
    ...[...base].filter(([path]) => [path, ...foldersOf(path), "."].some((name) => unread.has(name))),
  ]);
  const changed = changedPages(base, own);
  if (changed.length > 0) await inTurn(step, "notes", () => mergeBack(step, desk, { base, own, changed }));
}

async function mergeBack(
  step: Step,
  desk: Desk,
  { base, own, changed }: { base: Pages; own: Pages; changed: string[] },
): Promise<void> {
  const { site, key } = step;
  const shelved: string[] = [];
  const merged = underCeiling(await mergePages(site.store.git, base, currentNotes(step), own), (path, page) => {
    const name = `attic/${digest(page.toString("latin1")).slice(0, 8)}-${path.replace(/[^\w.-]+/g, "-").slice(-100)}`;
    writeWhole(join(site.record, name), page);
    shelved.push(path);
    return `$PAWL_RECORD/${name}`;
  });
  if (shelved.length > 0) site.warnOnce(step, "the notes are full, so their oldest pages move to the record's attic");
  step.emit({
    type: "notes",
    key,
    desk: desk.id,
    // Only a step that was interrupted, or is about to be repeated, reads this version again.
    own: site.wiki.write(new Map([...own].map(([path, page]) => [path, reuse(merged.get(path), page)]))),
    version: site.wiki.write(merged),
    changed: changed.slice(0, 20),
    pages: merged.size,
    bytes: sizeOf(merged),
  });
}

/** The wiki knows the pages that it has stored before, and does not hash them again. */
function reuse(stored: Buffer | undefined, page: Buffer): Buffer {
  return stored?.equals(page) ? stored : page;
}

/** What a brief says of the wiki: its index, and what to mend. */
export function describeNotes(pages: Pages): string | undefined {
  const index = fenced(inert(`${pages.get(INDEX) ?? ""}`), INDEX_SHOWN);
  const faults = lint(pages).map((fault) => `- ${oneLine(inert(fault), 300)}`);
  return section(
    "Notes from earlier sessions",
    sections(index && `$PAWL_NOTES/${INDEX}:`, index, faults.length > 0 ? `To mend:\n${faults.join("\n")}` : undefined),
  );
}
