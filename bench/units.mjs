import { onScriptedEngine } from "./scripted-engine.mjs";
import { median, stage } from "./stage.mjs";

const REAL_UNITS = 200;

/** A seeded graph in which each unit needs up to two of the twenty before it. */
function randomGraph(size, lengthOf) {
  let state = 7;
  const random = (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const unit = (n) => {
    const needs = Array.from({ length: n > 0 ? random(3) : 0 }, () => `u${n - 1 - random(Math.min(n, 20))}`);
    return { run: `${lengthOf(random)}`, needs: [...new Set(needs)], checks: { own: "scripted" } };
  };
  return Object.fromEntries(Array.from({ length: size }, (_, n) => [`u${n}`, unit(n)]));
}

export default async function* unitsAtScale() {
  const sleeps = randomGraph(60, (random) => 500 + random(1000));
  const ends = {};
  for (const [id, { run, needs }] of Object.entries(sleeps))
    ends[id] = Number(run) + Math.max(0, ...needs.map((need) => ends[need]));
  const [critical, took] = [Math.max(...Object.values(ends)), await onScriptedEngine({ units: sleeps, parallel: 60 })];
  const figure = `${took.toFixed(0)} ms beside ${critical} ms, ${(took / critical).toFixed(3)}x`;
  yield { what: "60 sleeps beside the critical path", figure, target: "1.05x", met: took / critical <= 1.05 };

  const scripted = (size) => onScriptedEngine({ units: randomGraph(size, () => 0), parallel: 8 });
  const [small, large] = [
    median([await scripted(1000), await scripted(1000), await scripted(1000)]),
    await scripted(10_000),
  ];
  const scaling = `${(large / 1000).toFixed(1)} s beside ${(small / 1000).toFixed(1)} s, ${(large / small).toFixed(1)}x`;
  yield { what: "10,000 units beside 1,000", figure: scaling, target: "12x", met: large / small <= 12 };

  const ids = Array.from({ length: REAL_UNITS }, (_, n) => `u${n}`);
  const units = Object.fromEntries(
    ids.map((id) => [id, { goal: `Write ${id}.`, scope: [id], checks: { own: `test -e ${id}` } }]),
  );
  const project = stage([
    ["pawl.yaml", JSON.stringify({ agent: { command: "echo ok > $PAWL_UNIT" }, checks: "true", parallel: 8, units })],
  ]);
  const { events } = project.pawl("run");
  project.remove();
  if (events.at(-1).stop !== "satisfied") throw new Error(`the real units ended as ${events.at(-1).stop}`);
  const each = (events.at(-1).time - events[0].time) / 1000 / REAL_UNITS;
  yield {
    what: `${REAL_UNITS} real units, parallel 8`,
    figure: `${each.toFixed(2)} s each`,
    target: "0.3 s",
    met: each <= 0.3,
  };
}
