/** What following has to get right on any forge: conflicts, people's commits, approvals, the budget and crashes. */
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { takingTurns } from "../support/cases.ts";
import { appears, eventually } from "../support/project.ts";
import { FIX_ALL } from "../support/three-files.ts";
import { HAS_CLIENTS } from "./site.ts";
import { opened, stage } from "./stage.ts";

const inTurn = takingTurns(test);

describe.skipIf(!HAS_CLIENTS)("following", () => {
  inTurn("a base that conflicts is merged in, with no marker left, where git converts line endings too", async () => {
    const files = { ".gitattributes": "*.txt text eol=crlf\n", "list.txt": "one\r\n" };
    const { site, act, heard, briefs, once } = await opened(
      "github",
      { limits: {} },
      files,
      `${FIX_ALL}; printf 'ours\\r\\n' >> list.txt`,
    );
    const before = site.head;
    site.pushAsPerson("main", { "other.txt": "new\n" });
    await once();
    expect(site.head).toBe(before);

    const base = site.pushAsPerson("main", { "list.txt": "one\ntheirs\n" });
    act(`cp other.txt $SHARED; [ $PAWL_LAP = 1 ] && echo > unrelated || sed -i '/^[<=>]/d' list.txt`);
    const { text } = await once();
    expect(site.git("log", "-1", "--format=%P", site.head), text).toBe(`${before} ${base}`);
    expect([site.git("show", `${site.head}:list.txt`), heard("other.txt")]).toEqual(["one\nours\ntheirs", "new\r\n"]);
    expect([briefs().length, briefs()[1]]).toEqual([3, expect.stringMatching(/these files conflict.*list\.txt/s)]);
  });

  inTurn("a person's own resolution of a conflict stands, and pawl's is dropped", async () => {
    const { repo, site, act, once } = await opened(
      "github",
      {},
      { "list.txt": "one\n" },
      `${FIX_ALL}; echo ours >> list.txt`,
    );
    site.pushAsPerson("main", { "list.txt": "one\ntheirs\n" });
    act("touch $SHARED/began; until [ -e $SHARED/go ]; do sleep 0.1; done; sed -i '/^[<=>]/d' list.txt");
    const following = once();
    await appears(join(repo.shared(), "began"));
    const theirs = site.pushAsPerson(site.pulls[0].branch, { "list.txt": "one\ntheirs\n" });
    repo.write({ go: "" }, repo.shared());
    const { text } = await following;
    expect([site.head, text]).toEqual([
      theirs,
      expect.stringContaining("a person has resolved the conflict meanwhile"),
    ]);
  });

  test("a clone of a fork is refused before a session is paid for", async () => {
    const { repo, site, briefs } = await stage("github", { deliver: "pr" });
    repo.git("remote", "rename", "origin", "upstream");
    repo.git("remote", "add", "origin", `${site.url.replace("team", "me")}.git`);
    const { code, text } = await repo.run();
    expect([code, briefs(), text]).toEqual([2, [], expect.stringContaining("git config remote.pushDefault upstream")]);
  });

  const suite = (...names: string[]) =>
    `const test = require("node:test");\n${names.map((name) => `test("${name}", () => ${name.length});\n`).join("")}`;
  const withTests = { checks: { tests: "node --test" }, proof: "none" };

  inTurn("where tests conflict, a resolution is pushed only if it keeps the pull request's own", async () => {
    const work = `echo 'test("ours", () => 4);' >> it.test.js`;
    const { site, act, briefs, once } = await opened("gitlab", withTests, { "it.test.js": suite("old") }, work);
    const resolve = (edit: string) => act(`sed -i '${edit}' it.test.js; echo Resolved. > $PAWL_NOTES/APPROVAL.md`);
    const before = site.head;
    site.pushAsPerson("main", { "it.test.js": suite("old", "theirs") });
    resolve("/^[<=>]/d; /ours/d");
    const { text } = await once();
    expect([site.head, briefs().length], text).toEqual([before, 2]);
    expect(site.replies).toMatchObject([{ text: expect.stringMatching(/pushed nothing for the conflict.*ours/s) }]);

    site.pushAsPerson(site.pulls[0].branch, { note: "Try again." });
    resolve("/^[<=>]/d");
    await once();
    expect(site.git("show", `${site.head}:it.test.js`)).toBe(suite("old", "ours", "theirs").trim());
  });

  inTurn("a revision that needs a person is pushed only once they approve", async () => {
    const { repo, site, act, once } = await opened("gitlab", withTests, { "it.test.js": suite("old", "stale") });
    const before = site.head;
    site.comment("writer", "Drop the stale test.", "new");
    act("sed -i /stale/d it.test.js; echo Asked for. > $PAWL_NOTES/APPROVAL.md");
    expect(await once()).toMatchObject({ code: 6, json: { outcome: "needs_human" } });
    expect([(await once()).code, site.head, site.replies.length]).toEqual([6, before, 1]);
    await repo.pawl("approve");
    expect([(await once()).code, site.git("show", `${site.head}:it.test.js`)]).toEqual([0, suite("old").trim()]);
    expect(site.replies[1].text).toContain(site.head);
  });

  inTurn("all revisions draw on the first run's budget, also one that only answers a question", async () => {
    const { site, act, briefs, once } = await opened("gitlab", { limits: { sessions: 3 } });
    const thread = site.comment("writer", "Why is this so?", "new");
    act("echo It has to be, @all.; echo /approve");
    await once();
    expect(site.replies).toMatchObject([{ thread, text: expect.stringMatching(/changed nothing.*It has to be/s) }]);
    expect([site.replies[0].text.match(/@all|\/approve/), briefs().length]).toEqual([null, 2]);

    site.comment("writer", "Then add a note.", thread);
    act("echo no > a");
    const { code, json } = await once("--max-sessions", "2");
    expect([code, json.detail]).toEqual([4, expect.stringMatching(/sessions was reached: 2 of 2.*--max-sessions 4/)]);
    expect([(await once("--max-sessions", "3")).code, briefs().length]).toEqual([4, 3]);
    expect(briefs()[2]).toMatch(/Earlier in this thread.*It has to be.*Then add a note/s);
    act("echo > note");
    site.intercept = (request) => (/^POST.*discussions/.test(request) ? { status: 422 } : undefined);
    expect([(await once("--max-sessions", "4")).code, briefs().length]).toEqual([0, 4]);
    expect(site.replies[1]).toMatchObject({ thread: undefined, text: expect.stringContaining(site.head) });
  });

  inTurn(
    "commits that a person pushes during a revision are kept, and those that they take away stay away",
    async () => {
      const { repo, site, act, briefs, once } = await opened("gitlab");
      const { branch } = site.pulls[0];
      const during = async (person: () => string) => {
        for (const name of ["go", "working"]) rmSync(join(repo.shared(), name), { force: true });
        site.comment("writer", "Add to the note.", "new");
        act("touch $SHARED/working; until [ -e $SHARED/go ]; do sleep 0.05; done; echo more >> note");
        const following = once();
        await appears(join(repo.shared(), "working"));
        const commit = person();
        repo.write({ go: "" }, repo.shared());
        expect((await following).code).toBe(0);
        return commit;
      };
      const added = await during(() => site.pushAsPerson(branch, { theirs: "kept" }));
      expect([site.git("rev-parse", `${site.head}^`), briefs().length]).toEqual([added, 2]);
      expect(site.git("ls-tree", "--name-only", site.head)).toMatch(/note.*theirs/s);

      const rewritten = await during(() =>
        site.pushAsPerson(branch, { a: "ok\n", b: "ok\n", c: "ok\n" }, { onto: "main" }),
      );
      expect([site.git("rev-parse", `${site.head}^`), site.replies.length]).toEqual([rewritten, 2]);
      expect(site.git("ls-tree", "--name-only", site.head)).not.toContain("theirs");
    },
  );

  inTurn("killed in a session, after its push and after its reply, it revises once and replies once", async () => {
    const { repo, site, act, briefs, once } = await opened("gitlab");
    const before = site.head;
    const killedAt = async (moment: () => unknown) => {
      const { child, done } = repo.spawn("follow", "--once");
      await eventually(moment);
      child.kill("SIGKILL");
      await done;
    };
    site.comment("writer", "Add a note.", "new");
    act("touch $SHARED/working; sleep 60");
    await killedAt(() => existsSync(join(repo.shared(), "working")));

    act("echo > note");
    const hook = "#!/bin/sh\ntouch ../../pushed; until [ -e ../../go ]; do sleep 0.05; done\n";
    repo.write({ "team/app.git/hooks/held.sh": hook }, repo.outside);
    renameSync(join(repo.outside, "team/app.git/hooks/held.sh"), join(repo.outside, "team/app.git/hooks/post-receive"));
    await killedAt(() => existsSync(join(repo.outside, "pushed")));
    repo.write({ go: "" }, repo.outside);

    site.intercept = (request, proceed) => (request.startsWith("POST") ? new Promise(() => proceed()) : undefined);
    await killedAt(() => site.replies.length > 0);
    site.intercept = undefined;
    expect((await once()).json.outcome).toBe("open");
    expect([site.git("rev-parse", `${site.head}^`), site.replies.length, briefs().length]).toEqual([before, 1, 3]);
  });

  inTurn(
    "--follow --detach is alone, can be ended, outlasts a rate limit, and stops work on a closed request",
    async () => {
      const { repo, site, act } = await stage("gitlab");
      await repo.run("--follow", "--detach");
      try {
        await eventually(() => site.requests.includes("GET /pipelines"));
        expect(await repo.pawl("follow")).toMatchObject({
          code: 2,
          stderr: expect.stringContaining("followed already"),
        });
      } finally {
        expect((await repo.pawl("follow", "--stop")).stdout).toContain("no longer followed");
      }

      const times: number[] = [];
      site.intercept = () =>
        times.push(Date.now()) === 1 ? { status: 429, headers: { "retry-after": "2" } } : undefined;
      site.comment("writer", "Add a note.", "new");
      act("touch $SHARED/working; sleep 600");
      const following = repo.pawl("follow", "--every", "1s", "--json");
      await appears(join(repo.shared(), "working"));
      site.pulls[0].state = "closed";
      const json = { outcome: "closed", detail: expect.stringContaining("was not pushed") };
      const stderr = expect.stringContaining("its pull request was closed");
      expect(await following).toMatchObject({ code: 0, json, stderr });
      expect(times[1] - times[0]).toBeGreaterThanOrEqual(2000);
    },
  );
});
