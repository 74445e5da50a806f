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
