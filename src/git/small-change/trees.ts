import type { Change, TreeEntry } from "../git.ts";
import type { LooseObjects } from "./objects.ts";

/** A file's new entry, or none to remove it. */
export interface Edit {
  path: string;
  after?: TreeEntry;
}

export interface TreeSource {
  objects: LooseObjects;
  readPacked(id: string): Promise<Buffer>;
}

const FOLDER = "40000";

/** Thrown where a file and a folder trade places, which is git's to sort out. */
export class NotSimple extends Error {}

/** A tree with some files set or removed, and how it differs from the old one. Only the folders on their way are read. */
export async function editTree(
  source: TreeSource,
  root: string,
  edits: Edit[],
): Promise<{ tree: string; changes: Change[] }> {
  const changes: Change[] = [];

  const edit = async (id: string | undefined, prefix: string, within: Edit[]): Promise<Map<string, TreeEntry>> => {
    const entries = id
      ? parse(source.objects.read(id) ?? (await source.readPacked(id)), id.length / 2)
      : new Map<string, TreeEntry>();
    const nameOf = ({ path }: Edit): string => path.slice(prefix.length).split("/")[0] ?? "";
    for (const name of new Set(within.map(nameOf))) {
      const [path, before] = [prefix + name, entries.get(name)];
      const here = within.filter((one) => nameOf(one) === name);
      const file = here.find((one) => one.path === path);
      if ((file && here.length > 1) || (before && (before.mode === FOLDER) === Boolean(file))) throw new NotSimple();
      const inner = file ? undefined : await edit(before?.blob, `${path}/`, here);
      const after = inner?.size ? { mode: FOLDER, blob: source.objects.add("tree", format(inner)) } : file?.after;
      if (file && (before?.blob !== after?.blob || before?.mode !== after?.mode))
        changes.push({ path, raw: path, before, after });
      if (after) entries.set(name, after);
      else entries.delete(name);
    }
    return entries;
  };

  const tree = source.objects.add("tree", format(await edit(root, "", edits)));
  return { tree, changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

/** Each entry is a mode, a space, a name, a NUL and an id in bytes. */
function parse(body: Buffer, idBytes: number): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  for (let at = 0; at < body.length; ) {
    const [space, end] = [body.indexOf(32, at), body.indexOf(0, at)];
    const entry = { mode: body.toString("latin1", at, space), blob: body.toString("hex", end + 1, end + 1 + idBytes) };
    // Old tools wrote modes that git reads as its own, and would not write.
    if (!/^(40000|100644|100755|120000)$/.test(entry.mode)) throw new NotSimple();
    entries.set(body.toString("latin1", space + 1, end), entry);
    at = end + 1 + idBytes;
  }
  return entries;
}

/** git sorts a folder as if its name ended in a slash. */
function format(entries: Map<string, TreeEntry>): Buffer {
  const keyed = [...entries].map(([name, entry]) => ({ name, entry, key: entry.mode === FOLDER ? `${name}/` : name }));
  keyed.sort((a, b) => (a.key < b.key ? -1 : 1));
  return Buffer.concat(
    keyed.flatMap(({ name, entry }) => [
      Buffer.from(`${entry.mode} ${name}\0`, "latin1"),
      Buffer.from(entry.blob, "hex"),
    ]),
  );
}
