import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Payload } from "@temporalio/client";
import { Turns } from "../../../workspace/locks.ts";
import { Remote } from "./remote.ts";

const [ZIPPED, STORED] = ["binary/pawl-gzip", "binary/pawl-store"];
/** Smaller payloads stay as they are, so that Temporal's own tools can show them. */
const SMALL = 4 * 1024;
const LARGE = 64 * 1024;

/** Temporal refuses a payload over 2 MB. So a large one is compressed, and if that is not enough it goes by the store. */
export class Codec {
  readonly #remote: Remote;
  readonly #turns = new Turns();

  constructor(dir: string, store: string, env: NodeJS.ProcessEnv) {
    this.#remote = new Remote(join(dir, "payloads.git"), store, env);
  }

  encode(payloads: Payload[]): Promise<Payload[]> {
    return Promise.all(
      payloads.map(async (payload) => {
        if (!payload.data || payload.data.length <= SMALL || encodingOf(payload) !== "json/plain") return payload;
        const zipped = gzipSync(payload.data);
        return zipped.length <= LARGE ? encoded(ZIPPED, zipped) : encoded(STORED, Buffer.from(await this.#put(zipped)));
      }),
    );
  }

  decode(payloads: Payload[]): Promise<Payload[]> {
    return Promise.all(
      payloads.map(async (payload) => {
        const encoding = encodingOf(payload);
        if (encoding !== ZIPPED && encoding !== STORED) return payload;
        const data = Buffer.from(payload.data ?? []);
        return encoded("json/plain", gunzipSync(encoding === STORED ? await this.#get(`${data}`) : data));
      }),
    );
  }

  #put(input: Buffer): Promise<string> {
    return this.#turns.take("store", async () => {
      await this.#remote.create();
      const blob = await this.#remote.git.text(["hash-object", "-w", "--stdin"], { input });
      await this.#remote.push([`${blob}:refs/pawl/payloads/${blob}`]);
      return blob;
    });
  }

  #get(blob: string): Promise<Buffer> {
    return this.#turns.take("store", async () => {
      if (!/^[0-9a-f]{40}$/.test(blob)) throw new Error("a payload names no object of the store");
      const { git } = this.#remote;
      await this.#remote.create();
      if ((await git.maybe(["cat-file", "-e", blob])) === undefined)
        await this.#remote.fetch([`refs/pawl/payloads/${blob}`]);
      return git.bytes(["cat-file", "blob", blob]);
    });
  }
}

function encodingOf({ metadata }: Payload): string {
  return `${Buffer.from(metadata?.encoding ?? [])}`;
}

function encoded(encoding: string, data: Buffer): Payload {
  return { metadata: { encoding: Buffer.from(encoding) }, data };
}
