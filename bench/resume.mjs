import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { median, stage } from "./stage.mjs";

const [SHORT, LONG] = [100, Number(process.env.PAWL_BENCH_LAPS ?? 100_000)];
const ROUNDS = 5;
const SCRIPT = fileURLToPath(new URL("scripted-laps.mjs", import.meta.url));

/** `pawl resume`, from the command to the start of its first session, on a short run and on a very long one. */
export default function* resuming() {
  const [short, long] = [SHORT, LONG].map(resumeAt);
  const beside = (key, unit) =>
    `${long[key].toFixed(0)} ${unit} beside ${short[key].toFixed(0)} at lap ${SHORT}, ${(long[key] / short[key]).toFixed(2)}x`;
  yield { what: `resume, lap ${LONG}`, figure: beside("took", "ms"), target: "1000 ms", met: long.took < 1000 };
  yield {
    what: `memory to resume, lap ${LONG}`,
    figure: beside("megabytes", "MB"),
    target: "1.2x",
    met: long.megabytes / short.megabytes <= 1.2,
  };
  const tenth = long.driving.length / 10;
  const [early, late] = [long.driving.slice(0, tenth), long.driving.slice(-tenth)].map(median);
  yield {
    what: `memory to drive, lap ${LONG}`,
    figure: `${late.toFixed(0)} MB in the last tenth beside ${early.toFixed(0)} in the first, ${(late / early).toFixed(2)}x`,
    target: "1.2x",
    met: late / early <= 1.2,
  };
}

function resumeAt(laps) {
  const limits = { laps: 1, sessions: "none", stall: "none", plateau: "none", time: "none" };
  const yaml = { goal: "Go on.", agent: { command: "echo lap >> work" }, checks: "test -e done", limits };
  const project = stage([["pawl.yaml", JSON.stringify(yaml)]]);
  const { run } = project.pawl("run").events[0];
  const printed = execFileSync(process.execPath, [SCRIPT, run, `${laps}`], { env: project.env, encoding: "utf8" });

  const rounds = Array.from({ length: ROUNDS }, (_, round) => {
    const began = Date.now();
    const { megabytes } = project.cli("resume", "--max-laps", `${laps + round + 1}`);
    const session = project.latest(run, "session");
    if (session.lap !== laps + round + 1) throw new Error(`the resume ran no session after lap ${session.lap}`);
    return { took: session.time - began, megabytes };
  });
  project.remove();
  return {
    took: median(rounds.map(({ took }) => took)),
    megabytes: median(rounds.map(({ megabytes }) => megabytes)),
    driving: printed
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)[1]),
  };
}
