import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UsageError } from "../../src/sandbox/usage-error.ts";
import { bar, sparkline } from "../../src/ui/terminal/figures.ts";
import { prompt } from "../../src/ui/terminal/modes.ts";
import { laps, project, say } from "../support/project.ts";
import { terminal } from "../support/terminal.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";
import { has } from "../support/tools.ts";

const inTerminal = test.skipIf(!has("tmux"));
const UNTIL_GO = "until [ -e $SHARED/go ]; do sleep 0.05; done";
const SETS_TITLE = "\x1b]0;owned\x07\x1b[41m";

test("a refused line stays, to be mended", async () => {
  const size = { columns: 80, rows: 24 };
  const line = prompt(
    "Say:",
    (_, text) => text,
    (text) => {
      if (text.length > 5) throw new UsageError("Too long.");
      return `sent ${text}`;
    },
  );
  const enter = () => line.press({ name: "return", text: "\r" }, size)();
  line.press({ text: "hello!", pasted: true }, size);
  expect(await enter()).toBe(line);
  expect(line.lines(size, (footer) => [footer])).toEqual(["Too long. Type on, or press Esc."]);
  line.press({ name: "backspace", text: "" }, size);
  expect(await enter()).toBe("sent hello");
});

test("bars and sparklines keep their width, whatever the numbers", () => {
  expect([-1, 0.5, 0.99, 7].map((share) => bar(share, 4, "good", (_, text) => text))).toEqual([
    "╌╌╌╌",
    "━━╌╌",
    "━━━╌",
    "━━━━",
  ]);
  expect([sparkline([0, 7, undefined, 3]), sparkline([5, 5]), sparkline([undefined])]).toEqual(["▁█·▄", "▄▄", "·"]);
});

inTerminal(
  "a run on a terminal is a dashboard that takes a message and an approval, and leaves its log behind",
  async () => {
    const tool = say({ type: "tool", name: "shell", input: "make magic" });
    const spend = say({ type: "usage", dollars: 5 });
    const agent = laps(`echo ok > a; ${spend}`, `${tool}; ${UNTIL_GO}; echo ok > b`, FIX_ALL);
    // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
    const repo = threeFiles({ agent, then: "touch $SHARED/deployed", limits: { dollars: 10 } });
    const { shows, press, screen } = terminal(repo, "run");
    await shows("3 tests fail already");
    press("Enter");

    const working = await shows(/lap 2 builder .* shell make magic/);
    expect(working).toMatch(/running {2}1 lap, \$5\.00/);
    expect(working).toMatch(/checks +tests fail +━━━╌{7} 1\/3 tests ▁█/);
    expect(working).toMatch(/dollars +━+╌+ \$5\.00\/\$10\.00/);
    press("s");
    await shows("Say:");
    press("mind the gap", "Enter");
    await shows("will read it");
    repo.write({ go: "" }, repo.shared());

    expect(await shows("a approve")).toMatch(/needs you approval a1 of commit [0-9a-f]{12}/);
    press("okay");
    expect(await shows("y approve a1")).toMatch(/^commit [0-9a-f]{40}\nverdicts +tests +pass +3\/3 tests.*\+ok/ms);
    expect(existsSync(join(repo.shared(), "deployed"))).toBe(false);
    press("y");
    await shows("exit 0");
    expect(screen("-S", "-", "-J")).toMatch(/limits +30 laps.*lap 1 .*lap 3 .*approved +a1.*satisfied after 3 laps/s);
    expect(existsSync(join(repo.shared(), "deployed"))).toBe(true);
    expect((await repo.briefs())[2]).toContain("mind the gap");
  },
);

