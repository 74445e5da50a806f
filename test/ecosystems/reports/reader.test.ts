import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { compareInventories, lostTests } from "../../../src/ecosystems/reports/inventory.ts";
import { TestReader, type TestReport } from "../../../src/ecosystems/reports/reader.ts";
import { takingTurns } from "../../support/cases.ts";
import { listed, Project } from "./project.ts";

const ONE_CASE = '<testsuite name="s"><testcase name="a"/></testsuite>';

async function readFiles(project: Project, ...names: string[]): Promise<TestReport> {
  const { reader } = project.reader();
  reader.write("stdout", Buffer.from("1..1\nnot ok 1 - from the stream\n"));
  for (const name of names) await reader.readFile(join(project.root, name));
  return reader.end();
}

test("ordinary output holds no tests and leaves no inventory", () => {
  const lines = [
    "▶ Building",
    "✔ Built (12.5ms)",
    "PASS lint.js",
    "running 3 tests",
    "1..5",
    "OK",
    "FAILED",
    "=== ERRORS ===",
    "ok",
  ];
  for (const line of [...lines, "ok 200"]) {
    const { reading, inventory } = new Project().read(`${line}\nall done\n`);
    expect([line, reading, existsSync(inventory)]).toEqual([line, { found: false }, false]);
  }
});

test("a script's bare TAP is read, and is incomplete only against its own plan", async () => {
  const project = new Project();
  const bare = project.read("ok 1 - a\nnoise\nnot ok 2 - b\n");
  expect([await listed(bare), bare.reading]).toEqual([
    ["failed b", "passed a"],
    expect.not.objectContaining({ incomplete: expect.anything() }),
  ]);
  expect(project.read("1..3\nok 1 - a\n").reading).toHaveProperty(
    "incomplete",
    "the TAP output stops after 1 of 3 tests",
  );
});

test("a missing inventory reads as empty", async () => {
  const { inventory } = new Project().read("1..1\nok 1 - a\n");
  const none = { count: 0, names: [] };
  expect(await compareInventories(`${inventory}-missing`, inventory)).toEqual({ broke: none, fixed: none });
  expect(await lostTests(inventory, `${inventory}-missing`, () => false)).toEqual({ count: 1, names: ["a"] });
});

test("an inventory that cannot be written is reported by `end`, not by `write`", () => {
  const { root } = new Project();
  const reader = new TestReader({ inventory: join(root, "no/such/folder"), root });
  reader.write("stdout", Buffer.from(`TAP version 13\n${"ok - a\n".repeat(10_000)}`));
  expect(() => reader.end()).toThrow("ENOENT");
});

