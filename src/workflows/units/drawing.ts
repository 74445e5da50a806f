import type { Drawing, UnitOutline } from "../../sdk/index.ts";

const START = "(start)";

/** The units and their needs, for `pawl graph`. */
export function drawUnits(units: UnitOutline[]): Drawing {
  const needed = new Set(units.flatMap(({ needs }) => needs));
  const start = { name: START, kind: "fork", detail: units.length > 0 ? "" : "no units are planned yet" };
  const edges = units.flatMap(({ id, needs, passes }) => [
    ...(needs.length > 0 ? needs : [START]).map((from) => ({
      from,
      to: id,
      label: Object.hasOwn(passes, from) ? `${passes[from]}` : "",
    })),
    ...(needed.has(id) ? [] : [{ from: id, to: "satisfied", label: "" }]),
  ]);
  return {
    start: START,
    nodes: [start, ...units.map(({ id, title }) => ({ name: id, kind: "unit", detail: title }))],
    edges,
  };
}
