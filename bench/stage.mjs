import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const DIST = new URL(`../${process.env.PAWL_DIST ?? "dist"}/`, import.meta.url);
export const CLI = fileURLToPath(new URL("pawl.cjs", DIST));

/** The exports of these compiled modules, together. */
export async function load(...modules) {
  return Object.assign({}, ...(await Promise.all(modules.map((name) => import(new URL(`${name}.js`, DIST))))));
}

const { Journal } = await load("journal/journal");
/** Each toolchain on the PATH is one more mount in every sandbox, so figures would depend on what is installed. */
const PATH = [...new Set([dirname(process.execPath), "/usr/bin", "/bin"])].join(":");
const PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

const SAMPLE =
  'data:text/javascript,import{appendFileSync as add}from"node:fs";setInterval(()=>add(process.env.HOME+"/samples",JSON.stringify([Date.now(),process.memoryUsage.rss(),process.cpuUsage()])+"\\n"),250).unref()';

/** A repository of these files, with a home of its own. */
export function stage(files) {
  const root = mkdtempSync(join(tmpdir(), "pawl-bench-"));
  const cwd = join(root, "project");
  const env = { PATH, HOME: root, PAWL_DIST: process.env.PAWL_DIST };
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" });
  for (const [name, text] of files) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  writeFileSync(join(root, ".gitconfig"), "[user]\nname = bench\nemail = bench@localhost\n[gc]\nauto = 0\n");
  sh("git init -q; git add -A; git commit -qm start; git gc -q; sync");

  /** Runs pawl, and gives what it printed and its peak memory in MB. */
  const cli = (...args) => {
    const argv = ["--import", PEAK, "--import", SAMPLE, CLI, ...args];
    const { status, stdout, stderr } = spawnSync(process.execPath, argv, {
      cwd,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    if (status === 1 || status === 2 || status === 5) throw new Error(`pawl exited ${status}: ${stdout}${stderr}`);
    return { stdout, megabytes: Number(stderr.match(/peak (\d+)/)[1]) / 1024 };
  };
  return {
    root,
    /** A file with a line of `[time, resident bytes, CPU time]` for pawl's own process, four times a second. */
    samples: join(root, "samples"),
    sh,
    cwd,
    env,
    cli,
    /** Like `cli`, with the run's events. */
    pawl: (...args) => ({ ...cli(...args), events: cli("log", "--json").stdout.trim().split("\n").map(JSON.parse) }),
    latest(run, type) {
      const journal = Journal.open(join(root, ".pawl/runs", run));
      const [entry] = journal.select({ types: [type], newestFirst: true });
      journal.close();
      return entry;
    },
    remove: () => rmSync(root, { recursive: true }),
  };
}

export function manyFiles(count) {
  return Array.from({ length: count }, (_, n) => [`src/${Math.floor(n / 100)}/${n}.txt`, `file ${n}\n`.repeat(40)]);
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function gaps(times) {
  return times.slice(1).map((time, index) => time - times[index]);
}