describe("report files", () => {
  test("add up, in any format, and take the place of the streams", async () => {
    const project = new Project({ "a.xml": `\uFEFF<?xml version="1.0"?>\r\n${ONE_CASE}`, "b.tap": "1..1\nok 1 - b\n" });
    expect(await readFiles(project, "a.xml", "b.tap")).toMatchObject({
      format: "JUnit XML, TAP",
      counts: { passed: 2, failed: 0 },
    });
  });

  test.each([
    ["cut short", ONE_CASE.slice(0, -5), "stops before its last tag"],
    ["malformed", "<testsuite>\n<testcase></testsuite>", "not well-formed XML at line 2"],
    ["empty", "", "no test results"],
    ["of something else", "<html></html>", "no test results"],
    ["full of entities", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite name="&b;"/>', "not well-formed"],
    ["nested too deep", "<testsuite>".repeat(101), "more than 100 levels"],
    ["of one huge value", `<testsuite name="${"a".repeat(3 << 20)}"/>`, "characters in one XML value"],
    ["of too many tests", "  2000001 passing (1ms)\n", "more than 2,000,000 tests"],
  ])("are refused when %s", async (_, content, why) => {
    const reading = await readFiles(new Project({ report: content }), "report");
    expect(reading).toEqual({ found: true, refused: expect.stringMatching(new RegExp(`^report: .*${why}`)) });
  });

  test("are refused when missing, a link or a pipe", async () => {
    const project = new Project({ real: ONE_CASE });
    symlinkSync("real", join(project.root, "link"));
    execFileSync("mkfifo", [join(project.root, "pipe")]);
    expect(await Promise.all(["missing", "link", "pipe"].map((name) => readFiles(project, name)))).toEqual([
      { found: true, refused: "missing: it cannot be opened (ENOENT)" },
      { found: true, refused: "link: it is a link, not a file" },
      { found: true, refused: "pipe: it is not a plain file" },
    ]);
  });
});

describe("in a 32 MB heap", () => {
  const inTurn = takingTurns(test);

  /** Runs the body in a process of its own and returns what it printed last, and that process's peak memory. */
  function confined(body: string): { result: unknown; megabytes: number } {
    const { root } = new Project();
    const repository = fileURLToPath(new URL("../../..", import.meta.url));
    const contents = `
      import { appendFileSync } from "node:fs";
      import { compareInventories, lostTests } from "./src/ecosystems/reports/inventory.ts";
      import { TestReader } from "./src/ecosystems/reports/reader.ts";
      const open = (inventory) => new TestReader({ inventory, root: "/" });
      const inBatches = (total, line, take) => {
        for (let from = 0; from < total; from += 1000) take(Array.from({ length: 1000 }, (_, i) => line(from + i)).join(""));
      };
      const result = await (async () => { ${body} })();
      console.log(JSON.stringify({ result, megabytes: process.resourceUsage().maxRSS / 1024 }));`;
    const outfile = join(root, "main.mjs");
    buildSync({
      stdin: { contents, resolveDir: repository },
      bundle: true,
      platform: "node",
      format: "esm",
      packages: "external",
      outfile,
    });
    symlinkSync(join(repository, "node_modules"), join(root, "node_modules"));
    // Later Nodes give new objects more room than Node 20's 16 MB.
    const heap = ["--max-old-space-size=32", "--max-semi-space-size=16"];
    return JSON.parse(execFileSync(process.execPath, [...heap, outfile], { cwd: root, encoding: "utf8" }));
  }

  test("100 MB of log, and 100 MB more on one line, hide no test", () => {
    const { result, megabytes } = confined(`
      const reader = open("inventory");
      const write = (text) => reader.write("stdout", Buffer.from(text));
      inBatches(1e6, (i) => ("compiling unit " + i).padEnd(99, ".") + "\\n", write);
      inBatches(1e6, () => "x".repeat(100), write);
      write("\\n1..1\\nok 1 - last\\n");
      return reader.end().counts;`);
    expect(result).toEqual({ passed: 1, failed: 0, skipped: 0 });
    expect(megabytes).toBeLessThan(200);
  });

  const CASES = Number(process.env.PAWL_CASES ?? 500_000);

  inTurn(`${CASES} cases are read from a stream and compared`, () => {
    const { result, megabytes } = confined(`
      for (const [inventory, total, bad] of [["before", ${CASES}, 7], ["after", ${CASES - 1000}, 8]]) {
        const reader = open(inventory);
        const write = (text) => reader.write("stdout", Buffer.from(text));
        write("1.." + total + "\\n");
        inBatches(total, (i) => (i === bad ? "not ok " : "ok ") + (i + 1) + " - case " + i + "\\n", write);
        reader.end();
      }
      return { ...(await compareInventories("before", "after")), lost: (await lostTests("before", "after", () => false)).count };`);
    expect(result).toEqual({
      broke: { count: 1, names: ["case 8"] },
      fixed: { count: 1, names: ["case 7"] },
      lost: 1000,
    });
    expect(megabytes).toBeLessThan(200);
  });

  inTurn("a million cases and 50 MB of output are read from one line of XML", () => {
    const { result, megabytes } = confined(`
      const write = (text) => appendFileSync("report.xml", text);
      write("<testsuite>");
      inBatches(1e6, (i) => '<testcase name="' + i + '"/>', write);
      write("<system-out>");
      inBatches(5e5, () => "x".repeat(100), write);
      write("</system-out></testsuite>");
      const reader = open("inventory");
      await reader.readFile("report.xml");
      return reader.end().counts;`);
    expect(result).toEqual({ passed: 1_000_000, failed: 0, skipped: 0 });
    expect(megabytes).toBeLessThan(200);
  });
});