inTerminal(
  "watch needs no colour, follows a resize, shows escape codes as nothing, and pauses and resumes",
  async () => {
    const tool = `printf '%s\\n' '${JSON.stringify({ type: "tool", name: "shell", input: `${SETS_TITLE}rm` })}'`;
    const hostile = `touch "$(printf 'x\\033]0;owned\\007y')"`;
    const agent = laps(`echo ok > a; ${hostile}`, `${tool}; ${UNTIL_GO}; echo ok > b`, FIX_ALL);
    const repo = threeFiles({ agent, goal: `${SETS_TITLE}<b>Make</b> it 漢字 ${"long ".repeat(40)}` });
    const running = repo.spawn("run");
    await expect.poll(async () => (await repo.pawl("status")).stdout, { timeout: 60_000 }).toContain("lap 2 builder");
    const { shows, press, screen, tmux } = terminal(repo, "watch", { NO_COLOR: "1" });

    expect(await shows("shell rm")).toMatch(/goal +<b>Make<\/b> it 漢字 long.*…\n.*lap 1 +tests +fail +1\/3 +kept/s);
    expect(screen("-e")).not.toContain("\x1b");
    press("d");
    await shows("x\\033]0;owned\\ay");
    press("q");
    tmux("resize-window", "-x", "50", "-y", "12");
    expect((await shows(/^─{50}$.*q quit/ms)).trimEnd().split("\n")).toHaveLength(12);
    expect(tmux("display-message", "-p", "#{pane_title}")).not.toContain("owned");

    press("p");
    await shows("It will stop");
    repo.write({ go: "" }, repo.shared());
    expect((await running.done).code).toBe(130);
    await shows("paused by a person");
    press("c");
    await shows("satisfied  3 laps");
    press("q");
    await shows("exit 0");
  },
);

inTerminal("units in trouble come first, with their causes, and the desktop is told of the stop", async () => {
  const units = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`u${n}`, { needs: ["bad"], run: "true" }]));
  const repo = project({ "pawl.yaml": { attempts: 1, checks: "true", units: { ...units, bad: { run: "false" } } } });
  repo.write({ "bin/notify-send.sh": `#!/bin/sh\necho "$@" > ${repo.shared()}/told` }, repo.outside);
  repo.env.PATH = `${repo.outside}/bin:${repo.env.PATH}`;
  renameSync(`${repo.outside}/bin/notify-send.sh`, `${repo.outside}/bin/notify-send`);
  const { shows } = terminal(repo, "run; $PAWL watch");
  const screen = await shows("q quit");
  expect(screen).toMatch(/0 of 31 landed, 1 failed, 30 blocked\n +failed +bad .*\n +blocked u0 +by bad/);
  expect(screen).toMatch(/… \d+ more lines/);
  expect(readFileSync(join(repo.shared(), "told"), "utf8")).toMatch(/^-- pawl \S+: blocked after 1 lap/);
});

inTerminal("a request that has its reply is no longer shown as open, though the run has not been resumed", async () => {
  const unit = (id: string) => [id, { goal: id, scope: [id], checks: { own: `test -e ${id}` } }];
  const agent = { command: 'echo "Which $PAWL_UNIT?" > $PAWL_NOTES/BLOCKED.md' };
  const repo = project({ "pawl.yaml": { agent, parallel: 2, units: Object.fromEntries(["a", "b"].map(unit)) } });
  const { run } = (await repo.run()).json;
  const status = async () => (await repo.pawl("status", "--json")).json;
  const { shows, press, tmux } = terminal(repo, "watch");
  await shows("question q1, 1 of 2");
  press("a", "this one");
  await shows("Answer q1: this one█");
  press("Enter");
  await shows(/needs you question q2$/m);
  expect(await status()).toMatchObject({ requests: [{ id: "q2" }], next: expect.stringContaining("pawl answer q2") });

  await repo.pawl("answer", "that one");
  expect(await shows(`Next: pawl resume ${run}`)).not.toContain("question q");
  expect(await status()).not.toHaveProperty("requests");
  tmux("resize-window", "-x", "24", "-y", "8");
  press("z");
  await shows(/^d diff {2}s say {2}q quit$/m);
});

inTerminal("Ctrl-C on the dashboard stops the run, and a background job never takes the terminal", async () => {
  const repo = threeFiles({ agent: laps(`${UNTIL_GO}; ${FIX_ALL}`) });
  const { shows, press } = terminal(repo, `run; echo "first $?"; touch $SHARED/go; set -m; $PAWL resume & wait $!`);
  await shows("lap 1 builder");
  press("C-c");
  expect(await shows("exit 0")).toMatch(/first 130.*satisfied/s);
});
