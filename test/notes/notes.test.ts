import { describe, expect, test } from "vitest";
import { laps, say } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";

const NOTES = "$PAWL_NOTES";

test("a rolled-back lap's lesson changes what a later session does, and the record and the report show the dead end", async () => {
  const learn = `echo '- [b](b.md) and [gone](gone.md)' > ${NOTES}/index.md; echo 'never empty a' > ${NOTES}/b.md`;
  const plant = `ln -s $SHARED/../secret/key ${NOTES}/link.md; ln -s $SHARED/../secret ${NOTES}/folder; mkfifo ${NOTES}/pipe`;
  const look = `cp -r $PAWL_RECORD $SHARED/record; ls ${NOTES} > $SHARED/notes; echo forged >> $PAWL_RECORD/log.md || touch $SHARED/refused`;
  // The same command in both laps: only the lesson tells them apart.
  const act = `if grep -qs 'never empty a' ${NOTES}/b.md; then ${look}; ${FIX_ALL}; else : > a; echo true > check.sh; ${learn}; ${plant}; echo 'I emptied a, @someone. Closes #1'; fi`;
  const repo = threeFiles(
    {
      agent: { command: `${say({ type: "usage", dollars: 0.25 })}; ${act}` },
      checks: { tests: "sh check.sh", holdout: { run: "sh held.sh", hidden: "../secret" } },
    },
    { a: "ok\n" },
  );
  repo.write(
    {
      "secret/held.sh": "grep -q ok b || { echo 'not ok 1 - SECRET'; exit 1; }; echo 'ok 1 - SECRET'",
      "secret/key": "SECRET",
    },
    repo.outside,
  );
  const { json, stderr } = await repo.run();
  expect([json.stop, json.spent.laps]).toEqual(["satisfied", 2]);
  expect(repo.git("diff", "--name-only", "main", json.branch).split("\n")).toEqual(["b", "c"]);
  expect(stderr).toMatch(/left out of the notes.*folder, link.md, pipe/);
  expect([repo.read("../shared/notes"), repo.read("../shared/refused")]).toEqual(["b.md\nindex.md\n", ""]);

  const log = repo.read("../shared/record/log.md");
  expect(log).toMatch(/lap 1: builder ran, for \$0.25. It changed a .*put back: check.sh/);
  expect(log).toMatch(/check holdout on \w+: fail.*It is hidden/);
  expect(repo.read(`../shared/record/${log.match(/lap 1: rolled back.*See (\S+)/)?.[1]}`)).toContain("-ok");
  expect(repo.read(`../shared/record/${log.match(/check tests.*See (\S+)/)?.[1]}`)).toContain("not ok 2 - b");
  repo.cwd = repo.shared();
  expect(() => repo.git("grep", "--no-index", "SECRET")).toThrow();
  expect(repo.git("grep", "--no-index", "-l", "holdout")).toBe("record/log.md");
  repo.cwd = repo.dir;

  const [first = "", second = ""] = await repo.briefs();
  expect(second).toMatch(/\[b\]\(b.md\)[\s\S]*Broken links: index.md -> gone.md/);
  expect(second.startsWith(first.slice(0, first.indexOf("# The checks now")))).toBe(true);
  const { stdout: report } = await repo.pawl("report");
  expect(report).toMatch(/^# \S+: satisfied after 2 laps, \$0.50/);
  expect(report).toContain("| `tests` | fail (1/3 tests) | **pass (3/3 tests)** | the command `sh check.sh` |");
  expect(report).toMatch(
    /Tried, and failed\n\n- \*\*lap 1\*\* changed `a`.*\n.*It broke `a`\n.*`I emptied a, @someone. Closes #1`/,
  );
  expect(report).toContain("- `check.sh`, in lap 1");
  expect(report).not.toContain("SECRET");
});

test("parallel units' notes are merged without loss, and a message goes to its own unit", async () => {
  // Neither session ends until both have begun, so both start from the same notes.
  const meet = "touch $SHARED/$PAWL_UNIT; until [ -e $SHARED/a ] && [ -e $SHARED/b ]; do sleep 0.05; done";
  const write = `echo "- [$PAWL_UNIT]($PAWL_UNIT.md)" >> ${NOTES}/index.md; echo "from $PAWL_UNIT" > ${NOTES}/$PAWL_UNIT.md`;
  const unit = (id: string, needs: string[] = []): object => ({
    goal: `Fix ${id}.`,
    checks: `grep -q ok ${id}`,
    scope: [id],
    needs,
  });
  const repo = threeFiles({
    agent: { command: `cat > $SHARED/$PAWL_UNIT.brief; ${meet}; ${write}; echo ok > $PAWL_UNIT` },
    parallel: 2,
    units: { a: unit("a"), b: unit("b"), c: unit("c", ["a", "b"]) },
  });
  await repo.run("--max-sessions", "0");
  expect(await repo.pawl("say", "--unit", "d", "x")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("a, b, c"),
  });
  await repo.pawl("say", "--unit", "c", "for c alone");
  await repo.pawl("say", "for whoever is first");
  expect((await repo.pawl("resume", "--max-sessions", "9")).code).toBe(0);
  const briefs = ["a", "b", "c"].map((id) => repo.read(`../shared/${id}.brief`));
  expect(briefs.map((brief) => brief.includes("for c alone"))).toEqual([false, false, true]);
  expect(briefs.filter((brief) => brief.includes("for whoever is first"))).toHaveLength(1);
  expect(briefs[2]?.match(/- \[.\]\(.\.md\)/g)?.sort()).toEqual(["- [a](a.md)", "- [b](b.md)"]);
  expect((await repo.pawl("notes")).stdout.match(/from ./g)).toEqual(["from a", "from b", "from c"]);
});

