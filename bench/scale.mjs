import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { manyFiles, median, stage } from "./stage.mjs";

const COMMITS = 50_000;
const ROUNDS = 7;
const [FEW_RUNS, MANY_RUNS] = [30, 300];

export default function* atScale() {
  const parts = { history, setups, gc };
  for (const name of process.env.PAWL_BENCH_SCALE?.split(",") ?? Object.keys(parts)) yield* parts[name]();
}

function* history() {
  const yaml = JSON.stringify({ goal: "Go on.", agent: { command: "touch done" }, checks: "test -e done" });
  const [short, long] = [10, COMMITS].map((commits) =>
    withHistory(stage([...manyFiles(200), ["pawl.yaml", yaml]]), commits),
  );
  const toFirstSession = (project) => {
    const began = Date.now();
    return project.pawl("run").events.find(({ type }) => type === "session").time - began;
  };
  const [first, later] = [0, 1].map(() => new Map([short, long].map((project) => [project, []])));
  const added = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const project of [short, long]) {
      rmSync(join(project.root, ".pawl"), { recursive: true, force: true });
      first.get(project).push(toFirstSession(project));
      project.sh(`echo ${round} >> src/0/0.txt; git commit -qam more`);
      const before = megabytes(project, "$HOME/.pawl");
      later.get(project).push(toFirstSession(project));
      if (project === long) added.push(megabytes(project, "$HOME/.pawl") - before);
    }
  }
  const whole = megabytes(long, ".git/objects");
  for (const project of [short, long]) project.remove();

  for (const [what, times] of Object.entries({ "first run": first, "later run": later })) {
    const [small, large] = [median(times.get(short)), median(times.get(long))];
    const figure = `${large} ms beside ${small} ms, ${(large / small).toFixed(2)}x`;
    // The first run has to copy the history, so it has no target.
    yield {
      what: `to the first session, ${what}`,
      figure,
      ...(times === later && { target: "1.3x", met: large / small <= 1.3 }),
    };
  }
  const share = (100 * median(added)) / whole;
  const figure = `${median(added).toFixed(1)} MB beside ${whole.toFixed(0)} MB, ${share.toFixed(1)}%`;
  yield { what: "a second run's disk", figure, target: "5%", met: share < 5 };
}

/** Each commit rewrites one file with 2 KB of new text, and every five hundredth has a tag. */
function withHistory(project, commits) {
  const branch = project.sh("git symbolic-ref HEAD").trim();
  const now = Math.floor(Date.now() / 1000);
  const data = (text) => `data ${text.length}\n${text}\n`;
  const stream = Array.from({ length: commits }, (_, n) => {
    const text = createHash("shake256", { outputLength: 1500 }).update(`${n}`).digest("base64");
    const who = `bench <bench@localhost> ${now - commits + n} +0000`;
    const from = n === 0 ? `from ${branch}^0\n` : "";
    const file = `M 100644 inline src/${Math.floor((n % 200) / 100)}/${n % 200}.txt\n${data(text)}`;
    const tag = n % 500 === 0 ? `tag v${n}\nfrom :1\ntagger ${who}\n${data("Release")}` : "";
    return `commit ${branch}\nmark :1\ncommitter ${who}\n${data("Change")}${from}${file}${tag}`;
  });
  execFileSync("git", ["fast-import", "--quiet"], { cwd: project.cwd, env: project.env, input: stream.join("") });
  project.sh("git reset -q --hard; git gc -q; sync");
  return project;
}

function* setups() {
  const ids = Array.from({ length: 16 }, (_, n) => `u${n}`);
  const units = Object.fromEntries(
    ids.map((id) => [id, { goal: `Write ${id}.`, scope: [id], checks: { own: `test -e ${id}` } }]),
  );
  const setup = "mkdir -p node_modules/lib; head -c 80M /dev/zero | split -b 40K - node_modules/lib/";
  const [one, eight] = [1, 8].map((parallel) => {
    const yaml = {
      setup,
      agent: { command: "sleep 1; echo ok > $PAWL_UNIT" },
      checks: "test -s node_modules/lib/aa",
      parallel,
      units,
    };
    const project = stage([...manyFiles(100), ["pawl.yaml", JSON.stringify(yaml)]]);
    const { events } = project.pawl("run");
    if (events.at(-1).stop !== "satisfied") throw new Error(`the units ended as ${events.at(-1).stop}`);
    const disk = megabytes(project, "$HOME/.pawl");
    project.remove();
    return { disk, count: events.filter(({ type, stage }) => type === "began" && stage === "setup").length };
  });
  yield {
    what: "set-ups, parallel 8 beside 1",
    figure: `${eight.count} beside ${one.count}`,
    target: "1",
    met: eight.count === 1,
  };
  const figure = `${eight.disk.toFixed(0)} MB beside ${one.disk.toFixed(0)} MB, ${(eight.disk / one.disk).toFixed(2)}x`;
  yield { what: "disk, parallel 8 beside 1", figure, target: "2x", met: eight.disk / one.disk <= 2 };
}

function* gc() {
  const yaml = { goal: "Go on.", agent: { command: "echo $PAWL_RUN > done" }, checks: "test -e done" };
  const project = stage([["pawl.yaml", JSON.stringify(yaml)]]);
  let runs = 0;
  const [few, many] = [FEW_RUNS, MANY_RUNS].map((wanted) => {
    for (; runs < wanted; runs++) project.cli("run");
    return median([0, 1, 2].map(() => cpuSeconds(() => project.cli("gc", "--dry-run", "--older-than", "0"))));
  });
  project.remove();
  const [ratio, linear] = [many / few, MANY_RUNS / FEW_RUNS];
  const figure = `${many.toFixed(1)} s beside ${few.toFixed(1)} s of CPU, ${ratio.toFixed(1)}x`;
  yield { what: `gc, ${MANY_RUNS} runs beside ${FEW_RUNS}`, figure, target: `${linear}x`, met: ratio <= linear };
}

/** The processor time of all the processes that `task` starts and waits for. */
function cpuSeconds(task) {
  const ticks = () => {
    const [user, system] = readFileSync("/proc/self/stat", "utf8")
      .replace(/^.*\) /s, "")
      .split(" ")
      .slice(13, 15);
    return Number(user) + Number(system);
  };
  const before = ticks();
  task();
  return (ticks() - before) / 100;
}

function megabytes(project, path) {
  return Number.parseInt(project.sh(`du -sk ${path}`), 10) / 1024;
}
