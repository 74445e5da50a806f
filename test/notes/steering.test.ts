import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appears, laps } from "../support/project.ts";
import { threeFiles } from "../support/three-files.ts";

test("a message is read by one session, across a crash, or with --keep by all; so are an interrupted session's notes", async () => {
  const wait = "touch $SHARED/first; until [ -e $SHARED/go ]; do sleep 0.05; done";
  const hang = "[ -e $PAWL_NOTES/half.md ] || { echo half > $PAWL_NOTES/half.md; touch $SHARED/second; sleep 100; }";
  const repo = threeFiles({
    agent: laps(`${wait}; echo ok > a`, `${hang}; echo ok > b`, "cp $PAWL_NOTES/half.md .; echo ok > c"),
  });
  const running = repo.spawn("run");
  await appears(join(repo.shared(), "first"));
  expect((await repo.pawl("say", "only once")).stdout).toMatch(/^The next session of \S+ will read it.\n$/);
  repo.write({ go: "" }, repo.shared());
  await appears(join(repo.shared(), "second"));
  running.child.kill("SIGKILL");
  await running.done;

  await repo.pawl("say", "--keep", "always", "\x1b[31mthis");
  expect(await repo.pawl("say", "x".repeat(3995))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--clear"),
  });
  const { json } = await repo.pawl("resume", "--json");
  expect(repo.git("show", `${json.branch}:half.md`)).toBe("half");
  const told = (await repo.briefs()).map((brief) => brief.match(/only once|always this/g) ?? []);
  expect(told).toEqual([[], ["only once"], ["only once", "always this"], ["always this"]]);
  expect((await repo.pawl("log")).stdout.match(/^heard.*/gm)).toEqual([
    "heard     m1, by session/builder#2",
    "heard     m2, by session/builder#2",
    "heard     m2, by session/builder#3",
  ]);
});

test("--clear withdraws every earlier message and no later one, and cannot be narrowed", async () => {
  const repo = threeFiles({ agent: laps("echo ok | tee a b c") });
  await repo.run("--max-laps", "0");
  await repo.pawl("say", "--keep", "withdrawn");
  expect(await repo.pawl("say", "--clear", "--unit", "a")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("withdraws every kept and unread message. Leave out --unit."),
  });
  await repo.pawl("say", "--clear");
  await repo.pawl("say", "afterwards");
  await repo.pawl("resume", "--max-laps", "1");
  expect((await repo.briefs()).join().match(/withdrawn|afterwards/g)).toEqual(["afterwards"]);
});

test("a role's skills are found where any agent keeps them, and pinned at the start", async () => {
  const skill = (text: string): string => `---\nname: x\ndescription: Use when: ${text}\n---\n${text}\n`;
  const command = "cat > brief; cat $PAWL_SKILLS/*/* > seen; echo x > $PAWL_SKILLS/mine/SKILL.md; echo ok | tee a b c";
  const repo = threeFiles(
    { agent: { command }, roles: { builder: { skills: ["ours", "mine"] } } },
    { ".claude/skills/ours/SKILL.md": skill("as pinned"), ".claude/skills/ours/more.txt": "a reference\n" },
  );
  expect(await repo.run()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no skill named "mine".*one of: ours/),
  });
  repo.write({ ".codex/skills/mine/SKILL.md": skill("from home") }, repo.env.HOME);
  await repo.run("--max-laps", "0");
  repo.write({ ".claude/skills/ours/SKILL.md": skill("edited") });
  rmSync(join(repo.env.HOME, ".codex"), { recursive: true });
  const { json } = await repo.pawl("resume", "--json", "--max-laps", "1");
  expect(repo.git("show", `${json.branch}:brief`)).toContain("- $PAWL_SKILLS/ours/SKILL.md: Use when: as pinned");
  expect(repo.git("show", `${json.branch}:seen`)).toBe(`${skill("from home")}${skill("as pinned")}a reference`);
});
