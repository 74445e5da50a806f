// Speed and memory, each as a ratio to a baseline measured in the same run. Exits 1 if a target is missed.
import { availableParallelism, cpus } from "node:os";

const BENCHMARKS = [
  "lap",
  "large",
  "overlay",
  "status",
  "steps",
  "units",
  "memory",
  "open",
  "resume",
  "scale",
  "scores",
  "timed",
  "workers",
  "peers",
];
const wanted = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;

console.log(`${availableParallelism()} cores, ${cpus()[0]?.model}, Node ${process.version}\n`);
for (const name of wanted) {
  const { default: benchmark } = await import(`./${name}.mjs`);
  for await (const { what, figure, target, met = true } of benchmark()) {
    console.log(`${what.padEnd(34)} ${figure}${target ? `   target ${target}: ${met ? "met" : "MISSED"}` : ""}`);
    if (!met) process.exitCode = 1;
  }
}
