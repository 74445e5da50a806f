import { execFileSync, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import {
  COMMIT,
  langgraph,
  pawl,
  printedTimes,
  sandcastle,
  sandcastleBare,
  sandcastleRun,
} from "./peers/contenders.mjs";
import { play, SCENARIOS } from "./peers/scenarios.mjs";
import { gaps, manyFiles, median, stage } from "./stage.mjs";

const LAPS = 15;
const ROUNDS = 2;
const JOB = { agent: "echo lap >> src/0/0.txt", check: "test -e done", laps: LAPS, silence: 600, shared: [] };

/** pawl beside sandcastle and LangGraph: what each does with an agent that misbehaves, and what a lap costs. */
export default async function* peers() {
  install();
  for (const scenario of SCENARIOS) {
    for (const contender of [pawl, sandcastleRun, sandcastle, langgraph]) {
      yield { what: `${scenario.title}: ${contender.title}`, figure: await play(scenario, contender) };
    }
  }
  for (const size of [100, 20_000]) yield* overhead(size);
}

function install() {
  const cwd = fileURLToPath(new URL("peers", import.meta.url));
  const works = (program, ...args) => spawnSync(program, args, { cwd }).status === 0;
  if (works("npm", "ls") && works(process.execPath, "-e", 'new (require("better-sqlite3"))()')) return;
  console.log(
    "Installing sandcastle and LangGraph in bench/peers. Their SQLite is compiled, which takes a few minutes.",
  );
  const env = { ...process.env, npm_config_build_from_source: "true" };
  execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd, env, stdio: "inherit" });
}

function* overhead(size) {
  const project = stage([...manyFiles(size), [".gitignore", ".sandcastle/\n"]]);
  const bare = [];
  const laps = new Map([pawl, sandcastle, sandcastleBare, langgraph].map((contender) => [contender, []]));
  try {
    for (let round = 0; round < ROUNDS; round++) {
      const lap = `sh -c '${JOB.agent}'; ${COMMIT}; sh -c '${JOB.check}' || true; date +'lap %s%3N'`;
      bare.push(...gaps(printedTimes(project.sh(`for i in $(seq ${LAPS}); do ${lap}; done`))));
      for (const [n, [contender, times]] of [...laps].entries()) {
        times.push(...timeLaps(project, contender, { ...JOB, name: `job-${round}-${n}` }));
      }
    }
  } finally {
    project.remove();
  }
  yield { what: `${size} files: shell loop`, figure: `${median(bare)} ms a lap` };
  for (const [{ title }, times] of laps) {
    const figure = `${median(times)} ms a lap, ${(median(times) / median(bare)).toFixed(2)}x`;
    yield { what: `${size} files: ${title}`, figure };
  }
}

/** The time of each lap but the first. They count only if every lap's work reached the branch. */
function timeLaps(project, contender, job) {
  const { cwd, env, sh } = project;
  const lapsOn = (branch) => sh(`git show ${branch}:src/0/0.txt`).match(/^lap$/gm).length;
  const before = lapsOn("HEAD");
  const { stdout, stderr } = spawnSync(process.execPath, contender.argv(project, job), { cwd, env, encoding: "utf8" });
  const times = contender.lapTimes(project, stdout);
  if (times.length !== LAPS || lapsOn(contender.branch(project, job)) !== before + LAPS) {
    throw new Error(`${contender.title} did not deliver ${LAPS} laps: ${stdout}${stderr}`);
  }
  return gaps(times);
}
