import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { eachEntry } from "../../../src/ecosystems/reports/inventory-file.ts";
import { TestReader, type TestReport } from "../../../src/ecosystems/reports/reader.ts";
import { displayName } from "../../../src/ecosystems/reports/tests.ts";
import { PATH } from "../../support/tools.ts";

const RUNNERS = fileURLToPath(new URL("../../tools/node_modules", import.meta.url));

export interface Read {
  reading: TestReport;
  inventory: string;
}

/** A folder to run real test runners in. It is removed after the test. */
export class Project {
  readonly #top = realpathSync(mkdtempSync(join(tmpdir(), "pawl-reports-")));
  readonly root = join(this.#top, "project");
  #readings = 0;

  constructor(files: Record<string, string> = {}) {
    onTestFinished(() => rmSync(this.#top, { recursive: true, force: true }));
    mkdirSync(this.root);
    symlinkSync(RUNNERS, join(this.#top, "node_modules"));
    this.write(files);
  }

  write(files: Record<string, string>): this {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, name)), { recursive: true });
      writeFileSync(join(this.root, name), content);
    }
    return this;
  }

  reader(): { reader: TestReader; inventory: string } {
    const inventory = join(this.#top, `inventory-${this.#readings++}`);
    return { reader: new TestReader({ inventory, root: this.root }), inventory };
  }

  /** Runs a command and reads its output, or the report file that it wrote. */
  async run(command: string, report?: string): Promise<Read> {
    const { reader, inventory } = this.reader();
    const env = {
      PATH,
      HOME: this.#top,
      LANG: "C.UTF-8",
      GOCACHE: join(tmpdir(), `pawl-test-go-cache-${process.getuid?.()}`),
      PYTHONDONTWRITEBYTECODE: "1",
      PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
      npm_config_update_notifier: "false",
    };
    const child = spawn("/bin/sh", ["-c", command], { cwd: this.root, env, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of ["stdout", "stderr"] as const)
      child[stream].on("data", (chunk) => reader.write(stream, chunk));
    await once(child, "close");
    if (report) await reader.readFile(join(this.root, report));
    return { reading: reader.end(), inventory };
  }

  /** Reads text as if a check had printed it. */
  read(output: string): Read {
    const { reader, inventory } = this.reader();
    reader.write("stdout", Buffer.from(output));
    return { reading: reader.end(), inventory };
  }
}

/** The counted entries of an inventory, as `status name`, sorted. */
export async function listed({ inventory }: Read): Promise<string[]> {
  const lines: string[] = [];
  await eachEntry(inventory, (entry) => entry.kind !== "group" && lines.push(`${entry.status} ${displayName(entry)}`));
  return lines.sort();
}
