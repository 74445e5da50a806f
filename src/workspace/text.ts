/** A text file as any editor may have saved it: UTF-8 with or without a BOM, or UTF-16. */
export function decodeText(bytes: Buffer): string {
  const little = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0);
  const big = (bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0);
  const encoding = little ? "utf-16le" : big ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    return new TextDecoder("windows-1252").decode(bytes).replace(/\r\n?/g, "\n");
  }
}
