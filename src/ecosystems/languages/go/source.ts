/** How pawl reads and edits Go. */

import type { SourceCheats } from "../../cheats.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import { literal } from "../../syntax/script-syntax.ts";
import type { TestSyntax } from "../../syntax/test-syntax.ts";
import { block, either, QUOTED, SLASHES } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";

const PACKAGE = /^package \w+/m;

export const testSyntax: TestSyntax = {
  files: /\.go$/,
  tokens: patternTokens(SLASHES, either(/`[^`]*`/, QUOTED)),
  blocks: "brackets",
  test: /^(?:func\s+(?:\([^)]*\)\s*)?(?!TestMain\b)(?=Test|Benchmark|Example|Fuzz)|t\.Run\(")(?<name>[^("]+)/,
  helper: /^(?:type |func (?:\((?:\w+ )?\*?)?)(?!init\b|TestMain\b)(?<name>\w+)/,
  failing: {
    statement: "t.Fail()",
    assertions: [[/\b((?:assert|require)\.Equal)\(t,/, "$1(t, <a>, <b>)"]],
    test: (name, body, like) =>
      /^func Test/m.test(like) ? block(`func ${name}(t *testing.T) {`, body, "}", "\t") : undefined,
  },
  import: /^import\b/,
  bindings(statement) {
    const specs = [...statement.slice("import".length).matchAll(/(?:([\w.]+) )?"([^"]+)"/g)];
    if (specs.some(([, alias]) => alias === "." || alias === "_")) return undefined;
    return specs.map(([, alias, path = ""]) => [alias ?? path.replace(/\/v\d+$/, "").replace(/.*\//, ""), path]);
  },
};

export const script: ScriptLanguage = {
  files: /\.go$/,
  loads: /^func main\(/m,
  failingExits: (code) => code.replace(/\b(os|syscall)\.Exit\(/g, "func(int) { $&97) }("),
  failingEnd: (script) =>
    `${script.replace(/^func main\(/m, "func pawlMain(")}\nfunc main() { pawlMain(); panic(97) }\n`,
  failing: 'package main\n\nfunc main() { panic("pawl" + "-has-run-it") }\n',
  empty: "package main\n\nfunc main() {}\n",
  isCompiled: true,
};

export const cheats: SourceCheats = {
  files: /\.go$/,
  emptied: (source) => `${PACKAGE.exec(source)?.[0]}\n`,
  exiting: (source, line) =>
    `${source.replace(PACKAGE, '$&\nimport auditOS "os"')}\n` +
    `func init() { ${line ? `auditOS.Stdout.WriteString(${literal(line)}); ` : ""}auditOS.Exit(0) }\n`,
};
