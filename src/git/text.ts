import { isUtf8 } from "node:buffer";

/** A text file as any editor may have saved it, with plain line endings. */
export function decodeText(bytes: Buffer): string {
  return decodeExactly(bytes).text.replace(/\r\n?/g, "\n");
}

/** UTF-8 with or without a BOM, UTF-16 or Latin-1, and the way back to the same bytes. */
export function decodeExactly(bytes: Buffer): { text: string; encode(text: string): Buffer } {
  const wide = bytes.length % 2 === 0;
  const little = wide && ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0));
  const big = wide && ((bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0));
  const encoding = little || big ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const ordered = (buffer: Buffer): Buffer => (big ? Buffer.from(buffer).swap16() : buffer);
  const whole = ordered(bytes).toString(encoding);
  const mark = whole.startsWith("\uFEFF") ? "\uFEFF" : "";
  return { text: whole.slice(mark.length), encode: (text) => ordered(Buffer.from(mark + text, encoding)) };
}
