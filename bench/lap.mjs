import { gaps, manyFiles, median, stage } from "./stage.mjs";

const LAPS = 30;
const ROUNDS = 3;
const AGENT = "echo lap >> src/0/0.txt";
const CHECK = "test -e done";

/** The same agent and check, which cost next to nothing, under pawl and in a bare shell loop. Every lap is kept. */
export default function* lapOverhead() {
  for (const size of [100, 20_000]) {
    const yaml = JSON.stringify({
      goal: "Go on.",
      agent: { command: AGENT },
      checks: CHECK,
      limits: { laps: LAPS, plateau: "none" },
    });
    const project = stage([...manyFiles(size), ["pawl.yaml", yaml]]);
    const [bare, pawl, memory] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      const loop = `for i in $(seq ${LAPS}); do sh -c '${AGENT}'; git add -A; git commit -qm lap; sh -c '${CHECK}' || true; date +%s%N; done`;
      bare.push(
        ...gaps(
          project
            .sh(loop)
            .trim()
            .split("\n")
            .map((nanoseconds) => Number(nanoseconds) / 1e6),
        ),
      );
      const { events, megabytes } = project.pawl("run");
      const kept = events.filter(({ type, outcome }) => type === "lap" && outcome === "kept");
      if (kept.length !== LAPS) throw new Error(`only ${kept.length} of ${LAPS} laps were kept`);
      pawl.push(...gaps(kept.map(({ time }) => time)));
      memory.push(megabytes);
    }
    project.remove();

    const ratio = median(pawl) / median(bare);
    const figure = `${median(pawl)} ms beside ${median(bare).toFixed(0)} ms, ${ratio.toFixed(2)}x`;
    const peak = Math.max(...memory);
    const [target, met] = size === 100 ? ["60 ms more", median(pawl) - median(bare) <= 60] : ["1.25x", ratio <= 1.25];
    yield { what: `one lap, ${size} files`, figure, target, met };
    yield {
      what: `controller memory, ${size} files`,
      figure: `${peak.toFixed(0)} MB`,
      target: "120 MB",
      met: peak < 120,
    };
  }
}