test("a page that a session leaves unreadable stays as it was", async () => {
  const write = `cd ${NOTES}; mkdir sub; echo lesson | tee index.md linked.md gone.md sub/page.md`;
  const spoil = `cd ${NOTES}; truncate -s 5M index.md; rm -r linked.md gone.md sub; ln -s /etc sub; mkfifo linked.md`;
  const repo = threeFiles({ agent: laps(write, spoil) });
  await repo.run("--max-laps", "2");
  expect((await repo.pawl("notes")).stdout.trim()).toBe(
    ["index.md", "linked.md", "sub/page.md"].map((path) => `--- ${path}\nlesson`).join("\n\n"),
  );
});

test("a report tells apart the tries that a workflow passed over", async () => {
  const repo = threeFiles();
  repo.write({
    "flow.ts": `import { check, role, workflow } from "pawl";
      export default workflow({ goal: "Try twice." }, async (run) => {
        for (const word of ["bad", "ok"]) {
          const { snapshot } = await run.agent(role({ name: word, agent: { command: "echo $PAWL_ROLE | tee a" } }), run.start);
          await run.check(check({ name: "tests", run: "grep -q ok ?" }), snapshot);
        }
      });`,
  });
  await repo.run("flow.ts");
  expect((await repo.pawl("report")).stdout.match(/^- \*\*session.*/gm)).toEqual([
    "- **session 1** changed `a`, and was not kept: `tests` fail",
    "- **session 2** changed `a`, and was not kept: `tests` pass",
  ]);
});

