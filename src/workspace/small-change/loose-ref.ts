import { appendFileSync, existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lookAt, readInside } from "../files.ts";

export interface Move {
  ref: string;
  from: string;
  to: string;
  /** Who and when, for the reflog. */
  signature: string;
}

/**
 * Moves a ref that is a plain file, as `git update-ref` would: under git's own lock, and only if it is at `from`.
 * False leaves all as it was. The lock is a link to `draft`, which is how one that a crash left is known for pawl's.
 */
export function moveLooseRef(gitDir: string, { ref, from, to, signature }: Move, draft: string): boolean {
  const [path, log] = [join(gitDir, ref), join(gitDir, "logs", ref)];
  const lock = `${path}.lock`;
  const unlock = (): void => {
    const [held, own] = [lookAt(lock), lookAt(draft)];
    if (held && held.ino === own?.ino && held.dev === own.dev) rmSync(lock);
    rmSync(draft, { force: true });
  };
  unlock();
  try {
    writeFileSync(draft, `${to}\n`);
    linkSync(draft, lock);
    if (`${readInside(gitDir, ref, 100)}` !== `${from}\n`) return false;
    if (from !== to && existsSync(log)) appendFileSync(log, `${from} ${to} ${signature}\tpawl\n`);
    renameSync(lock, path);
    return true;
  } catch {
    return false;
  } finally {
    unlock();
  }
}
