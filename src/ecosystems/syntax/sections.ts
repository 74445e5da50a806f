/** A heading and the lines under it, in TOML or INI. What comes before the first heading has the name "". */
export interface Section {
  name: string;
  text: string;
}

export function sectionsOf(text: string, heading: (line: string) => string | undefined): Section[] {
  let current: Section = { name: "", text: "" };
  const all = [current];
  for (const line of text.match(/[^\r\n]*(\r\n?|\n)|[^\r\n]+/g) ?? []) {
    const name = heading(line.trimEnd());
    if (name !== undefined) {
      current = { name, text: "" };
      all.push(current);
    }
    current.text += line;
  }
  return all;
}

/** The edited file with the chosen sections taken from the original, at the place of the first of them. */
export function withSections(edited: Section[], original: Section[], chosen: (name: string) => boolean): string {
  const first = edited.findIndex(({ name }) => chosen(name));
  const others = edited.filter(({ name }) => !chosen(name));
  const restored = original.filter(({ name }) => chosen(name));
  return others
    .toSpliced(first < 0 ? others.length : first, 0, ...restored)
    .reduce((whole, { text }) => (/(^|\n)$/.test(whole) ? whole + text : `${whole}\n${text}`), "");
}