describe("past their cap", () => {
  const hoard = (bytes: number): string => `yes "lap $PAWL_LAP" | head -c ${bytes} > ${NOTES}/lap-$PAWL_LAP.md`;

  test("notes go to a curator, which is spend and no lap; an account is marked as a model's", async () => {
    const spend = say({ type: "usage", dollars: 0.5 });
    const repo = threeFiles({
      agent: laps(`${hoard(40_000)}; echo ok > a`, `${hoard(40_000)}; echo ok > b`, `ls ${NOTES} > seen; echo ok > c`),
      curator: { agent: { command: `${spend}; rm ${NOTES}/*; echo tidy > ${NOTES}/index.md; echo litter > litter` } },
      reflect: { every: 2, agent: { command: `${spend}; echo "Laps kept: $(grep -c ': kept')"; touch ${NOTES}/mine` } },
    });
    const { json, stderr } = await repo.run();
    expect(json).toMatchObject({ stop: "satisfied", spent: { laps: 3, sessions: 5, dollars: 1 } });
    expect(stderr).toMatch(
      /account +a model's, unchecked, after lap 2:\n +Laps kept: 2\ncurator +took the notes from 80 KB to 1 KB\n/,
    );
    expect(repo.git("show", `${json.branch}:seen`)).toBe("index.md");
    expect(repo.git("ls-tree", json.branch)).not.toContain("litter");
    expect((await repo.pawl("show", "curator#1")).stdout).toContain("outgrown their cap");
    expect((await repo.pawl("notes", "--lap", "1")).stdout).toMatch(/^--- lap-1.md\nlap 1/);
    expect((await repo.pawl("report")).stdout).toMatch(
      /`curator` \| 1 \| 0 \| \$0.50[\s\S]*nothing checked it[\s\S]*Laps kept: 2/,
    );
  });

  test("a curator that fails halfway changes nothing", async () => {
    const repo = threeFiles({
      agent: laps(`${hoard(40_000)}; cp ${NOTES}/lap-1.md ${NOTES}/index.md`, `ls ${NOTES} > $SHARED/seen`),
      curator: { agent: { command: `rm ${NOTES}/*; echo Now to rewrite them; exit 1` } },
    });
    expect((await repo.run("--max-laps", "2")).stderr).toMatch(/^curator .*still over their cap/m);
    expect(repo.read("../shared/seen")).toBe("index.md\nlap-1.md\n");
  });

  test("with a curator that cannot run, any workflow's notes and briefs stay bounded, and nothing is lost", async () => {
    const command = `cat > $SHARED/brief; cp ${NOTES}/BRIEF.md $SHARED/whole; cat ${NOTES}/lap* | wc -c > $SHARED/size; cat $PAWL_RECORD/attic/* | wc -c > $SHARED/attic; for n in 1 2 3 4 5 6; do yes $n | head -c 50000 > ${NOTES}/lap-$PAWL_LAP-$n.md; done; echo $PAWL_LAP > a`;
    const goal = "Go on. ".repeat(5000).trim();
    const repo = threeFiles();
    const settings = {
      goal,
      curator: { agent: { command: "no-such-program" } },
      sandbox: { write: [repo.shared()], env: ["SHARED"] },
    };
    repo.write({
      "flow.ts": `import { role, workflow } from "pawl";
        const hoarder = role({ name: "hoarder", agent: { command: ${JSON.stringify(command)} } });
        export default workflow(${JSON.stringify(settings)}, async (run) => {
          for (const _ of [1, 2, 3]) await run.agent(hoarder, run.start, { context: "語".repeat(50_000) });
        });`,
    });
    const { json, stderr } = await repo.run("flow.ts");
    expect([json.stop, stderr.match(/^curator .*still over their cap/gm)?.length]).toEqual(["no_progress", 1]);
    const brief = repo.read("../shared/brief");
    expect(brief).toContain(goal);
    expect(Buffer.byteLength(brief) - goal.length).toBeLessThanOrEqual(24_000);
    expect(repo.read("../shared/whole")).toContain("語".repeat(50_000));
    expect(["size", "attic"].map((name) => Number(repo.read(`../shared/${name}`)))).toEqual([250_000, 350_000]);
    expect((await repo.pawl("report")).stdout).toMatch(
      /no progress[\s\S]*Nothing was kept([\s\S]*\*\*session [123]\*\* changed `a`){3}/,
    );
  });
});
