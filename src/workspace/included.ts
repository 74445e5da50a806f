/** The files that every tree gets and no commit holds: those of `.worktreeinclude`, and the user's untracked secrets. */
import { copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isInstalled, isSource } from "../ecosystems/conventions.ts";
import type { Listing } from "../ecosystems/listing.ts";
import { clearInside, lookAt, readInside, removeInside } from "../git/files.ts";
import { joined } from "../git/git.ts";
import { isRegistrySettings } from "../git/secret-files.ts";
import type { Tree } from "../git/tree.ts";
import { withoutCredentials } from "../sandbox/credentials.ts";
import type { WorkspaceOptions } from "./workspace-options.ts";

type Run = Pick<WorkspaceOptions, "dir" | "origin">;

/** A larger file is data, and is copied without being read. */
const LARGEST_SETTINGS = 64 * 1024;
const LARGEST_SCRIPT = 1024 * 1024;

/** Who will see the files: the user's own commit, an agent's code in `setup`, or confined code. */
export type Exposure = "trusted" | "networked" | "confined";

/** The folder that holds the copies which resumes have replaced, in one folder for each resume. */
export const EARLIER_INCLUDED = "included-earlier";

/** Every folder with copies of a run's included files. A secret stays one after the user has replaced it. */
export function includedFolders(dir: string): string[] {
  const earlier = join(dir, EARLIER_INCLUDED);
  return [
    join(dir, "included"),
    ...(existsSync(earlier) ? readdirSync(earlier) : []).map((name) => join(earlier, name)),
  ];
}

export function layIncluded(run: Run, root: string, reader: Exposure, secrets: string[] = []): void {
  for (const path of run.origin.included) {
    const [copy, text] = [join(run.dir, "included", path), cleaned(run, path, reader, secrets)];
    if (!existsSync(copy)) removeInside(root, path);
    else if (text === undefined) copyFileSync(copy, clearInside(root, path));
    else writeFileSync(clearInside(root, path), text);
  }
}

/** A run's included files, less the packages among them. */
export function includedListing({ dir, origin }: Run): Listing {
  const files = new Set(origin.included.filter((path) => !isInstalled(path)));
  return { files, read: async (path) => (files.has(path) ? textOf(dir, path, LARGEST_SCRIPT) : undefined) };
}

/** The judge tries a script by committing an edited copy. That takes the script's place until the tree moves on. */
export async function layIncludedScripts(run: Run & Pick<WorkspaceOptions, "store">, tree: Tree): Promise<void> {
  const scripts = new Set([...includedListing(run).files].filter(isSource));
  if (scripts.size === 0) return;
  const missing = [...scripts].filter((path) => !lookAt(join(tree.path, path)));
  layIncluded({ ...run, origin: { ...run.origin, included: missing } }, tree.path, "confined");
  const changes = await run.store.changes(run.origin.base.commit, tree.state.commit ?? "");
  const copies = changes.flatMap(({ path, raw, after }) => (after && scripts.has(path) ? raw : []));
  if (copies.length > 0)
    await tree.git.bytes(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: joined(copies) });
}

/** Undoes a session's edits to the user's untracked secrets, and names those files. */
export function restoreEdited(run: Run, root: string): string[] {
  const edited = (run.origin.secretFiles ?? []).filter((path) => {
    const laid = cleaned(run, path, "confined", []) ?? textOf(run.dir, path, LARGEST_SETTINGS + 1);
    return laid !== `${readInside(root, path, LARGEST_SETTINGS + 1) ?? ""}`;
  });
  layIncluded({ ...run, origin: { ...run.origin, included: edited } }, root, "confined");
  return edited;
}

/** The file without what this reader may not see, if it holds any of that. */
function cleaned(run: Run, path: string, reader: Exposure, secrets: string[]): string | undefined {
  const hidden = reader === "networked" ? secrets : [];
  if (reader === "trusted" || (hidden.length === 0 && !isRegistrySettings(path))) return undefined;
  const text = textOf(run.dir, path, LARGEST_SETTINGS + 1);
  if (text.length > LARGEST_SETTINGS || text.includes("\0")) return undefined;
  const lines = (isRegistrySettings(path) ? withoutCredentials(text) : text).split("\n");
  const clean = lines.filter((line) => !hidden.some((secret) => line.includes(secret))).join("\n");
  return clean === text ? undefined : clean;
}

/** `dir` is the run's folder. */
function textOf(dir: string, path: string, most: number): string {
  return `${readInside(join(dir, "included"), path, most) ?? ""}`;
}
