import { createHash } from "node:crypto";

/** A short fingerprint of text, or of JSON whatever the order of its keys. */
export function digest(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, sorted);
  return createHash("sha256")
    .update(text ?? "")
    .digest("hex")
    .slice(0, 16);
}

function sorted(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
