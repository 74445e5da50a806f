import { createHash, randomUUID } from "node:crypto";
import { closeSync, existsSync, fsync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { deflateSync, inflateSync } from "node:zlib";
import { lookAt } from "../files.ts";
import type { Identity } from "../repository.ts";

/** Larger objects are left to git, which streams them. */
export const LARGEST = 1024 * 1024;

export function hashOf(idLength: number, ...parts: Buffer[]): Buffer {
  const hash = createHash(idLength === 64 ? "sha256" : "sha1");
  for (const part of parts) hash.update(part);
  return hash.digest();
}

/** A person and the present moment, as commits have them. */
function signature({ name, email }: Identity): string {
  const [who, address] = [name, email].map((text) => text.replace(/[<>\n\0]/g, ""));
  return `${who} <${address}> ${Math.floor(Date.now() / 1000)} ${offset()}`;
}

/** What `git commit-tree` would write. */
export function commitBody(tree: string, parents: string[], identity: Identity, message: string): Buffer {
  const stamp = signature(identity);
  const lines = [
    `tree ${tree}`,
    ...parents.map((parent) => `parent ${parent}`),
    `author ${stamp}`,
    `committer ${stamp}`,
  ];
  return Buffer.from(`${lines.join("\n")}\n\n${message.replaceAll("\0", "")}\n`);
}

/** `+0130`. */
function offset(): string {
  const minutes = -new Date().getTimezoneOffset();
  const digits = `${Math.floor(Math.abs(minutes) / 60) * 100 + (Math.abs(minutes) % 60)}`.padStart(4, "0");
  return `${minutes < 0 ? "-" : "+"}${digits}`;
}

/** A store's loose objects, in git's own format: a header and a body, deflated, in a file named by their hash. */
export class LooseObjects {
  readonly #folder: string;
  readonly #idLength: number;
  readonly #unwritten = new Map<string, Buffer>();

  constructor(folder: string, idLength: number) {
    this.#folder = folder;
    this.#idLength = idLength;
  }

  /** Undefined for one that is packed, or large. */
  read(id: string): Buffer | undefined {
    const path = pathOf(this.#folder, id);
    if ((lookAt(path)?.size ?? Number.POSITIVE_INFINITY) > LARGEST) return undefined;
    try {
      const whole = inflateSync(readFileSync(path), { maxOutputLength: 2 * LARGEST });
      return whole.subarray(whole.indexOf(0) + 1);
    } catch {
      return undefined;
    }
  }

  /** Returns its id. It is in the store once `flush` has resolved. */
  add(type: "blob" | "tree" | "commit", body: Buffer): string {
    const whole = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
    const id = hashOf(this.#idLength, whole).toString("hex");
    if (!existsSync(pathOf(this.#folder, id))) this.#unwritten.set(id, whole);
    return id;
  }

  /** Syncs all objects in parallel before naming any, so that a crash never leaves a tree without its files. */
  async flush(): Promise<void> {
    const drafts = [...this.#unwritten].map(async ([id, whole]) => {
      const path = pathOf(this.#folder, id);
      const draft = join(dirname(path), `tmp_obj_${randomUUID()}`);
      mkdirSync(dirname(path), { recursive: true });
      const file = openSync(draft, "wx", 0o444);
      try {
        writeFileSync(file, deflateSync(whole, { level: 1 }));
        await promisify(fsync)(file);
      } finally {
        closeSync(file);
      }
      return [draft, path] as const;
    });
    this.#unwritten.clear();
    for (const [draft, path] of await Promise.all(drafts)) renameSync(draft, path);
  }
}

function pathOf(folder: string, id: string): string {
  return join(folder, id.slice(0, 2), id.slice(2));
}
