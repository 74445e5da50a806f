import { createRequire } from "node:module";
import type { SAXParser, Tag } from "sax";
import type { XmlFormat } from "../format.ts";
import { BadReport, REPORT_LIMITS, refusePast } from "../limits.ts";

type Reader = ReturnType<XmlFormat["reader"]>;

/** An XML report, from a file or a stream, read one tag at a time. */
export class XmlDocument {
  closed = false;
  readonly #parser = xmlParser();

  /** `readerFor` is given the outermost tag. */
  constructor(readerFor: (root: string) => Reader) {
    let reader: Reader | undefined;
    let depth = 0;
    this.#parser.onopentag = (tag) => {
      refusePast("depth", ++depth, "levels of nesting");
      reader ??= readerFor(tag.name);
      reader.open(tag.name, (tag as Tag).attributes);
    };
    this.#parser.onclosetag = (name) => {
      this.closed = --depth === 0;
      reader?.close(name);
    };
    this.#parser.onerror = ({ message }) => {
      if (message.startsWith("Max buffer length")) refusePast("xmlValue", Infinity, "characters in one XML value");
      throw new BadReport(`it is not well-formed XML at line ${this.#parser.line + 1}: ${message.split("\n")[0]}`);
    };
  }

  write(text: string): void {
    this.#parser.write(text);
  }
}

/** The library is loaded on first use, synchronously, because a stream's handler cannot await. */
function xmlParser(): SAXParser {
  const sax: typeof import("sax") = createRequire(import.meta.url)("sax");
  Object.assign(sax, { MAX_BUFFER_LENGTH: REPORT_LIMITS.xmlValue });
  return sax.parser(true);
}
