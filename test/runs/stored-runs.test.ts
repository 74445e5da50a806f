/** Runs as earlier releases left them, made by scripts/store-runs.mjs. An archive here is never made again. */
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const STORED = join(ROOT, "test/runs/stored");

/** Unpacks an archive, and changes nothing but the folder that its journals name. */
function unpack(archive: string, kind: string) {
  const repo = project(null);
  const top = repo.shared("stored");
  execFileSync("tar", ["-xzf", join(STORED, archive), "--no-same-owner", "-C", top]);
  const before = JSON.parse(readFileSync(join(top, `${kind}.status.json`), "utf8"));
  const db = new DatabaseSync(join(top, ".pawl/runs", before.run, "journal.db"));
  const { sql } = db.prepare("SELECT sql FROM sqlite_master WHERE name = 'never_changed'").get();
  db.exec(`DROP TRIGGER never_changed; UPDATE events SET data = replace(data, '/tmp/pawl-stored', '${top}'); ${sql}`);
  db.close();
  repo.cwd = join(top, kind);
  repo.env.PAWL_HOME = join(top, ".pawl");
  const pawl = (command: string, ...args: string[]) => repo.pawl(command, before.run, ...args);
  return { repo, before, pawl };
}

describe.each(["format-1.tar.gz"])("%s", (archive) => {
  test("a loop past an epoch opens whole, resumes where it stopped, and merges", async () => {
    const { repo, before, pawl } = unpack(archive, "loop");
    expect((await pawl("status", "--json")).json).toMatchObject(before);
    const log = (await pawl("log", "--json")).stdout;
    expect([log.match(/^{"type":"lap"/gm)?.length, log.includes('{"type":"epoch"')]).toEqual([83, true]);
    expect((await pawl("diff", "--lap", "10")).stdout).toContain("-9\n+0");
    expect((await pawl("show", "83")).stdout).toContain("Count to 85.");
    expect((await pawl("notes")).stdout).toContain("lap 83");

    const { json } = await pawl("resume", "--max-laps", "90", "--json");
    expect(json).toMatchObject({ stop: "satisfied", spent: { laps: 85, sessions: 85, dollars: 0.85 } });
    expect((await pawl("report")).stdout).toContain("85 laps");
    await pawl("merge");
    expect(repo.git("show", "HEAD:n")).toBe("85");
  });

  test("units with an open question take its answer, and repeat no session", async () => {
    const { before, pawl } = unpack(archive, "units");
    expect((await pawl("status", "--json")).json).toMatchObject({ ...before, stop: "needs_human" });
    await pawl("answer", "blue");
    const { json } = await pawl("resume", "--json");
    expect(json).toMatchObject({ stop: "satisfied", spent: { sessions: 2 }, units: { second: { state: "done" } } });
  });
});

describe("a run that began when test files were fixed keeps that rule", () => {
  const archive = "format-1-fixed-tests.tar.gz";

  test("an addition to a test file is put back, as its brief says", async () => {
    const { repo, pawl } = unpack(archive, "tests");
    const { json, text } = await pawl("resume", "--max-laps", "2", "--json");
    expect([json.stop, repo.git("diff", "--name-only", "main", json.branch)], text).toEqual(["satisfied", "n"]);
    expect((await pawl("show", "2")).stdout).toMatch(/changes to them are put back: .*n\.test\.js/);
  });

  test("a green start is satisfied with no session", async () => {
    const { repo, pawl } = unpack(archive, "green");
    writeFileSync(join(repo.shared("bin"), "missing-until-resumed"), "#!/bin/sh\n", { mode: 0o755 });
    repo.env.PATH = `${repo.shared("bin")}:${repo.env.PATH}`;
    const { json, text } = await pawl("resume", "--json");
    expect(json, text).toMatchObject({ stop: "satisfied", spent: { sessions: 0 } });
  });
});
