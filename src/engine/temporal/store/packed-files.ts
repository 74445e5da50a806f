/** Files travel through the store in batches. A batch is a commit of only the new files, on top of its sender's last. */
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { writeWhole } from "../../../git/files.ts";
import { decode, type Git } from "../../../git/git.ts";

export interface PackedFile {
  /** Relative to the run's folder. */
  path: string;
  content: Buffer;
  executable?: boolean;
}

/** The only paths in a run's folder that a batch may write to. */
const PLACES = /^(bundle\.js(\.map)?|(pinned|included|wiki|files|journal|seed|record\/attic)\/.+)$/s;
const AT_ONCE = 100;

/** The files at or under `path`, relative to `root`. */
export function filesUnder(root: string, path: string): string[] {
  const full = join(root, path);
  if (!statSync(full, { throwIfNoEntry: false })?.isDirectory()) return existsSync(full) ? [path] : [];
  return readdirSync(full, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)));
}

export function packedFileAt(root: string, path: string): PackedFile {
  const full = join(root, path);
  return { path, content: readFileSync(full), executable: (statSync(full).mode & 0o100) !== 0 };
}

/** Adds a batch to each of these refs. `continued` says which of them have one already. */
export async function pack(
  git: Git,
  batches: { ref: string; continued: boolean; items: PackedFile[] }[],
): Promise<void> {
  const stream = batches.flatMap(({ ref, continued, items }) => [
    `commit ${ref}\ncommitter pawl <pawl@localhost> now\ndata 0\n${continued ? `from ${ref}^0\n` : ""}deleteall\n`,
    ...items.flatMap(({ path, content, executable }) => [
      `M ${executable ? "100755" : "100644"} inline ${quote(path)}\ndata ${content.length}\n`,
      content,
      "\n",
    ]),
  ]);
  const input = Buffer.concat(stream.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
  await git.bytes(["fast-import", "--quiet", "--force", "--date-format=now"], { input });
}

/** Writes out the files of the batches that `revisions` name, and returns their paths. */
export async function unpack(git: Git, revisions: string[], root: string): Promise<string[]> {
  const commits = await git.bytes(["rev-list", "--stdin"], { input: `${revisions.join("\n")}\n` });
  const changes = ["diff-tree", "--stdin", "--root", "-r", "-z", "--no-commit-id", "--no-renames", "--diff-filter=AM"];
  const fields = await git.fields(changes, { input: commits });
  const files: { path: string; blob: string; executable: boolean }[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [[, mode, , blob = ""], path] = [(fields[at] ?? "").split(" "), decode(fields[at + 1] ?? "")];
    if (!PLACES.test(path) || path.split("/").includes(".."))
      throw new Error(`the store holds ${JSON.stringify(path)}, which is no file of a run`);
    files.push({ path, blob, executable: mode === "100755" });
  }
  for (let first = 0; first < files.length; first += AT_ONCE) {
    const some = files.slice(first, first + AT_ONCE);
    const output = await git.bytes(["cat-file", "--batch"], { input: some.map(({ blob }) => `${blob}\n`).join("") });
    let at = 0;
    for (const { path, executable } of some) {
      const start = output.indexOf("\n", at) + 1;
      const end = start + Number(output.toString("latin1", at, start).split(" ")[2]);
      writeWhole(join(root, path), output.subarray(start, end));
      if (executable) chmodSync(join(root, path), 0o755);
      at = end + 1;
    }
  }
  return files.map(({ path }) => path);
}

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
