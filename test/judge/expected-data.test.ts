/** Whether a test holds the code to its data, or only asks something of the data. */
import { expect, test } from "vitest";
import { expectsData } from "../../src/judge/reading/expected-data.ts";
import { nodesOf } from "../../src/judge/reading/functions.ts";

const OFFERED = new Set(["add", "parse"]);

test.each([
  ["a.js", 'test.each(cases)("adds", ({ a, b }) => expect(add(a)).toBe(b))'],
  ["a.js", 'assert.strictEqual(colours[name]("a"), fs.readFileSync("red.txt", "utf8"))'],
  ["a.js", "expect(lib.parse(row.text)).to.deep.equal(row.tree)"],
  ["a.js", "t.is(add(row.a), row.b)"],
  ["a.py", "def test(a, b):\n    assert add(a) == b\n"],
  ["a.rb", "rows.each { |a, b| assert_equal b, add(a) }"],
  ["a.rb", "expect(add(a)).to eq(b)"],
  ["a.go", "func T() { for _, c := range rows { if got := Add(c.A); got != c.B { t.Fail() } } }"],
  ["a.go", "func T() { assert.Equal(t, c.B, Add(c.A)) }"],
  ["A.java", "class A { void t() { assertEquals(line, Lib.add(line, 1)); } }"],
  ["a.php", "<?php $this->assertSame($sum, add($a));"],
  ["a.rs", "fn t() { assert_eq!(add(a), b); }"],
])("in %s, %j takes its answer from data", async (path, text) => {
  expect(expectsData(text, await nodesOf({ path, text }), OFFERED)).toBe(true);
});

test.each([
  ["a.js", 'assert.deepEqual(Object.keys(fr), Object.keys(require("../en.json")))'],
  ["a.js", "assert.deepEqual(validate(row), [], row.name); assert.equal(new Set(ids).size, ids.length)"],
  ["a.js", "const errors = validate(data); expect(errors).toEqual([]); expect(check(row)).toBe(undefined)"],
  ["a.py", "assert set(MESSAGES) - set(fr) == set()\nassert names == sorted(names)\n"],
  ["a.rb", "expect(add(a)).to eq(3)"],
  ["a.rs", "fn t() { assert_eq!(add(a), 3); }"],
])("in %s, %j does not", async (path, text) => {
  expect(expectsData(text, await nodesOf({ path, text }), OFFERED)).toBe(false);
});
