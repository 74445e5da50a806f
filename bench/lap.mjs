import { gaps, manyFiles, median, stage } from "./stage.mjs";

const LAPS = 30;
/** A machine's speed drifts, so each round is compared with the loop that ran just before it. */
const ROUNDS = 7;
const EDIT = "echo lap >> src/0/0.txt";
const CASES = [
  { what: "100 files", size: 100, agent: EDIT },
  { what: "20000 files", size: 20_000, agent: EDIT },
  { what: "20000 files, adding one", size: 20_000, agent: "echo lap > $(mktemp src/0/XXXXXX)" },
];
const CHECK = "test -e done";

/** The same agent and check, which cost next to nothing, under pawl and in a bare shell loop. Every lap is kept. */
export default function* lapOverhead() {
  for (const { what, size, agent } of CASES) {
    const yaml = JSON.stringify({
      goal: "Go on.",
      agent: { command: agent },
      checks: CHECK,
      limits: { laps: LAPS, plateau: "none" },
    });
    const project = stage([...manyFiles(size), [".gitignore", "*.log\n"], ["pawl.yaml", yaml]]);
    const [bare, pawl, memory] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      const loop = `for i in $(seq ${LAPS}); do sh -c '${agent}'; git add -A; git commit -qm lap; sh -c '${CHECK}' || true; date +%s%N; done`;
      const nanoseconds = project.sh(loop).trim().split("\n").map(Number);
      bare.push(median(gaps(nanoseconds)) / 1e6);
      const { events, megabytes } = project.pawl("run");
      const kept = events.filter(({ type, outcome }) => type === "lap" && outcome === "kept");
      if (kept.length !== LAPS) throw new Error(`only ${kept.length} of ${LAPS} laps were kept`);
      pawl.push(median(gaps(kept.map(({ time }) => time))));
      memory.push(megabytes);
    }
    project.remove();

    const ratio = median(pawl.map((time, round) => time / bare[round]));
    const figure = `${median(pawl)} ms beside ${median(bare).toFixed(0)} ms, ${ratio.toFixed(2)}x`;
    const peak = Math.max(...memory);
    const [target, met] = size === 100 ? ["60 ms more", median(pawl) - median(bare) <= 60] : ["1.25x", ratio <= 1.25];
    yield { what: `one lap, ${what}`, figure, target, met };
    yield {
      what: `controller memory, ${what}`,
      figure: `${peak.toFixed(0)} MB`,
      target: "120 MB",
      met: peak < 120,
    };
  }
}
