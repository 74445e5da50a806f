/** Shortening by bytes of UTF-8, which is what a limit in KB means. */

const GAP = "\n[... left out ...]\n";

function widthOf(unit: number): number {
  const isHalfOfPair = unit >= 0xd800 && unit <= 0xdfff;
  return unit < 0x80 ? 1 : unit < 0x800 || isHalfOfPair ? 2 : 3;
}

export function bytesIn(text: string): number {
  let bytes = 0;
  for (let at = 0; at < text.length; at++) bytes += widthOf(text.charCodeAt(at));
  return bytes;
}

/** The beginning and the end of a text, in at most `most` bytes. */
export function clipped(text: string, most: number): string {
  if (bytesIn(text) <= most) return text;
  const room = most - GAP.length;
  if (room <= 0) return "";
  let [head, tail, used] = [0, text.length, 0];
  while (used + widthOf(text.charCodeAt(head)) <= room / 2) used += widthOf(text.charCodeAt(head++));
  while (used + widthOf(text.charCodeAt(tail - 1)) <= room) used += widthOf(text.charCodeAt(--tail));
  return text.slice(0, head).replace(/[\ud800-\udbff]$/, "") + GAP + text.slice(tail).replace(/^[\udc00-\udfff]/, "");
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
