/** Both lists in order, with no name twice. */
export function union<Name extends string>(some: Name[], others: Name[]): Name[] {
  return [...new Set([...some, ...others])];
}

/** One item for each key. Of two with the same key, the later takes the place of the earlier. */
export function uniqueBy<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** The first way back to a name that following `next` finds, with that name at both ends. */
export function findCycle(names: string[], next: (name: string) => string[]): string[] | undefined {
  const cleared = new Set<string>();
  const visit = (name: string, path: string[]): string[] | undefined => {
    if (path.includes(name)) return [...path.slice(path.indexOf(name)), name];
    if (cleared.has(name)) return undefined;
    for (const following of next(name)) {
      const circle = visit(following, [...path, name]);
      if (circle) return circle;
    }
    cleared.add(name);
    return undefined;
  };
  return names.map((name) => visit(name, [])).find(Boolean);
}

/** The folders that a path lies in: `a` and `a/b` for `a/b/c`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
