import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gaps, median, stage } from "./stage.mjs";

const LAPS = 1000;
const EARLY = 50;
/** Each figure is the median of this many laps, up to the one named. */
const WINDOW = 20;

/** Adds a page and a line to the index each lap, also when asked to curate. Every third lap breaks a test. */
const AGENT = `yes "what lap $PAWL_LAP learned" | head -c 10000 > $PAWL_NOTES/lap-$PAWL_LAP.md
echo "- [lap $PAWL_LAP](lap-$PAWL_LAP.md): $(yes more | head -n 20 | xargs)" >> $PAWL_NOTES/index.md
echo $PAWL_LAP > work; echo "I tried idea $PAWL_LAP."`;
const CHECK = `yes "Error: the output of a test that says far too much, on work $(cat work)" | head -c 2000000; echo
[ $(($(cat work) % 3)) = 2 ] && echo "not ok 1 - steady" || echo "ok 1 - steady"
echo "not ok 2 - never"; echo 1..2; exit 1`;

/** A long run with an agent that hoards notes, a curator that only adds to them, and a check that prints 2 MB. */
export default function* longRun() {
  const limits = { laps: LAPS, sessions: "none", stall: "none", plateau: "none" };
  const yaml = JSON.stringify({ goal: "Go on.", agent: { command: AGENT }, checks: "sh check.sh", limits });
  const project = stage([
    ["pawl.yaml", yaml],
    ["check.sh", CHECK],
    ["work", "0\n"],
  ]);
  const { events } = project.pawl("run");
  const laps = events.filter(({ type }) => type === "lap");
  if (laps.length !== LAPS) throw new Error(`only ${laps.length} of ${LAPS} laps ran`);

  const samples = readFileSync(project.samples, "utf8").trim().split("\n").map(JSON.parse);
  const files = join(project.root, ".pawl/runs", events[0].run, "files");
  const briefs = events.filter(({ type, role }) => type === "session" && role === "builder");
  const sampleAt = ({ time }) => samples.findLast(([at]) => at <= time);
  const series = [
    ["brief size", "bytes", briefs.map(({ brief }) => statSync(join(files, brief)).size)],
    ["lap time", "ms", [0, ...gaps(laps.map(({ time }) => time))]],
    ["controller memory", "MB", laps.map((lap) => sampleAt(lap)?.[1] / 2 ** 20)],
  ];
  project.remove();

  for (const [what, unit, values] of series) {
    const [early, late] = [EARLY, LAPS].map((lap) => median(values.slice(lap - WINDOW, lap)));
    const figure = `${late.toFixed(0)} ${unit} beside ${early.toFixed(0)} at lap ${EARLY}, ${(late / early).toFixed(2)}x`;
    yield { what: `${what}, lap ${LAPS}`, figure, target: "1.2x", met: late / early <= 1.2 };
  }

  // The two laps lie minutes apart, so other work on the machine moves their ratio. It moves this one far less.
  const cpuAt = (lap) => Object.values(sampleAt(laps[lap - 1])[2]).reduce((user, system) => user + system) / 1000;
  const [early, late] = [EARLY, LAPS].map((lap) => (cpuAt(lap) - cpuAt(lap - WINDOW)) / WINDOW);
  yield {
    what: `controller CPU, lap ${LAPS}`,
    figure: `${late.toFixed(0)} ms beside ${early.toFixed(0)} at lap ${EARLY}, ${(late / early).toFixed(2)}x`,
  };
}
