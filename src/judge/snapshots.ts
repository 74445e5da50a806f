import { type Change, type Commit, decode, type EntryEdit, encode, type TreeEntry } from "../git/git.ts";
import type { Snapshot } from "../sdk/nouns.ts";
import type { Merged } from "../sdk/protocol.ts";

/** What judging needs of the place where a run keeps its commits: a git repository, or the simulator's memory. */
export interface Snapshots {
  snapshot(commit: string): Promise<Snapshot>;
  files(commit: string): Promise<string[]>;
  /** With `most`, only so many bytes. */
  read(commit: string, path: string, most?: number): Promise<Buffer | undefined>;
  /** Git's mode for a file, such as `100644`. It is empty if there is none. */
  modeOf(commit: string, path: string): Promise<string>;
  /** The files whose names end so, and whose text matches an extended regular expression. */
  search(commit: string, ending: string, pattern: string): Promise<string[]>;
  changes(from: string, to: string): Promise<Change[]>;
  readBlob(blob: string, most?: number): Promise<Buffer>;
  writeBlob(content: string | Buffer): Promise<string>;
  /** A child of `from`, with some entries set or removed. It is `from` itself if that changes nothing. */
  edit(from: Snapshot, entries: EntryEdit[], message: string): Promise<Snapshot>;
  commit(tree: string, parents: string[], message: string): Promise<Snapshot>;
  merge(ours: Snapshot, theirs: Snapshot): Promise<Merged>;
  /** The commits that lead to `to` and not to `from`, oldest first. */
  history(from: string, to: string, options?: { firstParent?: boolean }): Promise<Commit[]>;
}

/** In bytes. No more of a file is read, so that a large one takes no more memory. */
export const LARGEST_SOURCE = 4 * 1024 * 1024 + 4;

/** What a byte that is not UTF-8 reads as. */
const UNREADABLE = "\uFFFD";

/** A file that is not there reads as empty. */
export async function textOf(snapshots: Snapshots, entry: TreeEntry | undefined): Promise<string> {
  return entry ? `${await snapshots.readBlob(entry.blob, LARGEST_SOURCE)}` : "";
}

/** The snapshot with one script in place of its own. */
export function withText(snapshots: Snapshots, on: Snapshot, path: string, text: string): Promise<Snapshot> {
  return withTexts(snapshots, on, new Map([[path, text]]));
}

/** The snapshot with these texts, by path, in place of its own. */
export async function withTexts(snapshots: Snapshots, on: Snapshot, texts: Map<string, string>): Promise<Snapshot> {
  const entries: EntryEdit[] = [];
  for (const [path, text] of texts) {
    // A linter may mind a file that has become executable, and a check may need one that was.
    const mode = (await snapshots.modeOf(on.commit, path)) === "100644" ? "100644" : "100755";
    const original = text.includes(UNREADABLE) && (await snapshots.read(on.commit, path, LARGEST_SOURCE));
    const blob = await snapshots.writeBlob(original ? withBytesOf(original, text) : text);
    entries.push({ raw: encode(path), entry: { mode, blob } });
  }
  return snapshots.edit(on, entries, "Try another script");
}

/** The text, in which each line that it shares with the original has the original's bytes, even if those are not UTF-8. */
function withBytesOf(original: Buffer, text: string): Buffer {
  const rawLines = original.toString("latin1").split("\n");
  const rawOf = new Map(rawLines.map((raw) => [decode(raw), raw]));
  const lines = text.split("\n").map((line) => rawOf.get(line) ?? encode(line));
  return Buffer.from(lines.join("\n"), "latin1");
}

/** A pattern for just this text, for `search` and for JavaScript alike. */
export function literally(text: string): string {
  return text.replace(/[$()*+.?[\\^{|]/g, "\\$&");
}
