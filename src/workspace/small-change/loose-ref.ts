import { appendFileSync, existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lookAt, readInside } from "../files.ts";

/** A ref that is a plain file, moved as `git update-ref` would: under git's own lock, and with a line in its log. */
export class LooseRef {
  readonly #gitDir: string;
  readonly #name: string;
  readonly #lock: string;
  readonly #draft: string;

  /** The lock is made as a link to `draft`, so that one which a crash left can be told from another program's. */
  constructor(gitDir: string, name: string, draft: string) {
    this.#gitDir = gitDir;
    this.#name = name;
    this.#lock = join(gitDir, `${name}.lock`);
    this.#draft = draft;
  }

  /** False leaves all as it was: the ref is packed, locked, or not at `from`. */
  move(from: string, to: string, signature: string): boolean {
    const log = join(this.#gitDir, "logs", this.#name);
    try {
      writeFileSync(this.#draft, `${to}\n`, { flag: "wx" });
      linkSync(this.#draft, this.#lock);
      if (`${readInside(this.#gitDir, this.#name, 100)}` !== `${from}\n`) return false;
      if (from !== to && existsSync(log)) appendFileSync(log, `${from} ${to} ${signature}\tpawl\n`);
      renameSync(this.#lock, join(this.#gitDir, this.#name));
      return true;
    } catch {
      return false;
    } finally {
      this.unlock();
    }
  }

  /** Lets go of the lock if it is pawl's own. */
  unlock(): void {
    const [held, own] = [lookAt(this.#lock), lookAt(this.#draft)];
    if (!own) return;
    if (held?.ino === own.ino && held.dev === own.dev) rmSync(this.#lock);
    rmSync(this.#draft);
  }
}
