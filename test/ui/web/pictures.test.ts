import fc from "fast-check";
import { expect, test } from "vitest";
import type { Entry } from "../../../src/journal/events.ts";
import { fenced } from "../../../src/sdk/brief.ts";
import { oneLine } from "../../../src/sdk/words.ts";
import { chartOf } from "../../../src/ui/view/chart.ts";
import { drawPlan } from "../../../src/ui/view/drawing-live.ts";
import { type Element, element } from "../../../src/ui/view/element.ts";
import { Laps } from "../../../src/ui/view/laps.ts";
import { blocksOf } from "../../../src/ui/view/markup.ts";
import { code, table } from "../../../src/ui/view/report/markdown.ts";
import { type Series, seriesOf } from "../../../src/ui/view/series.ts";
import { RunState } from "../../../src/ui/view/state.ts";
import type { StepSummary } from "../../../src/ui/view/step-details.ts";
import { timelineOf } from "../../../src/ui/view/timeline.ts";
import { turnsOf } from "../../../src/ui/view/transcript.ts";

function folded(events: object[]): { state: RunState; laps: Laps } {
  const declared = { checks: [{ name: "speed", score: "higher" }] };
  const started = { type: "started", settings: {}, args: {}, declared, start: {}, seq: 1, time: 0 };
  const [state, laps] = [new RunState(started as never), new Laps("")];
  for (const [index, event] of events.entries()) {
    const entry = { ...event, seq: index + 2, time: index } as Entry;
    state.apply(entry);
    laps.take(entry);
  }
  return { state, laps };
}

test("10,000 laps are thinned to a chart that keeps the ends and the worst stray", () => {
  const lap = (number: number) => ({
    type: "lap",
    lap: number,
    tampered: [],
    outcome: number % 3 ? "kept" : "rolled_back",
    verdicts: [{ check: "speed", score: number === 4242 ? -5 : number }],
  });
  const { state, laps } = folded(Array.from({ length: 10_000 }, (_, index) => lap(index + 1)));
  const [{ points, total }] = seriesOf(state, laps, () => expect.unreachable());
  expect([total, points.length <= 400, points[0].lap, points.at(-1)?.lap]).toEqual([10_000, true, 1, 10_000]);
  expect(points).toContainEqual({ lap: 4242, spent: 0, value: -5, kept: false, best: 4241 });
});

test("every mark lies within the chart, whatever the scores", () => {
  const score = fc.double({ min: -1e12, max: 1e12, noNaN: true });
  fc.assert(
    fc.property(fc.array(score, { minLength: 2 }), (values) => {
      const points = values.map((value, lap) => ({ lap, spent: 0, value, best: value, kept: true }));
      const { marks, top, bottom } = chartOf({ points, measure: "score" } as Series, "lap", 400, 200);
      for (const { y } of marks) expect(y >= top - 1 && y <= bottom + 1).toBe(true);
    }),
    { seed: 1, numRuns: 2000, examples: [[[0.3, 0.1 + 0.2]], [[0, 0]], [[0, 5e-324]]] },
  );
});

test("of 1,000 units, the graph shows those around the one that failed, or the one asked for", () => {
  const units = Array.from({ length: 1000 }, (_, n) => ({ id: `u${n}`, title: "", needs: n ? [`u${n - 1}`] : [] }));
  const { state } = folded([
    { type: "plan", units },
    { type: "unit", unit: "u500", state: "failed", attempts: 3 },
  ]);
  const ends = (around?: string) => {
    const { nodes, total } = drawPlan(state, false, around);
    return [nodes[0].name, nodes.at(-1)?.name, total];
  };
  expect([ends(), ends("u0")]).toEqual([
    ["u470", "u529", 1000],
    ["u0", "u59", 1000],
  ]);
});

test("the timeline gives overlapping sessions a lane each, and draws a night's wait short", () => {
  const session = (from: number, to: number) =>
    ({ key: "", kind: "session", name: "builder", spans: [{ from, to }] }) as StepSummary;
  const night = 8 * 3_600_000;
  const { rows, gaps, peak, timeAt } = timelineOf(
    [session(0, 60_000), session(1000, 30_000), session(night, night + 60_000)],
    0,
  );
  expect([rows[0].lanes.map((lane) => lane.length), peak, gaps.length]).toEqual([[2, 1], 2, 1]);
  expect(rows[0].lanes[0][0].width).toBeGreaterThan(0.45);
  expect(timeAt(1)).toBeCloseTo(night + 60_000);
});

test("whatever the Markdown report quotes comes out of the parser as the same text", () => {
  const quoted = fc
    .string({ unit: fc.constantFrom(..."`|\\*[]()<#- a\n"), maxLength: 30 })
    .filter((text) => /\S/.test(text));
  fc.assert(
    fc.property(quoted, (text) => {
      const cell = element("td", {}, [element("code", {}, [oneLine(text, 200)])]);
      const [wrapper] = blocksOf(table(["a", "b"], [[code(text), code(text)]]) ?? "") as Element[];
      const [{ children: rows }] = wrapper.children as Element[];
      expect(rows[1]).toEqual(element("tr", {}, [cell, cell]));
      expect(blocksOf(fenced(text, 100) ?? "")).toEqual([element("pre", {}, [text.trim()])]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("an agent CLI's transcript is read as its words and tool calls", () => {
  const said = (block: object) => JSON.stringify({ type: "assistant", message: { id: "m", content: [block] } });
  const lines = [
    said({ type: "text", text: "Looking." }),
    said({ type: "tool_use", id: "t", name: "Bash", input: { command: "ls" } }),
    "a warning",
  ];
  expect(turnsOf(lines.join("\n"), "claude (opus)")).toEqual([
    { kind: "text", text: "Looking." },
    { kind: "tool", name: "Bash", text: '{"command":"ls"}' },
    { kind: "text", text: "a warning" },
  ]);
});
