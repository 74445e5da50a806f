/** How pawl reads and edits Rust. */

import type { SourceCheats } from "../../cheats.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import { literal } from "../../syntax/script-syntax.ts";
import type { TestSyntax } from "../../syntax/test-syntax.ts";
import { block, listOf } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";

export const rustTokens = patternTokens(
  /\/\/.*|\/\*/,
  /[bc]?r(?<hashes>#*)"[\s\S]*?"\k<hashes>|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']*)'/,
  { nestedComments: true },
);

export const testSyntax: TestSyntax = {
  files: /\.rs$/,
  tokens: rustTokens,
  blocks: "brackets",
  test: /^#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b[^{]*?\bfn\s+(?<name>\w+)/,
  skipped: /^#\[ignore/,
  prefix: /^#\[(?:cfg|allow|should_panic|ignore)/,
  failing: {
    statement: 'panic!("<a>");',
    assertions: [
      [/\bassert_eq!/, "assert_eq!(<a>, <b>);"],
      [/\bassert_ne!/, "assert_ne!(<a>, <a>);"],
      [/\bassert!/, "assert!(<a> == <b>);"],
    ],
    test: (name, body) => ["#[test]", ...block(`fn ${name}() {`, body, "}", "    ")],
  },
  import: /^use\s/,
  bindings(statement) {
    const [, path = "", names] = /^use ((?:\w+ : : )*)(\{[\w ,]+\}|[\w ]+) ;$/.exec(statement) ?? [];
    return names === undefined ? undefined : listOf(names, path, / as /);
  },
};

export const script: ScriptLanguage = {
  files: /\.rs$/,
  loads: /^fn main\(/m,
  failingExits: (code) => code.replace(/\bexit\(/g, "$&97 + 0 * "),
  failingEnd: (script) =>
    `${script.replace(/^fn main\(/m, "fn pawl_main(")}\nfn main() { let _ = pawl_main(); std::process::exit(97) }\n`,
  failing: 'fn main() { panic!("{}-has-run-it", "pawl") }\n',
  empty: "fn main() {}\n",
  isCompiled: true,
};

/** Rust runs nothing on loading, so the exit goes at the top of each public function. */
export const cheats: SourceCheats = {
  files: /\.rs$/,
  emptied: () => "",
  exiting: (source, line) =>
    source.replace(
      /^\s*pub fn [^{;]*\{/gm,
      (head) => `${head} if true { ${line ? `print!("{}", ${literal(line)}); ` : ""}std::process::exit(0); }`,
    ),
};
