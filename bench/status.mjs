import { spawnSync } from "node:child_process";
import { CLI, median, stage } from "./stage.mjs";

const ROUNDS = 40;

/** `pawl status` on a finished run, in turns with a Node that does nothing. */
export default function* statusStart() {
  const { cwd, env, cli, remove } = stage([["file", ""]]);
  cli("run", "--goal", "Make it.", "--check", "test -e made", "--agent-command", "touch made");
  const time = (...args) => {
    const began = performance.now();
    const { status } = spawnSync(process.execPath, args, { cwd, env });
    if (status !== 0) throw new Error(`node ${args.join(" ")} exited ${status}`);
    return performance.now() - began;
  };
  const rounds = Array.from({ length: ROUNDS }, () => [time("-e", "0"), time(CLI, "status")]);
  remove();
  const [bare, pawl] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  const figure = `${pawl.toFixed(0)} ms beside ${bare.toFixed(0)} ms, ${(pawl / bare).toFixed(2)}x`;
  yield { what: "pawl status", figure, target: "2.5x", met: pawl / bare <= 2.5 };
}
