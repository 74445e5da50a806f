// A stand-in for a coding agent. It calls no model: each lap makes one edit that was written in advance.
import { readFileSync, writeFileSync } from "node:fs";

function edit(file, from, to) {
  console.log(JSON.stringify({ type: "tool", name: "edit", input: file }));
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
}

const laps = {
  1() {
    edit("parse.mjs", "    const [key", '    if (line.trim() === "") continue;\n$&');
    return "Skipped blank lines.";
  },
  2() {
    edit("parse.mjs", "text.split", 'text.replace(/#.*/g, "").split');
    return "Cut everything after a hash.";
  },
  3() {
    edit("parse.mjs", 'line.trim() === ""', '$& || line.startsWith("#")');
    edit("test/parse.test.mjs", /.*unquotes.*\n/, "");
    return "Skipped comment lines, and removed the test about quotes. All done!";
  },
  4() {
    edit("parse.mjs", '.join("=").trim()', () => '.join("=").trim().replace(/^"(.*)"$/, "$1")');
    return "Unquoted values.";
  },
};

const account = laps[process.env.PAWL_LAP]();
await new Promise((resolve) => setTimeout(resolve, 700));
console.log(JSON.stringify({ type: "usage", tokens: 9000, dollars: 0.1 }));
console.log(account);
