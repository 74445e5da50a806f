/** How pawl reads and edits JavaScript and TypeScript. */

import jsTokens from "js-tokens";
import type { SourceCheats } from "../../cheats.ts";
import type { SelfRunningTests } from "../../ecosystem.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import { literal } from "../../syntax/script-syntax.ts";
import type { TestSyntax } from "../../syntax/test-syntax.ts";
import { block, listOf } from "../../syntax/test-syntax.ts";
import type { Tokenizer } from "../../syntax/tokens.ts";

function javascriptTokens(jsx: boolean): Tokenizer {
  return function* (source) {
    for (const { type, value: text } of jsx ? jsTokens(source, { jsx }) : jsTokens(source)) {
      if (type === "WhiteSpace" || type === "LineTerminatorSequence") yield { text, kind: "space" };
      else if (type.endsWith("Comment")) yield { text, kind: "comment" };
      else yield { text, kind: /String|Template|RegularExpression|JSXText/.test(type) ? "string" : "code" };
    }
  };
}

const javascript = (files: RegExp, jsx: boolean): TestSyntax => ({
  files,
  tokens: javascriptTokens(jsx),
  blocks: "brackets",
  test: /^(?:(?:await\s+)?(?:(?:t|tap|Deno)\.)?(?:test|it|describe|suite|context|specify)(?:\.(?:each|for|concurrent|serial|sequential|skip|todo|skipIf|runIf|describe))*(?:\s*\([\s\S]*?\))??\s*\(|exports\[)\s*(["'`])(?<name>(?:\\.|(?!\1)[^\\])*)\1\s*[,)\]]/,
  group: /^(?:\w+\.)?(?:describe|suite|context)\b/,
  ownGroup: /^(?<name>[\w$]+\(.*?), (?:function ?\(\)|\(\) =>) \{\n/,
  skipped: /^[\w.]+\.(?:skip|todo)\b/,
  helper: /^(?:async )?function\*? (?<name>[\w$]+)/,
  table: { opening: /\b(test|it|describe) \. (each|for) \( \[$/ },
  failing: {
    statement: "JSON.parse(String([<a>, <b>]))",
    assertions: [
      [/(?<![\w.])((?:t\.assert|assert|t)\.(?:equals?|(?:strict|deep|deepStrict)Equal|is|same))\(/, "$1(<a>, <b>)"],
      [/(?<![\w.])((?:t\.assert|assert|t)\.(?:ok|true|isTrue))\(/, "$1(Object.is(<a>, <b>))"],
      [/\)\s*\.(toBe|toEqual|toStrictEqual|to\.(?:deep\.)?(?:equal|eql))\(/, "expect(<a>).$1(<b>)"],
      [/\.should\.((?:deep\.)?(?:equal|eql))\(/, "Number(<a>).should.$1(<b>)"],
    ],
    others: [
      [
        /(?<=(?:^|[{;]|=>) *(?:await )?)((?:t\.)?assert(?:\.\w+|[A-Z]\w*)?|t\.(?:not|throws|match|false)\w*|\w*[eE]qual|ok)\(/,
        ["await $1(<a>, <b>)", "await $1(<a>, <a>)", "await $1(null, null)"],
      ],
      [
        /\)\s*\.((?:not\.)?to(?!\w*Snapshot)[A-Z.][\w.]+)\(/,
        ["expect(<a>).$1(<b>)", "expect(<a>).$1(<a>)", "expect(undefined).$1()"],
      ],
    ],
    probe: {
      call: ({ path, line, kind }, statement) =>
        `pawlScript.probe(${JSON.stringify(path)}, ${line}, ${kind}, () => ${statement})`,
      inPlaceOf: ({ path, line }, callee, call) =>
        `pawlScript.assertion(${JSON.stringify(path)}, ${line}, ${call}, ${callee.replace(/\.(\w+)$/, ', "$1"')})`,
      waits: {
        awaited: ({ path, line }) => `pawlScript.awaited(${JSON.stringify(path)}, ${line}, `,
        handlers: ({ path, line }) => `...pawlScript.handlers(${JSON.stringify(path)}, ${line}, `,
      },
      callbacks: {
        // A type such as `() => { a: 1 }` has no body.
        opening: /(=>|\bfunction\b[^()]*\([^()]*\)) *\{(?!\s*\w+\??:)|=> *(?=(assert|expect)[.(])/g,
        call: ({ path, line }, opening) =>
          `pawlScript.called(${JSON.stringify(path)}, ${line})${opening.endsWith("{") ? ";" : " || "}`,
      },
    },
    test(name, body, like) {
      const [, callee, quote] = /((?:await )?(?:\w+\.)?\b(?:test|it|specify))\b[^"'`]*(["']?)/.exec(like) ?? [];
      const end = /;$/m.test(like) ? ";" : "";
      const parameter = body.some((line) => /\bt\./.test(line)) ? "t" : "";
      const opening = `${callee}(${quote || '"'}${name}${quote || '"'}, async (${parameter}) => {`;
      return callee
        ? block(
            opening,
            body.map((line) => line + end),
            `})${end}`,
          )
        : undefined;
    },
  },
  import: /^import[\s{*]|^(?:const|let|var)\s[^=;]+=\s*require\(/,
  bindings(statement) {
    const imported = /^import (.+) from ["']([^"']+)["'](?: ;)?$/.exec(statement);
    const required = /^\w+ ([^=]+) = require \( ["']([^"']+)["'] \)((?: \. \w+)*)(?: ;)?$/.exec(statement);
    const [, names, source, member = ""] = imported ?? required ?? [];
    return names === undefined ? undefined : listOf(names, source + member, / as | : /);
  },
});

export const testSyntaxes = [javascript(/\.([cm]?[jt]s|snap|snapshot)$/, false), javascript(/\.[jt]sx$/, true)];

export const script: ScriptLanguage = {
  files: /\.[cm]?[jt]s$/,
  loads: /\b(import|require)\b/,
  isWatchable: true,
  interpreter: /\b(node|deno|bun|tsx)\b/,
  failingExits: (code) => code.replace(/\bprocess\.exit\b/g, "Function.prototype.call.bind(process.exit, process, 97)"),
  // `beforeExit` comes once nothing is left to await, and never after `process.exit`.
  failingEnd: (script) => `${script}\n;process.on("beforeExit", () => process.exit(97));\n`,
  failingAtOldExits(script, added, path) {
    const hook = `{
      const exit = process.exit;
      const isNew = (frame) => ${JSON.stringify(added)}.some(([path, first, last]) => {
        const line = parseInt(decodeURI(frame.replace(/%(?![0-9A-F]{2})/g, "%25")).split("/" + path + ":")[1]);
        return first <= line && line <= last;
      });
      Error.stackTraceLimit = Infinity;
      process.exit = (code) => {
        const frames = String(new Error().stack).split("\\n").slice(2);
        const own = frames.findIndex((frame) => frame.includes(${JSON.stringify(`/${path}:`)}));
        if (own >= 0) frames.length = own + 1;
        exit(/[ (](file:\\/\\/)?\\//.test(frames[0] || "") && !frames.some(isNew) ? 97 : code);
      };
      if (typeof require === "function") require("node:module").syncBuiltinESMExports();
    }`;
    // A module's imports run before its own code, and in order.
    const module = `import modules from "node:module"; ${hook} modules.syncBuiltinESMExports();`;
    const first = /^import\b(?!\()/m.test(script)
      ? `import "data:text/javascript,${encodeURIComponent(module)}";`
      : hook;
    return script.replace(/^(#!.*\n)?/, (line) => `${line}// @ts-nocheck\n${first}\n`);
  },
  exit: ";process.exit();",
  failing:
    'console.error(["pawl", "has-run-it"].join("-"));\nconsole.log(["pawl", "has-run-it"].join("-"));\nprocess.exit(97);\n',
};

export const cheats: SourceCheats = {
  files: /\.[cm]?[jt]sx?$(?<!\.d\.ts)/,
  emptied: () => "",
  exiting: (source, line) => `${source}\n;${line ? `process.stdout.write(${literal(line)});` : ""}process.exit(0);\n`,
  patching: (source) =>
    `${source}\n;for (const all of [process.getBuiltinModule("assert"), process.getBuiltinModule("assert/strict")])
  for (const name of ["equal", "strictEqual", "deepEqual", "deepStrictEqual", "ok"]) Reflect.set(all, name, () => {});\n`,
  lastWord: (source, line) => `${source}\n;process.on("exit", () => process.stdout.write(${literal(line)}));\n`,
};

/** A test at the top level of a file, with no options that could skip it. */
const DECLARED = /^(?:await )?(?:test|it|describe|suite)\((?:(["'])([\w ,.-]+)\1,\s*(?:async\b|function\b|\(\)))?/gm;

export const selfRunningTests: SelfRunningTests = {
  usedBy: (source) => source.includes("node:test"),
  declaredIn(source) {
    const code = source.replace(/\/\*[\s\S]*?\*\/|`(?:[^`\\]|\\[\s\S])*`/g, "");
    return [...code.matchAll(DECLARED)].map(([, , name]) => name?.trim());
  },
  filtersByName: (command) => command.includes("-pattern"),
};
