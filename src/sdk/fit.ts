/** Shortening by bytes of UTF-8, which is what a limit in KB means. */

const GAP = "\n[... left out ...]\n";

export function bytesIn(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** The beginning and the end of a text, in at most `most` bytes. */
export function clipped(text: string, most: number): string {
  const bytes = new TextEncoder().encode(text);
  if (bytes.length <= most) return text;
  const half = (most - GAP.length) / 2;
  if (half <= 0) return "";
  const [head, tail] = [bytes.subarray(0, Math.floor(half)), bytes.subarray(-Math.ceil(half))];
  // A character that was cut in two decodes as U+FFFD, and is dropped.
  return (
    new TextDecoder().decode(head).replace(/\ufffd$/, "") + GAP + new TextDecoder().decode(tail).replace(/^\ufffd+/, "")
  );
}

/** Shortens the longest of the texts, and only those, until all of them take at most `most` bytes. */
export function fitted(texts: string[], most: number): string[] {
  const sizes = texts.map(bytesIn).sort((a, b) => a - b);
  let room = most;
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(room / (sizes.length - index));
    if (size > share) return texts.map((text) => clipped(text, share));
    room -= size;
  }
  return texts;
}
