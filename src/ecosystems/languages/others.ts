/** The languages for which pawl has no grammar are read line by line, for the plainest ways to write a branch or a table. */
import type { Ecosystem } from "../ecosystem.ts";
import { leavesOf } from "../syntax/leaves.ts";
import type { Syntax } from "../syntax/syntax-tree.ts";
import { QUOTED } from "../syntax/test-syntax.ts";

/** Perl's documentation, from `=head1` to `=cut`, is a comment too. */
const COMMENT = new RegExp(
  String.raw`${QUOTED.source}|(?<=^|\s)((?:#|//|-- ).*|^=[a-z]+\d? [\s\S]*?(?:^=cut|(?![\s\S])))`,
  "gm",
);
const GIVES = String.raw`(?:\b(?:return|print(?:ln)?|say|puts)\b|\$\w+ *=(?![=~]))`;
const VALUE = String.raw`(?<result>(?:${QUOTED.source}|(?!\b(?:if|else|end)\b)[^;}\n"']){1,400})`;
const KEY = String.raw`(?:${QUOTED.source}|-?\d+)`;
/** As in `return 1 if $a == 2`, `if a == 2 then return 1` and `"a" => 1`. */
const ANSWER = [
  String.raw`${GIVES}${VALUE}\bif\b(?<guard>[^;\n]{1,400})`,
  String.raw`\b(?:els?e?)?if\b(?<guard>.{1,400}?)(?:\bthen\b|\bdo\b|[{)])[\s{]{0,80}${GIVES}${VALUE}`,
  String.raw`\b(?:if|unless) *\((?<guard>.{0,200}\b(?:eq|ne)\b.{0,200})\) *\{(?<result>)`,
  String.raw`(?<guard>\$\w+ +(?:==|eq) +${KEY})\)? +\? +(?<result>${KEY})`,
  String.raw`(?<![\w.])(?<key>${KEY}) *(?:[=-]>|\] *=|: |to\b) *(?<result>${KEY})`,
].map((source) => new RegExp(source, "dg"));
/** Perl's. It ends on its first line, or else at a `}` that begins one. */
const FUNCTION = /\bsub +(\w+)(?:(?:(?!\bsub ).){0,400}\}|[\s\S]{0,20000}?^\})/gm;
/** Perl's, in a condition. */
const PATTERN = /\/(?<=\b(?:(?:els)?if|unless)\b.{0,200}[=!]~ {0,8}m?\/)(?:\\.|[^/\\\n]){1,400}\//g;

async function parse(text: string): Promise<Syntax> {
  const comments: Syntax[] = [];
  const code = text.replace(COMMENT, (all, comment: string | undefined, at: number) => {
    if (comment) comments.push(syntax("comment", all, [], at, at + all.length));
    return comment ? " ".repeat(all.length) : all;
  });
  const functions = [...code.matchAll(FUNCTION)].map(({ 0: all, 1: name = "", index }) =>
    syntax("function", name, [], index, index + all.length),
  );
  const matching = [...code.matchAll(PATTERN)].map(({ 0: all, index }) =>
    syntax("branch", "if", [syntax("pattern", all, [], index, index + all.length)], index, index + all.length),
  );
  const parts: Syntax[] = [];
  let done = 0;
  for (const match of ANSWER.flatMap((pattern) => [...code.matchAll(pattern)]).sort((a, b) => a.index - b.index)) {
    if (match.index < done) continue;
    parts.push(syntax("other", "", leavesOf(code, done, match.index), done, match.index), answerOf(code, match));
    done = match.index + match[0].length;
  }
  const rest = syntax("other", "", leavesOf(code, done), done, code.length);
  return syntax("other", "", [...parts, rest, ...functions, ...matching, ...comments], 0, text.length);
}

function answerOf(code: string, { 0: all, index, groups = {}, indices }: RegExpExecArray): Syntax {
  const part = (name: string, kind: Syntax["kind"], word = ""): Syntax => {
    const [start, end] = indices?.groups?.[name] ?? [index, index];
    return syntax(kind, word, leavesOf(code, start, end), start, end);
  };
  const [result, end] = [part("result", "list"), index + all.length];
  if (groups.key) return syntax("entry", "", [part("key", "list"), result], index, end);
  const operators = groups.guard?.replace(new RegExp(QUOTED, "g"), "") ?? "";
  const operator = /==|\beq\b/.test(operators) ? "==" : /[!~]=|\bne\b/.test(operators) ? "!=" : "<";
  const guard = part("guard", "operation", / [%&] /.test(operators) ? "<" : operator);
  return syntax("branch", "if", [guard, result], index, end);
}

function syntax(kind: Syntax["kind"], word: string, parts: Syntax[], start: number, end: number): Syntax {
  return { kind, word, parts, start, end };
}

export const others: Ecosystem = {
  files: {
    tests: [
      /(_test|_tests|_spec|_SUITE)\.(lua|exs|erl|dart|zig|jl|hs|ml|cr|nim|clj[sc]?|lisp|el)$/,
      /(^|\/)test[_-][^/]*\.(lua|pl|jl|ml|nim|[rR]|tcl)$/,
    ],
  },
  parsers: [
    { files: /\.(p[lm]|t|kt|lua|swift|scala|dart|groovy|exs?|zig|jl|[rR])$/, interpreter: /\b(perl|lua)/, parse },
  ],
};
