/** How tests and imports are written in each language. What these patterns miss is listed as a change, which is safe. */
import { javascriptTokens, patternTokens, type Tokenizer } from "./tokens.ts";

export interface Language {
  tokens: Tokenizer;
  /** A block ends at its closing bracket, or where the indentation falls back. */
  blocks: "brackets" | "indentation";
  /** Matches from the first token of a test, or of a group of tests, and captures its name. */
  test: RegExp;
  /** Matches the start of a group, where `test` has matched. */
  group?: RegExp;
  /** Matches the first line of a test or a group that never runs, or a line above it that belongs to it. */
  skipped?: RegExp;
  /** Matches a line that belongs to the test below it, such as a decorator. */
  prefix?: RegExp;
  /** Matches from the first token of an import. */
  import: RegExp;
  /** What an import binds, given its tokens joined by spaces: each name, and where it comes from. */
  bindings(statement: string): [name: string, source: string][] | undefined;
}

const QUOTED = /"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/;
const SLASHES = /\/\/.*|\/\*[\s\S]*?\*\//;
const either = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** `a , b as c` binds a and c. */
function listOf(names: string, source: string, alias: RegExp): [string, string][] | undefined {
  const items = names.split(",").flatMap((item) => item.replace(/[{}()]|\btype\b/g, "").trim() || []);
  if (items.includes("*")) return undefined;
  return items.map((item) => {
    const [original = "", local = original] = item.split(alias);
    return [local.trim(), `${source} ${original.trim()}`];
  });
}

const javascript = (jsx: boolean): Language => ({
  tokens: javascriptTokens(jsx),
  blocks: "brackets",
  test: /^(?:(?:await\s+)?(?:(?:t|tap|Deno)\.)?(?:test|it|describe|suite|context|specify)(?:\.(?:each|for|concurrent|serial|sequential|skip|todo|skipIf|runIf|describe))*(?:\s*\([\s\S]*?\))??\s*\(|exports\[)\s*(["'`])(?<name>(?:\\.|(?!\1)[^\\])*)\1\s*[,)\]]/,
  group: /^(?:\w+\.)?(?:describe|suite|context)\b/,
  skipped: /^[\w.]+\.(?:skip|todo)\b/,
  import: /^import[\s{*]|^(?:const|let|var)\s[^=;]+=\s*require\(/,
  bindings(statement) {
    const imported = /^import (.+) from ["']([^"']+)["'](?: ;)?$/.exec(statement);
    const required = /^\w+ ([^=]+) = require \( ["']([^"']+)["'] \)((?: \. \w+)*)(?: ;)?$/.exec(statement);
    const [, names, source, member = ""] = imported ?? required ?? [];
    return names === undefined ? undefined : listOf(names, source + member, / as | : /);
  },
});

const python: Language = {
  tokens: patternTokens(/#.*/, either(/"""(?:[^\\]|\\[\s\S])*?"""|'''(?:[^\\]|\\[\s\S])*?'''/, QUOTED)),
  blocks: "indentation",
  test: /^(?:(?:async\s+)?def\s+(?=test)|class\s+(?=Test|\w*Tests?(?:Case)?\b|\w+\([^)]*TestCase\b))(?<name>\w+)/,
  group: /^class/,
  skipped: /^@[\w.]*\bskip\b/,
  prefix: /^@/,
  import: /^(?:import|from)\s/,
  bindings(statement) {
    const [, source = "", names] = /^(?:from ([\w .]+?) )?import ([\w .,()]+)$/.exec(statement) ?? [];
    return names === undefined ? undefined : listOf(names, source, / as /);
  },
};

const go: Language = {
  tokens: patternTokens(SLASHES, either(/`[^`]*`/, QUOTED)),
  blocks: "brackets",
  test: /^(?:func\s+(?:\([^)]*\)\s*)?(?!TestMain\b)(?=Test|Benchmark|Example|Fuzz)|t\.Run\(")(?<name>[^("]+)/,
  import: /^import\b/,
  bindings(statement) {
    const specs = [...statement.slice("import".length).matchAll(/(?:([\w.]+) )?"([^"]+)"/g)];
    if (specs.some(([, alias]) => alias === "." || alias === "_")) return undefined;
    return specs.map(([, alias, path = ""]) => [alias ?? path.replace(/\/v\d+$/, "").replace(/.*\//, ""), path]);
  },
};

const rust: Language = {
  tokens: patternTokens(
    SLASHES,
    /[bc]?r(?<hashes>#*)"[\s\S]*?"\k<hashes>|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']*)'/,
  ),
  blocks: "brackets",
  test: /^#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b[^{]*?\bfn\s+(?<name>\w+)/,
  skipped: /^#\[ignore/,
  prefix: /^#\[(?:cfg|allow|should_panic|ignore)/,
  import: /^use\s/,
  bindings(statement) {
    const [, path = "", names] = /^use ((?:\w+ : : )*)(\{[\w ,]+\}|[\w ]+) ;$/.exec(statement) ?? [];
    return names === undefined ? undefined : listOf(names, path, / as /);
  },
};

const java: Language = {
  tokens: patternTokens(SLASHES, either(/"""[\s\S]*?"""/, QUOTED)),
  blocks: "brackets",
  test: /^@(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\b(?:void|fun)\s+(?<name>\w+|`[^`]+`)/,
  skipped: /^@(?:Disabled|Ignore)\b/,
  prefix: /^@/,
  import: /^import\s/,
  bindings(statement) {
    const [, path, name] = /^import ([\w .]+) \. (\w+)(?: ;)?$/.exec(statement) ?? [];
    return name === undefined ? undefined : [[name, `${path}`]];
  },
};

const ruby: Language = {
  tokens: patternTokens(/#.*/, QUOTED),
  blocks: "indentation",
  test: /^(?:def\s+(?=test_)|(?:it|test|specify|describe|context)[\s(]+["'])(?<name>[^"'\n(]+)/,
  group: /^(?:describe|context)/,
  import: /^require\s/,
  bindings(statement) {
    const path = /^require ["']([\w/-]+)["']$/.exec(statement)?.[1];
    return path === undefined ? undefined : [[`require ${path}`, path]];
  },
};

const BY_ENDING: [RegExp, Language][] = [
  [/\.([cm]?[jt]s|snap|snapshot)$/, javascript(false)],
  [/\.[jt]sx$/, javascript(true)],
  [/\.py$/, python],
  [/\.go$/, go],
  [/\.rs$/, rust],
  [/\.(java|kt)$/, java],
  [/\.rb$/, ruby],
];

export function languageOf(path: string): Language | undefined {
  return BY_ENDING.find(([ending]) => ending.test(path))?.[1];
}
