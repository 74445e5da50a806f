/** An inventory lists the tests of one run. On disk it has one JSON `TestEntry` a line, in the runner's order. */

import { appendFileSync, createReadStream, existsSync, rmSync } from "node:fs";
import type { Sample } from "../../sdk/nouns.ts";
import { refusePast } from "./limits.ts";
import { addToSample, noTests, steadied, type TestEntry, type UnstableName } from "./tests.ts";

const BUFFER = 256 * 1024;

/** Makes no file until there is something to put in it. */
export class InventoryWriter {
  readonly counts = noTests();
  readonly failing: Sample = { count: 0, names: [] };
  readonly path: string;
  /** How many entries it has. */
  size = 0;
  #pending = "";
  #bytes = 0;

  constructor(path: string) {
    this.path = path;
    rmSync(path, { force: true });
  }

  add(entry: TestEntry): void {
    refusePast("tests", ++this.size, "tests");
    if (entry.kind !== "group") this.counts[entry.status]++;
    if (entry.kind !== "group" && entry.status === "failed" && entry.name) addToSample(this.failing, entry);
    this.#pending += `${JSON.stringify(entry)}\n`;
    if (this.#pending.length > BUFFER) this.flush();
  }

  flush(): void {
    if (this.#pending === "") return;
    this.#bytes += Buffer.byteLength(this.#pending);
    refusePast("inventoryBytes", this.#bytes, "bytes of test names");
    appendFileSync(this.path, this.#pending, { mode: 0o600 });
    this.#pending = "";
  }
}

/** The path of an inventory, or its entries where they are few and were never on disk, or a path with names to steady. */
export type Inventory = string | TestEntry[] | { path: string; unstable: UnstableName[] };

/** A missing file reads as empty. With `only`, the entries that lack that one field's value are not even parsed. */
export async function eachEntry(
  inventory: Inventory,
  visit: (entry: TestEntry) => void,
  only: Partial<TestEntry> = {},
): Promise<void> {
  const field = JSON.stringify(only).slice(1, -1);
  if (typeof inventory !== "string" && "path" in inventory)
    return eachEntry(inventory.path, (entry) => visit(steadied(entry, inventory.unstable)), only);
  if (typeof inventory !== "string") {
    for (const entry of inventory) if (JSON.stringify(entry).includes(field)) visit(entry);
    return;
  }
  if (!existsSync(inventory)) return;
  let unfinished = "";
  for await (const chunk of createReadStream(inventory, "utf8")) {
    const lines = `${unfinished}${chunk}`.split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.includes(field)) visit(JSON.parse(line));
  }
}
