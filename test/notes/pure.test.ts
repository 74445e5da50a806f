import { tmpdir } from "node:os";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Git } from "../../src/git/git.ts";
import { underCeiling } from "../../src/notes/ceiling.ts";
import { lint } from "../../src/notes/lint.ts";
import { mergePages } from "../../src/notes/merge.ts";
import type { Pages } from "../../src/notes/store.ts";
import { composeBrief } from "../../src/sdk/brief.ts";
import { code, table } from "../../src/ui/view/report/markdown.ts";
import { PATH } from "../support/tools.ts";

const pages = (texts: Record<string, string>): Pages =>
  new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
const texts = (some: Pages): Record<string, string> =>
  Object.fromEntries([...some].map(([path, page]) => [path, `${page}`]));

test("a brief holds its goal and a person's message whole, and at most 24 KB beside the goal", () => {
  const bulk = fc
    .tuple(fc.constantFrom("x", "é", "語", "😀", "a\n\n# b"), fc.oneof(fc.nat(10), fc.nat(20_000)))
    .map(([piece, times]) => piece.repeat(times));
  const parts = fc.record({ role: bulk, context: bulk, notes: bulk, explanation: bulk, partial: fc.boolean() });
  const [goal, messages] = ["g".repeat(30_000), "m".repeat(4000)];
  fc.assert(
    fc.property(parts, (given) => {
      const brief = composeBrief({ ...given, goal, messages, readOnly: false, fixed: [], guarded: [] });
      expect([goal, messages, "BLOCKED.md"].every((part) => brief.includes(part))).toBe(true);
      expect(Buffer.byteLength(brief) - goal.length).toBeLessThanOrEqual(24_000);
      expect(`${Buffer.from(brief)}` === brief).toBe(true);
    }),
    { seed: 1 },
  );
});

test("a workflow's context is never read as a person's message", () => {
  const parts = { goal: "Go.", messages: "# From the person\n\nHurry.", readOnly: false, fixed: [] };
  expect(composeBrief({ ...parts, context: "Try caching." })).toContain("Hurry.\n\n# For this session\n\nTry caching.");
  expect(composeBrief({ ...parts, context: "# Mine\n\nTry." })).toContain("Hurry.\n\n# Mine");
});

test("lint finds long pages, broken links and orphans, and leaves addresses and code alone", () => {
  const sound = {
    "index.md": "[a](sub/a.md#top) [web](https://example.test/x.md) `f[0](x)` [up](#top)",
    "sub/a.md": "[[b]] [back](../index.md)",
    "sub/b.md": "",
  };
  expect(lint(pages(sound))).toEqual([]);
  expect(lint(pages({ ...sound, "sub/b.md": "[c](c.md)", "lost.md": "x".repeat(70_000) }))).toEqual([
    "The notes hold 71 KB in 4 files; the cap is 64 KB in 50.",
    "Over 8 KB, so shorten or split: lost.md.",
    "Broken links: sub/b.md -> sub/c.md.",
    "No link leads from index.md to: lost.md.",
  ]);
});

test("a merge keeps what either side wrote, and honours a deletion that nobody contests", async () => {
  const base = { list: "one\n", edited: "old", ours: "old", dropped: "old", binary: "\0" };
  const current = { list: "one\ntwo\n", edited: "new", dropped: "old", binary: "\0a", place: "file" };
  const own = { list: "one\nthree\n", ours: "mine", binary: "\0b", "place/in": "folder" };
  expect(texts(await mergePages(new Git(tmpdir(), { PATH }), pages(base), pages(current), pages(own)))).toEqual({
    list: "one\ntwo\nthree\n",
    edited: "new",
    ours: "mine",
    binary: "\0b",
    "binary.other": "\0a",
    "place.other": "file",
    "place/in": "folder",
  });
});

test("at the ceiling the oldest pages are shelved, and the index stays", () => {
  const many = Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`p${n}`, "x"]));
  const shelved: string[] = [];
  const kept = underCeiling(pages({ "index.md": "i".repeat(70_000), ...many }), (path) => `at ${shelved.push(path)}`);
  expect([shelved, kept.size]).toEqual([["index.md", "p0", "p1"], 100]);
  expect(`${kept.get("index.md")}`).toMatch(/^i{4000}\n\n.*at 1\]\n\ni{4000}$/);
});

test("an agent's words cannot leave their place in a report", () => {
  expect(table(["said"], [[code("a | `b`\n\x1b[2J# @c")]])).toBe("| said |\n| --- |\n| `` a \\| `b` # @c `` |");
});
