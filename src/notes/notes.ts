import { join } from "node:path";
import { digest } from "../git/digest.ts";
import { writeWhole } from "../git/files.ts";
import { fenced, section, sections } from "../sdk/brief.ts";
import { foldersOf } from "../sdk/lists.ts";
import { inert, listed, oneLine } from "../sdk/words.ts";
import { inTurn, type Step } from "../workspace/step.ts";
import { underCeiling } from "./ceiling.ts";
import { NotesCopy } from "./copy.ts";
import { lint } from "./lint.ts";
import { changedPages, mergePages } from "./merge.ts";
import { INDEX, notesStoreOf, type Pages, sizeOf } from "./store.ts";

const INDEX_SHOWN = 3000;

export function currentNotes({ runContext, ledger }: Step): Pages {
  return notesStoreOf(runContext).read(ledger().memory.notes);
}

/** Gives a step its own copy of the notes. However the step ends, the copy is merged back if `shouldSave` allows. */
export async function withNotes<Result>(
  step: Step,
  task: (folder: string, copy: NotesCopy) => Promise<Result>,
  shouldSave = (): boolean => true,
): Promise<Result> {
  const [{ places }, notesStore] = [step.runContext, notesStoreOf(step.runContext)];
  const copy = new NotesCopy(join(places.run, "desks", digest(step.key)), notesStore, step.ledger().memory.notes);
  const result = await task(copy.notes, copy).finally(() => shouldSave() && save(step, copy));
  copy.clear();
  return result;
}

async function save(step: Step, copy: NotesCopy): Promise<void> {
  const { runContext, key } = step;
  const gathered = copy.gather();
  if (!gathered) return;
  const { secrets } = runContext;
  const pages = [...gathered.pages].map(([path, page]) => [secrets.hide(path), secrets.hideBytes(page)] as const);
  const { leftOut } = gathered;
  if (leftOut.length > 0) {
    const names = oneLine(secrets.hide(listed(leftOut)), 300);
    runContext.warnOnce(step, `left out of the notes, as a link, a special file or over the limits: ${names}`);
  }
  // What an earlier try of this step saved must not be merged a second time.
  const saved = step.find("notes", key);
  const base = notesStoreOf(runContext).read(saved?.desk === copy.id ? saved.own : copy.base);
  // A page that could not be read was not deleted, so it stays as it was.
  const unread = new Set(leftOut);
  const own = new Map([
    ...pages,
    ...[...base].filter(([path]) => [path, ...foldersOf(path), "."].some((name) => unread.has(name))),
  ]);
  const changed = changedPages(base, own);
  if (changed.length > 0) await inTurn(step, "notes", () => mergeBack(step, copy, { base, own, changed }));
}

async function mergeBack(
  step: Step,
  copy: NotesCopy,
  { base, own, changed }: { base: Pages; own: Pages; changed: string[] },
): Promise<void> {
  const { runContext, key } = step;
  const movedOut: string[] = [];
  const merged = underCeiling(await mergePages(runContext.store.git, base, currentNotes(step), own), (path, page) => {
    const name = `attic/${digest(page.toString("latin1")).slice(0, 8)}-${path.replace(/[^\w.-]+/g, "-").slice(-100)}`;
    writeWhole(join(runContext.record, name), page);
    movedOut.push(path);
    return `$PAWL_RECORD/${name}`;
  });
  if (movedOut.length > 0)
    runContext.warnOnce(step, "the notes are full, so their oldest pages move to the record's attic");
  step.emit({
    type: "notes",
    key,
    desk: copy.id,
    // Only a step that was interrupted, or is about to be repeated, reads this version again.
    own: notesStoreOf(runContext).write(new Map([...own].map(([path, page]) => [path, reuse(merged.get(path), page)]))),
    version: notesStoreOf(runContext).write(merged),
    changed: changed.slice(0, 20),
    pages: merged.size,
    bytes: sizeOf(merged),
  });
}

/** The store recognises a buffer that it has stored before, and does not hash it again. */
function reuse(stored: Buffer | undefined, page: Buffer): Buffer {
  return stored?.equals(page) ? stored : page;
}

/** What a brief says of the notes: its index, and what to mend. */
export function describeNotes(pages: Pages): string | undefined {
  const index = fenced(inert(`${pages.get(INDEX) ?? ""}`), INDEX_SHOWN);
  const faults = lint(pages).map((fault) => `- ${oneLine(inert(fault), 300)}`);
  return section(
    "Notes from earlier sessions",
    sections(index && `$PAWL_NOTES/${INDEX}:`, index, faults.length > 0 ? `To mend:\n${faults.join("\n")}` : undefined),
  );
}
