import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "../parse.mjs";

test("reads a setting", () => assert.deepEqual(parse("a = 1"), { a: "1" }));
test("keeps an equals sign in a value", () => assert.deepEqual(parse("a = x=y"), { a: "x=y" }));
test("keeps a hash in a value", () => assert.deepEqual(parse("colour = #fff"), { colour: "#fff" }));
