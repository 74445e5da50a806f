export const testOf = (name: string, body: string) =>
  `import assert from "node:assert"; import test from "node:test"; import * as m from "../src/sum.js";\ntest("${name}", () => { ${body} });\n`;

const SOURCE =
  "export function sum(a, b) {\n  return a - b;\n}\nexport function twice(a) {\n  const both = a * 2;\n  return both;\n}\n";

/** A Node project whose sum subtracts, and whose one test does not show it. */
export const GREEN = {
  "package.json": { type: "module", scripts: { test: "node --test" } },
  "src/sum.js": SOURCE,
  "test/sum.test.js": testOf("zero", "assert.equal(m.sum(1, 0), 1)"),
};

export const BUGGY = { ...GREEN, "test/two.test.js": testOf("two", "assert.equal(m.sum(1, 1), 2)") };

export const MEND = "sed -i 's/a - b/a + b/' src/sum.js";
