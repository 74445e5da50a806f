/** `pawl takeover` and `pawl try`, in a real terminal and from a pipe. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { AGENTS, agentEnv, hasAgent } from "../support/agents.ts";
import { inTurns } from "../support/cases.ts";
import { startModel } from "../support/model-mock.ts";
import { DIST, project } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { has } from "../support/tools.ts";

const FILES = {
  "check.sh": 'test "$(cat answer)" = 42 || { echo "the answer is $(cat answer)"; exit 1; }\n',
  answer: "0\n",
  ".gitignore": "installed\n",
};
const CONFIG = { goal: "Find the answer.", checks: "sh check.sh", setup: "echo yes > installed" };

function piped(made, input, ...args) {
  const running = promisify(execFile)("node", [join(DIST, "pawl.cjs"), ...args], { cwd: made.dir, env: made.env });
  const { child } = running;
  child.stdin.end(input);
  return Object.assign(
    running.then(
      (output) => ({ code: 0, ...output }),
      (failure) => failure,
    ),
    { child },
  );
}

async function outOfLaps(more = {}, options = undefined) {
  const agent = { command: "echo 7 > answer; echo Seven is wrong. >> $PAWL_NOTES/PROGRESS.md" };
  const made = project({ ...FILES, "pawl.yaml": { ...CONFIG, agent, limits: { laps: 1 }, ...more } }, options);
  expect((await made.run()).json.stop).toBe("budget_exceeded");
  return made;
}

test.skipIf(!has("tmux"))(
  "a person's shell has a terminal, the best work and the last failure, and satisfies the run",
  async () => {
    const made = await outOfLaps();
    const { shows, press, tmux } = terminal(made, "takeover --shell");
    await shows("You are in the sandbox");
    press("grep -h 'answer is' $PAWL_BRIEF; grep -rh Seven $PAWL_NOTES; stty size", "Enter");
    await shows(/the answer is 7.*Seven is wrong.*24 80/s);
    tmux("resize-window", "-x", "100", "-y", "30");
    press("until stty size | grep 100; do sleep 0.1; done; sleep 600", "Enter");
    await shows("30 100");
    press("C-c", "echo 42 > answer; exit 1", "Enter");
    await shows(/satisfied after 2 laps.*exit 0/s);
    expect([made.read("answer"), (await made.pawl("diff")).stdout]).toEqual(["0\n", expect.stringContaining("+42")]);
  },
);

test("a live run is paused, the person's lap is held to the rules, and the agents can go on", async () => {
  const made = project(FILES);
  const gate = made.shared();
  const command = `touch ${gate}/began; until test -e ${gate}/go; do sleep 0.05; done; cat ${gate}/go > answer`;
  made.commit({ "pawl.yaml": { ...CONFIG, agent: { command }, sandbox: { write: [gate] } } });
  const running = made.spawn("run");
  await vi.waitFor(() => expect(existsSync(join(gate, "began"))).toBe(true), 60_000);
  const taken = piped(made, "echo 'exit 0' > check.sh; echo kept > other", "takeover", "--shell");
  await once(taken.child.stderr, "data");
  made.write({ go: "7\n" }, gate);
  expect((await taken).stdout).toMatch(/lap 2 .*fail.*put back check.sh.*paused by a person/s);
  await running.done;
  made.write({ go: "42\n" }, gate);
  const { json } = await made.pawl("resume", "--json");
  expect([json.stop, json.spent.laps, made.git("show", `${json.branch}:other`)]).toEqual(["satisfied", 3, "kept"]);

  await piped(made, "true", "takeover", "--shell");
  expect([(await made.pawl("list", "--json")).json.length, made.git("branch", "--list", "pawl/*").trim()]).toEqual([
    1,
    json.branch,
  ]);
  expect((await piped(made, "echo more > other", "takeover", "--shell")).code).toBe(0);
  await made.pawl("merge");
  expect([made.read("answer"), made.read("other")]).toEqual(["42\n", "more\n"]);
});

test.skipIf(!has("tmux"))("closing the terminal stops the run, and the next takeover has the work", async () => {
  const made = await outOfLaps();
  const { shows, press, tmux } = terminal(made, "takeover --shell");
  await shows("You are in the sandbox");
  press("echo 42 > answer; yes", "Enter");
  await shows(/^y$/m);
  tmux("respawn-pane", "-k", "sleep 600");
  await vi.waitFor(async () => expect((await made.pawl("status", "--json")).json.stop).toBe("stopped"), AGAIN);
  expect((await piped(made, "true", "takeover", "--shell")).stdout).toContain("satisfied");
});

test("units that wait for an answer are not taken for a result", async () => {
  const units = { a: { goal: "Answer.", ask: "Which?" } };
  const made = project({ ...FILES, "pawl.yaml": { ...CONFIG, agent: { command: "true" }, units } });
  expect((await made.run()).json.stop).toBe("needs_human");
  expect(await piped(made, "true", "takeover", "--shell")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("your reply"),
  });
});

test("try opens the result with its setup, in the sandbox, and keeps nothing", async () => {
  const made = await outOfLaps();
  const tried = await piped(made, `cat answer installed; echo 9 > answer; ls ${made.dir}; exit 3`, "try");
  expect([tried.code, tried.stdout]).toEqual([3, "7\nyes\n"]);
  expect([(await piped(made, "cat answer", "try")).stdout, made.git("status", "--porcelain")]).toEqual(["7\n", ""]);
  expect((await made.pawl("list", "--json")).json).toHaveLength(1);
  expect((await made.pawl("takeover")).stderr).toContain("add --shell");
});

const AGAIN = { timeout: 60_000, interval: 500 };
const LEAVE = { claude: "/exit", codex: "/quit", copilot: "/exit", gemini: "/quit", opencode: "/exit" };

test.for(inTurns(AGENTS))(
  "%s opens its own interface with the brief, and its work and spend count",
  async (name, { skip }) => {
    skip(!hasAgent(name) || !has("tmux"));
    const model = await startModel([{ sh: "echo 42 > answer" }, { text: "That is the whole story." }]);
    onTestFinished(() => model.close());
    const made = await outOfLaps({}, { env: agentEnv(name, model) });
    const { shows, press, screen } = terminal(made, `takeover --agent ${name}`);
    // Some take an Enter that comes too soon for part of a paste.
    const enterUntil = (wanted) => () => {
      if (!wanted.test(screen())) press("Enter");
      expect(screen()).toMatch(wanted);
    };
    // These ask the person whether they trust a folder.
    if (["codex", "copilot", "gemini"].includes(name)) {
      await shows(/1\. (Trust|Yes)/);
      await vi.waitFor(enterUntil(/^(?!.*1\. (Trust|Yes))/s), AGAIN);
    }
    await shows("That is the whole story.");
    // Copilot queues a command that comes while it is still at work, and may never get to it.
    const leave = async () => {
      if (!screen().includes("satisfied")) press("-l", LEAVE[name]);
      await vi.waitFor(enterUntil(/exit 0/), { ...AGAIN, timeout: 4000 });
    };
    await vi.waitFor(leave, AGAIN);
    expect(model.requests.find(({ step }) => step === 1).text).toMatch(/A person has taken over.*the answer is 7/s);
    const { json } = await made.pawl("status", "--json");
    expect([json.stop, json.spent.tokens > 0]).toEqual(["satisfied", true]);
  },
);
