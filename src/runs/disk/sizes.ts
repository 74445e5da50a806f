import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runOnHost } from "../../sandbox/host.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { bytesOf } from "../../sdk/size.ts";

/** `what` names where it was written. */
export function parseSize(text: string, what: string): number {
  const bytes = bytesOf(text);
  if (Number.isNaN(bytes))
    throw new UsageError(`${what} must be a size with its unit, such as 500MB or 20GB (found "${text}").`);
  return bytes;
}

/** What these take on the disk, in bytes. A file that vanishes meanwhile is left out. */
export async function sizeOf(...paths: string[]): Promise<number> {
  if (paths.length === 0) return 0;
  const { stdout } = await runOnHost("du", ["-skc", ...paths], { env: { PATH: "/usr/bin:/bin" } });
  return 1024 * (Number.parseInt(`${stdout}`.trimEnd().split("\n").at(-1) ?? "", 10) || 0);
}

/**
 * The bytes of a home and of its folders, down to each pool of trees, from one walk of the disk.
 * A pack that runs share counts once, for its project.
 */
export async function sizesIn(home: string): Promise<Map<string, number>> {
  const names = existsSync(home) ? readdirSync(home) : [];
  // du counts a file with several names where it first meets it.
  const paths = names
    .sort((a, b) => Number(b === "projects") - Number(a === "projects"))
    .map((name) => join(home, name));
  if (paths.length === 0) return new Map();
  const { stdout } = await runOnHost("du", ["-k", "-d", "3", ...paths], { env: { PATH: "/usr/bin:/bin" } });
  const lines = [...`${stdout}`.matchAll(/^(\d+)\t(.+)$/gm)];
  const sizes = new Map(lines.map(([, kilobytes, path = ""]) => [path, 1024 * Number(kilobytes)]));
  return sizes.set(
    home,
    paths.reduce((sum, path) => sum + (sizes.get(path) ?? 0), 0),
  );
}
