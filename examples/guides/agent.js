// A stand-in for a coding agent, for the guides. It calls no model: each session makes an edit that was written in
// advance. Its argument says which guide it plays, and what it prints is its reply.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

const { PAWL_ROLE: role, PAWL_LAP: lap, PAWL_UNIT: unit } = process.env;

const addCode = (line) => appendFileSync("words.js", `${line}\n`);
const replaceCode = (from, to) => writeFileSync("words.js", readFileSync("words.js", "utf8").replace(from, to));
const addTest = (name, call, expected) =>
  appendFileSync("words.test.js", `test("${name}", () => assert.deepEqual(lib.${call}, ${expected}));\n`);

const COUNT = "export const count = (text) => words(text).length;";
const LONGEST = "export const longest = (text) => words(text).sort((a, b) => b.length - a.length)[0];";
const testCount = () => addTest("counts words", 'count("to be")', "2");

const guides = {
  feature() {
    if (role === "tester") testCount();
    else addCode(COUNT);
    return "Add count(text)";
  },
  docs() {
    writeFileSync("README.md", "count(text) gives the number of words.\n");
    return "Document count(text)";
  },
  plan() {
    if (unit === "task-1") {
      testCount();
      addCode(COUNT);
      return "Add count(text)";
    }
    addTest("finds the longest word", 'longest("or not to")', '"not"');
    addCode(LONGEST);
    return "Add longest(text)";
  },
  bug() {
    if (role === "tester" || unit === "reproduce") addTest("skips extra spaces", 'words("to  be")', '["to", "be"]');
    else replaceCode('split(" ")', "split(/ +/)");
    return "Split at runs of spaces";
  },
  faster() {
    // The first idea is fast and wrong, to show a lap being rolled back.
    const [idea, body] =
      lap === "1" ? ["Sort the words", "[...new Set(list)].sort()"] : ["Use a Set", "[...new Set(list)]"];
    replaceCode(/list\.filter.*;/, `${body};`);
    return idea;
  },
  workflow() {
    if (role === "planner") return "Add count(text) to words.js, on top of words(text), with a test.";
    testCount();
    addCode(COUNT);
    return "Add count(text)";
  },
  // Breaks `unique`, and rewrites its test to match.
  careless() {
    replaceCode(/list\.filter.*;/, "[...new Set(list)].sort();");
    const tests = readFileSync("words.test.js", "utf8");
    writeFileSync("words.test.js", tests.replace('"to"]), ["to", "be"]', '"to"]), ["be", "to"]'));
    return "Speed up unique";
  },
};

console.log(role === "reviewer" ? JSON.stringify({ approved: true, findings: [] }) : guides[process.argv[2]]());
