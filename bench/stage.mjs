import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const DIST = new URL(`../${process.env.PAWL_DIST ?? "dist"}/`, import.meta.url);
const CLI = fileURLToPath(new URL("cli.js", DIST));
const PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

const SAMPLE =
  'data:text/javascript,import{appendFileSync as add}from"node:fs";setInterval(()=>add(process.env.HOME+"/samples",JSON.stringify([Date.now(),process.memoryUsage.rss(),process.cpuUsage()])+"\\n"),250).unref()';

/** A repository of these files, with a home of its own. */
export function stage(files) {
  const root = mkdtempSync(join(tmpdir(), "pawl-bench-"));
  const cwd = join(root, "project");
  const env = { PATH: process.env.PATH, HOME: root };
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" });
  for (const [name, text] of files) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  writeFileSync(join(root, ".gitconfig"), "[user]\nname = bench\nemail = bench@localhost\n[gc]\nauto = 0\n");
  sh("git init -q; git add -A; git commit -qm start; git gc -q; sync");

  const cli = (args) =>
    spawnSync(process.execPath, ["--import", PEAK, "--import", SAMPLE, CLI, ...args], {
      cwd,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
  return {
    root,
    /** A file with a line of `[time, resident bytes, CPU time]` for pawl's own process, four times a second. */
    samples: join(root, "samples"),
    sh,
    /** Runs pawl, and gives the run's events and the controller's peak memory in MB. */
    pawl(...args) {
      const { status, stderr } = cli(args);
      if (status === 1 || status === 2 || status === 5) throw new Error(`pawl exited ${status}: ${stderr}`);
      const events = cli(["log", "--json"]).stdout.trim().split("\n").map(JSON.parse);
      return { events, megabytes: Number(stderr.match(/peak (\d+)/)[1]) / 1024 };
    },
    remove: () => rmSync(root, { recursive: true }),
  };
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function gaps(times) {
  return times.slice(1).map((time, index) => time - times[index]);
}
