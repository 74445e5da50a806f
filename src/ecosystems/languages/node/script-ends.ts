/** The other names that a JavaScript script has for its exit, and how it prints as it ends. */

import { beginningWith, firstLineOf, MOCKS, type ScriptEnds } from "../../syntax/script-syntax.ts";

const MODULE = `["'](?:node:)?process["']`;
const REQUIRED = String.raw`require\(${MODULE}\)`;
const RENAMED = new RegExp(String.raw`(\w+)(?:(?:, *\{[^{}]*\})? +from *${MODULE}| *= *${REQUIRED}(?!\.))`, "g");
const EXIT_IN_BRACES = String.raw`\{((?:[^{}]*,)?\s*)exit(?:(?: +as |:) *(\w+))?\s*(?:,([^{}]*))?\}`;
const IMPORTED = new RegExp(String.raw`(\bimport\b[\w, ]*)${EXIT_IN_BRACES}( *from *${MODULE});?`, "g");
const TAKEN = new RegExp(
  String.raw`(\b(?:const|let|var) *)${EXIT_IN_BRACES}( *= *(?:process|Deno|${REQUIRED}))(?![\w.])`,
  "g",
);

function withPlainExits(code: string): string {
  const names = ["process", "Deno", REQUIRED, ...[...code.matchAll(RENAMED)].map(([, name]) => name)];
  const apart =
    (joint: string, end: string) =>
    (_: string, keyword: string, before: string, name = "exit", after = "", source = ""): string =>
      `${keyword}{${before}${after}}${source}${joint} ${name} = process.exit${end}`;
  return code
    .replace(new RegExp(String.raw`\b(${names.join("|")})(\??\.exit\b|\[["']exit["']\])`, "g"), "process.exit")
    .replace(IMPORTED, apart("; const", ";"))
    .replace(TAKEN, apart(",", ""));
}

export const scriptEnds: ScriptEnds = {
  withPlainExits,
  unlinted: "// @ts-nocheck\n/* eslint-disable */\n",
  traced({ path, script }) {
    const begin = `pawlScript.begin(${JSON.stringify(path)});`;
    // A module's imports run before its own code, and in order.
    const first = /^import\b(?!\()/m.test(script)
      ? `import "data:text/javascript,${encodeURIComponent(begin)}";`
      : begin;
    const strict = /^["']use strict["']/m.test(script) ? '"use strict";' : "";
    const traced = MOCKS.test(script) ? /\bprocess(?=\.exitCode\b|\.exit *=[^=])/g : /\bprocess(?=\.exit(Code)?\b)/g;
    const rest = withPlainExits(script).replace(traced, "pawlScript");
    return `${beginningWith(`${strict}${first}\n`, rest)}\n;pawlScript.end(${JSON.stringify(path)});\n`;
  },
  printingAsItFails(copy, number) {
    const way = /\bconsole\.(log|info)\b/.exec(copy)?.[0] ?? /\bprocess\.stdout\.write\b/.exec(copy)?.[0];
    const print = way === "process.stdout.write" ? `${way}(String(${number}))` : `${way ?? "console.log"}(${number})`;
    const head = /^(#!.*\n)?\s*["']use strict["'];?/.exec(copy)?.[0] ?? firstLineOf(copy);
    return `${head};process.on("exit", (code) => code === 97 && ${print});\n${copy.slice(head.length)}`;
  },
  printingInstead(script, number) {
    const calls = script
      .replace(/\bconsole\.(log|info)\b(?!\s*[=.])/g, "logInstead")
      .replace(/\bprocess\.stdout\.write\b(?!\s*[=.])/g, "writeInstead");
    return String.raw`${calls}
function logInstead(...all) { console.log(...all.map(numberInstead)); }
function writeInstead(text, ...rest) { return process.stdout.write(numberInstead(text), ...rest); }
function numberInstead(one) {
  return typeof one === "number" ? ${number} : typeof one === "string" ? one.replace(/\b\d[\d.e+-]*/g, "${number}") : one;
}
`;
  },
};
