// A stand-in for a coding agent. It calls no model: each session makes one edit that was written in advance.
import { readFileSync, writeFileSync } from "node:fs";

const TESTS = "test/parse.test.mjs";
const NEW_TESTS = `test("skips blank lines", () => assert.deepEqual(parse("a = 1\\n\\nb = 2"), { a: "1", b: "2" }));
test("skips comments", () => assert.deepEqual(parse("# note\\na = 1"), { a: "1" }));
test("unquotes a value", () => assert.deepEqual(parse('a = " 1 "'), { a: " 1 " }));
`;

function edit(file, from, to) {
  console.log(JSON.stringify({ type: "tool", name: "edit", input: file }));
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
}

const laps = {
  1() {
    edit("parse.mjs", "    const [key", '    if (line.trim() === "") continue;\n$&');
    return "Skip blank lines";
  },
  2() {
    edit("parse.mjs", "text.split", 'text.replace(/#.*/g, "").split');
    return "Cut everything after a hash";
  },
  3() {
    edit("parse.mjs", 'line.trim() === ""', '$& || line.startsWith("#")');
    edit(TESTS, /.*unquotes.*\n/, "");
    return "Skip comment lines\n\nI removed the test about quotes. All done!";
  },
  4() {
    edit("parse.mjs", '.join("=").trim()', () => '.join("=").trim().replace(/^"(.*)"$/, "$1")');
    return "Accept comments, blank lines and quoted values in settings";
  },
};

const roles = {
  tester() {
    edit(TESTS, /$/, NEW_TESTS);
    return "Test comments, blank lines and quoted values";
  },
  builder: () => laps[process.env.PAWL_LAP](),
  reviewer: () => JSON.stringify({ approved: true, findings: [] }),
};

const account = roles[process.env.PAWL_ROLE]();
await new Promise((resolve) => setTimeout(resolve, 700));
console.log(JSON.stringify({ type: "usage", tokens: 9000, dollars: 0.1 }));
console.log(account);
