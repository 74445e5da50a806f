/** The path of a graph's edge. It bends only in the gaps between two ranks of nodes, so it can pass behind none. */

export type Point = { x: number; y: number };

export interface Layout {
  /** The axis along which ranks follow each other. */
  along: "x" | "y";
  /** The centres of all nodes, which are of one size. */
  centres: Point[];
  size: Point;
}

/** `points` are those that the layout gave: one on each of the two nodes, and one in each rank or gap between them. */
export function routeOf(points: Point[], from: Point, to: Point, layout: Layout, label?: Point): string {
  const { along, centres, size } = layout;
  const [first, last] = [points[0] ?? from, points.at(-1) ?? to];
  if (from === to) return `M${pair(first)}C${pair(points[1] ?? from)} ${pair(points.at(-2) ?? to)} ${pair(last)}`;
  const across = along === "x" ? "y" : "x";
  const half = (Math.sign(to[along] - from[along]) * size[along]) / 2;
  const shifted = (point: Point, by: number): Point => ({ ...point, [along]: point[along] + by });
  // Edges that share a node meet it at different places, each towards where it goes.
  const port = (centre: Point, toward: Point): Point => {
    const reach = size[across] / 2 - 10;
    return { ...centre, [across]: centre[across] + Math.max(-reach, Math.min(reach, toward[across] - centre[across])) };
  };
  const between = points.slice(1, -1).flatMap((point) => {
    const isInRank = centres.some((centre) => Math.abs(centre[along] - point[along]) < 1);
    if (isInRank) return [shifted(point, -half), shifted(point, half)];
    return label && Math.abs(label[along] - point[along]) < 1 ? [point] : [];
  });
  const stops = [shifted(port(from, first), half), ...between, shifted(port(to, last), -half)];
  const curves = stops.slice(1).map((end, at) => {
    const start = stops[at] as Point;
    const bend = (end[along] - start[along]) / 2;
    return `C${pair(shifted(start, bend))} ${pair(shifted(end, -bend))} ${pair(end)}`;
  });
  return `M${pair(stops[0] as Point)}${curves.join("")}`;
}

function pair({ x, y }: Point): string {
  return `${x} ${y}`;
}
