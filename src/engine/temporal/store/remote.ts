import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Git } from "../../../git/git.ts";
import { oneLine } from "../../../sdk/words.ts";

const CONFIG = ["core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false", "push.gpgSign=false"];

/** A bare repository on this machine, and how it reaches the store. It uses the user's git settings, for their credentials. */
export class Remote {
  readonly git: Git;
  readonly #path: string;
  readonly #store: string;

  constructor(path: string, store: string, env: NodeJS.ProcessEnv) {
    const lead = CONFIG.flatMap((setting) => ["-c", setting]);
    this.git = new Git("/", { ...env, GIT_DIR: path, GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" }, lead);
    this.#path = path;
    this.#store = store;
  }

  async create(): Promise<void> {
    if (existsSync(join(this.#path, "objects"))) return;
    mkdirSync(this.#path, { recursive: true });
    await this.git.bytes(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
  }

  push(refspecs: string[]): Promise<void> {
    return this.#transfer("push", ["--no-follow-tags", "--no-recurse-submodules"], refspecs);
  }

  fetch(refspecs: string[]): Promise<void> {
    const options = ["--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"];
    return this.#transfer("fetch", options, refspecs);
  }

  async #transfer(verb: "push" | "fetch", options: string[], refspecs: string[]): Promise<void> {
    const { code, stderr } = await this.git.attempt([verb, "--quiet", ...options, "--", this.#store, ...refspecs]);
    if (code === 0) return;
    const fix = /shallow update not allowed/.test(stderr)
      ? " Set receive.shallowUpdate there, or run: git fetch --unshallow"
      : "";
    // The store's address may hold a password, and this goes into the journal.
    const said = oneLine(stderr.replaceAll(this.#store, "$PAWL_STORE"), 400);
    throw new Error(`git cannot ${verb === "push" ? "push to" : "fetch from"} the store: ${said}${fix}`);
  }
}
