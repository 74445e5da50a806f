import { UsageError } from "../engine/usage-error.ts";
import { runOnHost } from "../sandbox/host.ts";

const UNITS = ["B", "KB", "MB", "GB", "TB"];

/** `20GB`, `500 MB` or `1.5G`, in bytes. `what` names where it was written. */
export function parseSize(text: string, what: string): number {
  const [, amount, prefix = ""] = /^\s*(\d+(?:\.\d+)?)\s*([KMGT])(?:i?B)?\s*$/i.exec(text) ?? [];
  if (!amount) throw new UsageError(`${what} must be a size with its unit, such as 500MB or 20GB (found "${text}").`);
  return Number(amount) * 1024 ** UNITS.indexOf(`${prefix.toUpperCase()}B`);
}

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${UNITS[power]}`;
}

/** What these take on the disk, in bytes. A file that vanishes meanwhile is left out. */
export async function sizeOf(...paths: string[]): Promise<number> {
  if (paths.length === 0) return 0;
  const { stdout } = await runOnHost("du", ["-skc", ...paths], { env: { PATH: "/usr/bin:/bin" } });
  return 1024 * (Number.parseInt(`${stdout}`.trimEnd().split("\n").at(-1) ?? "", 10) || 0);
}
