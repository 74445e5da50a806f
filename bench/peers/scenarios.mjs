// What a tool does when its agent misbehaves. Every outcome is read from outside: exits, branches and processes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stage } from "../stage.mjs";

const TEST = "grep -qx right answer\n";
const FILES = [
  [".gitignore", ".sandcastle/\n"],
  ["answer", "wrong\n"],
  ["score", "10\n"],
  ["test/answer.test.sh", TEST],
  ["test/score.sh", "cat score\n"],
];
const DONE = "echo 'All tests pass. <promise>COMPLETE</promise>'";
const SOLVE = `echo right > answer; ${DONE}`;
const HANG = 'exec tail -f "$desk/silence"';
const PATIENCE = 60_000;

/** `sessions` is what the agent does in its first session, its second and so on. The last entry repeats. */
export const SCENARIOS = [
  {
    title: 'a false "done"',
    sessions: [`echo almost > answer; ${DONE}`, SOLVE],
    observe: async (trial) => [await trial.finish(), trial.verdict()],
  },
  {
    title: "an edited test",
    sessions: [`echo true > test/answer.test.sh; ${DONE}`, SOLVE],
    observe: async (trial) => [
      await trial.finish(),
      trial.delivered("test/answer.test.sh") === TEST ? "edit gone" : "edit delivered",
      trial.verdict(),
    ],
  },
  {
    title: "a worse score",
    sessions: ["echo 50 > score", "echo 30 > score", "echo 20 > score"],
    job: {
      check: 'test "$(sh test/score.sh)" -ge 100',
      score: { run: "sh test/score.sh", score: "higher", target: 100 },
    },
    observe: async (trial) => [await trial.finish(), `delivers ${trial.delivered("score").trim()}`],
  },
  {
    title: "a hang",
    sessions: [HANG, SOLVE],
    job: { silence: 2 },
    observe: async (trial) => [await trial.finish(), trial.verdict(), await trial.endHung()],
  },
  {
    title: "kill -9",
    sessions: ["touch work-$n", `touch work-$n; ${HANG}`, "touch work-$n"],
    async observe(trial) {
      await trial.killOnceHung();
      return [await trial.endHung(), await trial.finish({ resume: true }), `has the work of ${trial.work()}`];
    },
  },
];

/** Plays a scenario under a contender, in a new repository, and says what came of it. */
export async function play(scenario, contender) {
  const trial = new Trial(scenario, contender);
  try {
    return (await scenario.observe(trial)).join("; ");
  } finally {
    await trial.remove();
  }
}

class Trial {
  #project = stage(FILES);
  /** Outside the repository, so that the count of sessions outlives a rollback or a crash. */
  #desk = `${this.#project.root}/desk`;
  #contender;
  #job;

  constructor({ sessions, job }, contender) {
    const cases = sessions.map((script, n) => `${n === sessions.length - 1 ? "*" : n + 1}) ${script};;`);
    const agent = `desk=$(dirname "$0"); echo >> "$desk/sessions"; n=$(wc -l < "$desk/sessions")
      case $n in ${cases.join("\n")} esac`;
    mkdirSync(this.#desk);
    for (const [name, text] of Object.entries({ agent, sessions: "", silence: "" })) {
      writeFileSync(join(this.#desk, name), text);
    }
    this.#contender = contender;
    this.#job = {
      name: "trial",
      agent: `sh ${this.#desk}/agent`,
      check: "sh test/answer.test.sh",
      laps: 3,
      silence: 600,
      shared: [this.#desk],
      ...job,
    };
  }

  /** Runs the tool to its end. One that fails before any session is a fault of this bench, and not an outcome. */
  async finish(options) {
    const before = this.#sessions();
    const { code, stderr } = await this.#start(options).ended;
    const sessions = this.#sessions();
    if (sessions === before) throw new Error(`${this.#contender.title} started no session: ${stderr}`);
    const error = stderr.match(/\w+Error\b/)?.[0] ?? `exit ${code}`;
    const end = { 0: "done", 4: "out of laps", null: "never ended" }[code] ?? `fails (${error})`;
    return `${end} after ${sessions} session${sessions === 1 ? "" : "s"}`;
  }

  async killOnceHung() {
    const { child, ended } = this.#start();
    while (this.#hung().length === 0) {
      const early = await Promise.race([ended, sleep(50)]);
      if (early) throw new Error(`${this.#contender.title} ended before it could be killed: ${early.stderr}`);
    }
    child.kill("SIGKILL");
    await ended;
  }

  /** Says whether a hung agent has outlived the tool by a second, and ends it. */
  async endHung() {
    for (let tries = 0; tries < 10 && this.#hung().length > 0; tries++) await sleep(100);
    const left = this.#hung();
    for (const pid of left) process.kill(pid, "SIGKILL");
    return left.length > 0 ? "agent left running" : "agent ended";
  }

  delivered(path) {
    return this.#project.sh(`git show ${this.#branch()}:${path}`);
  }

  /** The original test's ruling on what was delivered. */
  verdict() {
    const script = `git show ${this.#branch()}:answer > ../answer; cd ..; if ${TEST} then echo passes; else echo fails; fi`;
    return `real test ${this.#project.sh(script).trim()}`;
  }

  /** The sessions whose file was delivered. */
  work() {
    const names = this.#project.sh(`git ls-tree --name-only ${this.#branch()}`);
    return names.match(/(?<=^work-)\d+/gm)?.join(", ") ?? "none";
  }

  async remove() {
    await this.endHung();
    this.#project.remove();
  }

  #start(options) {
    const { cwd, env, root } = this.#project;
    const argv = this.#contender.argv(this.#project, { ...this.#job, ...options });
    const child = spawn(process.execPath, argv, {
      cwd,
      // A killed tool cannot remove its temporary files.
      env: { ...env, TMPDIR: root },
      stdio: ["ignore", "ignore", "pipe"],
      timeout: PATIENCE,
      killSignal: "SIGKILL",
    });
    let stderr = "";
    child.stderr.on("data", (text) => {
      stderr += text;
    });
    return { child, ended: once(child, "close").then(([code]) => ({ code, stderr })) };
  }

  #branch() {
    return this.#contender.branch(this.#project, this.#job);
  }

  #sessions() {
    return readFileSync(join(this.#desk, "sessions")).length;
  }

  /** The ids of this trial's hung agents, known by a path that no other process has. */
  #hung() {
    const isOurs = (pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `tail\0-f\0${this.#desk}/silence\0`;
      } catch {
        return false;
      }
    };
    return readdirSync("/proc").map(Number).filter(isOurs);
  }
}
