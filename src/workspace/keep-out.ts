/** Picks out the changes that would put a secret in the user's history. One that the project already held is left alone. */
import { closeSync, constants, openSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { lookAt, rawPath } from "../git/files.ts";
import type { Change } from "../git/git.ts";
import { isEnvironmentFile, isLocalSettings } from "../git/secret-files.ts";
import { type FoundSecret, secretsIn } from "../git/secret-scan.ts";
import type { Store } from "../git/store.ts";
import { credentialsIn, isUnmistakable } from "../sandbox/credentials.ts";

export interface KeptOut extends Change {
  why: string;
  /** Whether the file is nothing but local settings or a copy, so that no work goes with it. */
  isLocal: boolean;
}

export interface Search {
  store: Store;
  /** Where the changed files are on disk. */
  root: string;
  /** A secret that one of these commits already holds is not reported. */
  commits: string[];
  known: string[];
  /** The folders of the files of `.worktreeinclude`, and their names. */
  included: { folders: string[]; paths: string[] };
}

const LINK = "120000";
const CHUNK = 1024 * 1024;
/** So that a secret which lies across two chunks is whole in the second. */
const OVERLAP = 16 * 1024;

export async function changesWithSecrets(changes: Change[], search: Search): Promise<KeptOut[]> {
  const all: KeptOut[] = [];
  // A plain word may be the name of one of the project's folders.
  const unusual = search.known.filter(isUnmistakable);
  for (const change of changes.filter(({ after }) => after)) {
    if (await namesASecret(change, search.store, unusual)) {
      all.push({ ...change, why: "has one of your own secrets in its name or its link", isLocal: false });
      continue;
    }
    if (!change.after?.mode.startsWith("100")) continue;
    const original = await originalOf(change, search);
    if (original) all.push({ ...change, why: `is a copy of ${original}, which is not in git`, isLocal: true });
    else if (isLocalSettings(change.path) && !change.before && !(await hasMoved(change, changes, search)))
      all.push({ ...change, why: "is a file of local settings and secrets", isLocal: true });
    else {
      const secret = await newSecretIn(change, search);
      if (secret) all.push({ ...change, why: `holds ${secret.what}`, isLocal: false });
    }
  }
  return all;
}

async function namesASecret({ path, before, after }: Change, store: Store, known: string[]): Promise<boolean> {
  const target = known.length > 0 && after?.mode === LINK ? await store.git.text(["cat-file", "blob", after.blob]) : "";
  return known.some((value) => target.includes(value) || (!before && path.includes(value)));
}

async function hasMoved(change: Change, changes: Change[], search: Search): Promise<boolean> {
  return (
    changes.some(({ path, after }) => !after && basename(path) === basename(change.path)) || wasThere(change, search)
  );
}

async function wasThere({ after }: Change, { store, commits: [start = ""] }: Search): Promise<boolean> {
  return (await store.git.text(["ls-tree", "-r", start])).includes(` ${after?.blob}\t`);
}

async function originalOf(change: Change, search: Search): Promise<string | undefined> {
  const { store, root, included } = search;
  const size = included.paths.length > 0 ? (lookAt(rawPath(root, change.raw))?.size ?? 0) : 0;
  const copies = included.folders.flatMap((folder) =>
    included.paths.map((path) => ({ path, original: join(folder, path) })),
  );
  for (const { path, original } of size > 0 ? copies : []) {
    if (lookAt(original)?.size !== size) continue;
    const isSame = (await store.git.text(["hash-object", "--no-filters", original])) === change.after?.blob;
    // `.env` is often an unchanged copy of `.env.example`.
    if (isSame && !(await wasThere(change, search))) return path;
  }
  return undefined;
}

async function newSecretIn(
  { path, raw }: Change,
  { store, root, commits, known }: Search,
): Promise<FoundSecret | undefined> {
  /** Whether one file held all of its lines, however they were indented or quoted. */
  const isOld = async ({ value }: FoundSecret): Promise<boolean> => {
    const lines = value.includes("PRIVATE KEY")
      ? (value.match(/[\w+/=]{40,}/g) ?? [])
      : value.split(/\s*\n\s*/).filter(Boolean);
    const args = ["grep", "--quiet", "--all-match", "-F", "-f", "-", ...commits];
    return (await store.git.maybe(args, { input: lines.join("\n") })) !== undefined;
  };
  const isSettings = isEnvironmentFile(path);
  for (const text of chunksOf(rawPath(root, raw))) {
    const values = isSettings ? credentialsIn(text).filter(isUnmistakable) : [];
    const secrets = [
      ...(await secretsIn(join(root, path), text, known)),
      ...values.map((value) => ({ what: "a password or a token", value })),
    ];
    for (const secret of secrets) if (!(await isOld(secret))) return secret;
  }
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
