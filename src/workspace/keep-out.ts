/** Picks out the changes that would put a secret in the user's history. One that the project already held is left alone. */
import { closeSync, constants, openSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { lookAt, rawPath } from "./files.ts";
import type { Change } from "./git.ts";
import { type Sighting, secretsIn } from "./secret-scan.ts";
import type { Store } from "./store.ts";

export interface KeptOut extends Change {
  why: string;
  /** Whether the file is nothing but local settings or a copy, so that no work goes with it. */
  isLocal: boolean;
}

export interface Search {
  store: Store;
  /** Where the changed files are on disk. */
  root: string;
  /** The commits whose own secrets are no news. */
  commits: string[];
  known: string[];
  /** The folder of the files of `.worktreeinclude`, and their names. */
  included: { folder: string; paths: string[] };
}

const LOCAL_SETTINGS = /^\.env(\.[\w.-]+)?$|^\.(netrc|pypirc|pgpass)$/;
const EXAMPLE = /\.(example|sample|template|tpl|dist|defaults?|schema|test|ci|[cm]?[jt]s)(\.(?!local)|$)/;
const CHUNK = 1024 * 1024;
/** So that a secret which lies across two chunks is whole in the second. */
const OVERLAP = 16 * 1024;

export async function changesWithSecrets(changes: Change[], search: Search): Promise<KeptOut[]> {
  const all: KeptOut[] = [];
  for (const change of changes.filter(({ after }) => after?.mode.startsWith("100"))) {
    const name = basename(change.path);
    const original = await originalOf(change, search);
    if (original) all.push({ ...change, why: `is a copy of ${original}, which git ignores`, isLocal: true });
    else if (!change.before && LOCAL_SETTINGS.test(name) && !EXAMPLE.test(name))
      all.push({ ...change, why: "is a file of local settings and secrets", isLocal: true });
    else {
      const sighting = await newSecretIn(change, search);
      if (sighting) all.push({ ...change, why: `holds ${sighting.what}`, isLocal: false });
    }
  }
  return all;
}

async function originalOf(
  { raw, after }: Change,
  { store, root, included, commits }: Search,
): Promise<string | undefined> {
  const size = included.paths.length > 0 ? (lookAt(rawPath(root, raw))?.size ?? 0) : 0;
  for (const path of size > 0 ? included.paths : []) {
    const original = join(included.folder, path);
    if (
      lookAt(original)?.size !== size ||
      (await store.git.text(["hash-object", "--no-filters", original])) !== after?.blob
    )
      continue;
    // `.env` is often an unchanged copy of `.env.example`.
    if (!(await store.git.text(["ls-tree", "-r", commits[0] ?? ""])).includes(after.blob)) return path;
  }
  return undefined;
}

async function newSecretIn(
  { path, raw }: Change,
  { store, root, commits, known }: Search,
): Promise<Sighting | undefined> {
  const isOld = async ({ value }: Sighting): Promise<boolean> => {
    const [telling = value] = (value.match(/[\w+/=.:@-]{8,}/g) ?? []).sort((a, b) => b.length - a.length);
    return (await store.git.maybe(["grep", "--quiet", "-F", "-f", "-", ...commits], { input: telling })) !== undefined;
  };
  for (const text of chunksOf(rawPath(root, raw)))
    for (const sighting of await secretsIn(join(root, path), text, known))
      if (!(await isOld(sighting))) return sighting;
  return undefined;
}

function* chunksOf(path: Buffer): Generator<string> {
  const size = lookAt(path)?.size ?? 0;
  const [file, buffer] = [
    openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW),
    Buffer.allocUnsafe(Math.min(size, CHUNK + OVERLAP)),
  ];
  try {
    for (let at = 0; at < size; at += CHUNK)
      yield buffer.toString("utf8", 0, readSync(file, buffer, 0, buffer.length, at));
  } finally {
    closeSync(file);
  }
}
