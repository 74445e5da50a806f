/** Lays attempts out as a tree that grows to the right. Each leaf has a row, and a parent shares that of its first child. */

interface Attempt {
  attempt: number;
  parent: number | null;
  outcome?: string;
}

export type Placed<Item> = Item & { column: number; row: number };

/** An attempt whose parent is not among them is a root. Kept ones come first, so the line of the best runs straight. */
export function placeAsTree<Item extends Attempt>(attempts: Item[]): Placed<Item>[] {
  const shown = new Set(attempts.map(({ attempt }) => attempt));
  const parentOf = ({ attempt, parent }: Item): number | null =>
    parent !== null && parent < attempt && shown.has(parent) ? parent : null;
  const rank = ({ outcome }: Item): number => Number(outcome !== "kept");
  const placed: Placed<Item>[] = [];
  let row = 0;
  const placeUnder = (parent: number | null, column: number): boolean => {
    const children = attempts.filter((one) => parentOf(one) === parent).sort((a, b) => rank(a) - rank(b));
    for (const child of children) {
      placed.push({ ...child, column, row });
      if (!placeUnder(child.attempt, column + 1)) row++;
    }
    return children.length > 0;
  };
  placeUnder(null, 0);
  return placed;
}
