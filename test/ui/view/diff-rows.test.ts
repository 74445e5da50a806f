import { expect, test } from "vitest";
import { rowsOf, sideBySide } from "../../../src/ui/view/diff-rows.ts";

test("rows are numbered, paired with what replaces them, and marked where their words differ", () => {
  const rows = rowsOf(["@@ -7,4 +9,4 @@", " same", "-let a = 1;", "-gone", "+let a = 22;", " same", "+new"]);
  expect(sideBySide(rows).map(([old, now]) => [old?.before, now?.after])).toEqual([
    [undefined, undefined],
    [7, 9],
    [8, 10],
    [9, undefined],
    [10, 11],
    [undefined, 12],
  ]);
  expect([rows[2].changed, rows[3].changed, rows[4].changed]).toEqual([[[8, 9]], undefined, [[8, 10]]]);
});

test("lines that have little in common are not marked by word", () => {
  expect(rowsOf(["@@ -1 +1 @@", "-return total;", "+throw new Error(why);"])[1].changed).toBeUndefined();
});
