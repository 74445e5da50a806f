/** A user's checkout with work of every kind in it, and a way to tell that none of it has changed. */
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import type { Project } from "../support/project.ts";

export function leaveWorkIn(repo: Project): void {
  repo.write({ staged: "staged\n", ".git/info/exclude": "/private/\n", "private/notes": "ignored\n" });
  repo.git("add", "staged");
  repo.write({ staged: "staged, and edited since\n", untracked: "untracked\n" });
}

export function filesOf({ dir }: Project): Record<string, string> {
  const files: Record<string, string> = {};
  const visit = (folder: string): void => {
    for (const entry of readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== ".git")) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) visit(path);
      else files[relative(dir, path)] = entry.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "latin1");
    }
  };
  visit(dir);
  return files;
}

export function checkoutOf(repo: Project): object {
  return {
    files: filesOf(repo),
    index: repo.git("ls-files", "--stage", "-v"),
    head: repo.git("rev-parse", "HEAD^{tree}"),
  };
}

export const fsck = (repo: Project): string => repo.git("fsck", "--strict", "--no-dangling");
