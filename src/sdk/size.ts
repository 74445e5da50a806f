const UNITS = ["B", "KB", "MB", "GB", "TB"];

/** `20GB`, `500 MB` or `1.5G`, in bytes. It is NaN for anything else. */
export function bytesOf(size: string): number {
  const [, amount, prefix = ""] = /^\s*(\d+(?:\.\d+)?)\s*([KMGT])(?:i?B)?\s*$/i.exec(size) ?? [];
  return Number(amount) * 1024 ** UNITS.indexOf(`${prefix.toUpperCase()}B`);
}

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${UNITS[power]}`;
}

/** A limit on a size or a number, as a number. */
export function amountOf(limit: string | number): number {
  return limit === "none" ? Number.POSITIVE_INFINITY : typeof limit === "number" ? limit : bytesOf(limit);
}
