// Speed and memory, each as a ratio to a baseline measured in the same run. Exits 1 if a target is missed.
import { availableParallelism, cpus } from "node:os";
import { lapOverhead } from "./lap.mjs";
import { longRun } from "./memory.mjs";
import { durableSteps } from "./steps.mjs";
import { unitsAtScale } from "./units.mjs";

const BENCHMARKS = { lap: lapOverhead, steps: durableSteps, units: unitsAtScale, memory: longRun };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);

console.log(`${availableParallelism()} cores, ${cpus()[0]?.model}, Node ${process.version}\n`);
for (const name of wanted) {
  for await (const { what, figure, target, met = true } of BENCHMARKS[name]()) {
    console.log(`${what.padEnd(34)} ${figure}${target ? `   target ${target}: ${met ? "met" : "MISSED"}` : ""}`);
    if (!met) process.exitCode = 1;
  }
}
