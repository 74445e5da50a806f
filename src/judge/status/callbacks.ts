/** A script may assert in a function that it hands to the code under test. If that is never called, nothing fails. */
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { codeOf, wordsOf } from "../reading/code.ts";
import { functionsOf, type SourceFile } from "../reading/functions.ts";

/** An assertion that compares something, or a failure under a condition. A function that always fails is meant to stay uncalled. */
export const CHECKS =
  /\b(assert|expect|\w*[eE]qual(?=\())\b(?!\.(fail|ifError)\b|(\.ok)?[ (]+(false|False|0)\b)|\bif\b[\s\S]*\b(throw|raise|exit(Code)?)\b/;
/** Only a failure may lead to these: a handler of errors, a timer, or a loop over what went wrong. */
const FOR_FAILURES = /catch|err(or)?s?\b(?! *,)|fail|reject|warn|time(out|r)|setInterval|\.(forEach|map)\(/i;
/** An `e` may be an event or an element too, so it is taken for an error only where it is used as one. */
const TAKES_E = /[(,] *e *(\)|=>)/;
const AS_AN_ERROR = /\be\.(message|code|stack)\b|Error\b|\b(null|undefined)\b|!e\b|\.then\(.*,.*\be\b|^\s*\},/;
/** The variable in which a function records that it was called. */
const RECORD = /\w+(?=\+\+| *\+=| *= *[Tt]rue\b|\.(push|append)\()/g;
const NAMED = /\b(?:function|def) +(\w+)|\b(\w+) *= *(?:async\b *)?(?:function\b|\(|\w+ *=>)/;

/** The script, changed to note when each such function is called, and their first lines. They count from 1. */
export async function withNotedCalls(
  { path, text }: SourceFile,
  syntax: TestSyntax,
): Promise<{ text: string; callbacks: number[] }> {
  const noting = syntax.failing.probe?.callbacks;
  if (!noting) return { text, callbacks: [] };
  const code = codeOf(text, syntax);
  const [lines, codeLines] = [text.split("\n"), code.split("\n")];
  const helpers = (await functionsOf({ path, text })).filter(({ first, last }) =>
    CHECKS.test(codeLines.slice(first, last + 1).join("\n")),
  );
  const callbacks: number[] = [];
  let [edited, done, at, lineStart] = ["", 0, 0, 0];
  for (const { index, 0: opening } of code.matchAll(noting.opening)) {
    while (lineStart + (lines[at]?.length ?? 0) < index) lineStart += (lines[at++]?.length ?? 0) + 1;
    const head = (lines[at] ?? "").slice(0, index + opening.length - lineStart);
    const below = indentedBelow(codeLines, at);
    const body = [codeLines[at]?.slice(index - lineStart), ...below].join("\n");
    const asserts = CHECKS.test(body) || helpers.some(({ name }) => calls(body, name));
    const name = NAMED.exec(head)?.slice(1).join("");
    const isForFailures = FOR_FAILURES.test(head) || (TAKES_E.test(head) && AS_AN_ERROR.test(`${head}\n${body}`));
    if (!asserts || isForFailures || (name && calls(code, name))) continue;
    if (isCounted(body, codeLines.toSpliced(at, below.length + 1))) continue;
    callbacks.push(at + 1);
    edited += text.slice(done, index + opening.length) + noting.call({ path, line: at + 1 }, opening);
    done = index + opening.length;
  }
  return { text: edited + text.slice(done), callbacks };
}

function indentedBelow(lines: string[], at: number): string[] {
  const depth = lines[at]?.search(/\S/) ?? 0;
  let end = at + 1;
  while (end < lines.length && !(lines[end] ?? "").slice(0, depth + 1).trim()) end++;
  return lines.slice(at + 1, end);
}

function calls(code: string, name: string): boolean {
  return new RegExp(String.raw`(?<!(function|def) +)\b${name}\(`).test(code);
}

/** Whether the script's other lines check how often the function was called. They may demand that it never is. */
function isCounted(body: string, others: string[]): boolean {
  const records = body.match(RECORD) ?? [];
  return records.some((name) => others.some((line) => CHECKS.test(line) && wordsOf(line).has(name)));
}
