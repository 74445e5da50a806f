import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "../parse.mjs";

const cases = {
  "reads a setting": ["a = 1", { a: "1" }],
  "keeps an equals sign in a value": ["a = x=y", { a: "x=y" }],
  "keeps a hash in a value": ["colour = #fff", { colour: "#fff" }],
  "skips blank lines": ["a = 1\n\nb = 2", { a: "1", b: "2" }],
  "skips comments": ["# note\na = 1", { a: "1" }],
  "unquotes a value": ['a = " 1 "', { a: " 1 " }],
};

for (const [name, [text, expected]] of Object.entries(cases)) {
  test(name, () => assert.deepEqual(parse(text), expected));
}
