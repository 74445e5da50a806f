/** HTML and SVG as plain data. The dashboard draws it with Preact, and the HTML report writes it out as text. */
export interface Element {
  tag: string;
  attributes: Record<string, string | number>;
  children: Content[];
}

/** A string is always text, and never markup. */
export type Content = Element | string;

export function element(tag: string, attributes: Element["attributes"] = {}, children: Content[] = []): Element {
  return { tag, attributes, children };
}
