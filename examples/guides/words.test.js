import assert from "node:assert/strict";
import { test } from "node:test";
import * as lib from "./words.js";

test("splits at spaces", () => assert.deepEqual(lib.words("to be"), ["to", "be"]));
test("drops repeats in order", () => assert.deepEqual(lib.unique(["to", "be", "to"]), ["to", "be"]));
