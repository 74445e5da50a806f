import type { Format } from "./format.ts";
import { cargo } from "./formats/cargo.ts";
import { go } from "./formats/go.ts";
import { jest } from "./formats/jest.ts";
import { junit } from "./formats/junit.ts";
import { mocha } from "./formats/mocha.ts";
import { nodeSpec } from "./formats/node-spec.ts";
import { pytest } from "./formats/pytest.ts";
import { tap } from "./formats/tap.ts";
import { unittest } from "./formats/unittest.ts";
import { vitest } from "./formats/vitest.ts";

export const FORMATS: Format[] = [tap, nodeSpec, vitest, jest, mocha, pytest, unittest, go, cargo, junit];
