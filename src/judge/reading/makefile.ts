/** The recipe lines that making these targets reaches, as far as their names are spelled out. With none, it is the first. */
export function recipeLinesOf(makefile: string, targets: string[]): string[] {
  const rules = [...makefile.replace(/\\\r?\n/g, " ").matchAll(/^(\w[^:=\n]*):(?!=)(.*)((?:\r?\n\t.*)*)/gm)].map(
    ([, names = "", needs = "", recipe = ""]) => ({
      names: names.trim().split(/\s+/),
      needs: needs.trim().split(/\s+/),
      recipe,
    }),
  );
  const reached = new Set(targets.length > 0 ? targets : rules[0]?.names.slice(0, 1));
  const lines: string[] = [];
  for (const target of reached)
    for (const { needs, recipe } of rules.filter(({ names }) => names.includes(target))) {
      for (const need of needs) reached.add(need);
      lines.push(...recipe.split("\n").map((line) => line.replace(/^\t[@+-]*/, "").trim()));
    }
  return lines.filter(Boolean);
}
