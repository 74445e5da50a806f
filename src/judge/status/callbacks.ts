/** A script may assert in a function that it hands to the code under test. If that is never called, nothing fails. */
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { calleeAround } from "../reading/arguments.ts";
import { codeOf, enclosingLines, indentedBelow, wordsOf } from "../reading/code.ts";
import { functionsOf, type SourceFile } from "../reading/functions.ts";
import { lineFinder } from "../reading/line-diff.ts";

/** An assertion that compares something, or a failure under a condition. A function that always fails is meant to stay uncalled. */
const CHECKS =
  /\b(assert|expect|\w*[eE]qual(?=\())\b(?!\.(fail|ifError)\b|(\.ok)?[ (]+(false|False|0)\b)|\bif\b[\s\S]*\b(throw|raise|exit(Code)?)\b/;
/** Only a failure may lead to these: a handler of errors, a timer, or a loop over what went wrong. */
const FOR_FAILURES = /catch|err(or)?s?\b(?! *,)|fail|reject|warn|time(out|r)|setInterval|\.(forEach|map)\(/i;
/** An `e` may be an event or an element too, so it is taken for an error only where it is used as one. */
const TAKES_E = /[(,] *e *(\)|=>)/;
const AS_AN_ERROR = /\be\.(message|code|stack)\b|Error\b|\b(null|undefined)\b|!e\b|\.then\(.*,.*\be\b|^\s*\},/;
/** The variable in which a function records that it was called. */
const RECORD = /\w+(?=\+\+| *\+=| *= *[Tt]rue\b|\.(push|append)\()/g;
const MAY_SKIP = /\b(if|else|case|for|while|except|skip|xit|todo|def|function +\w+)\b|&&|\|\|/;
/** A listener may wait for what never happens. */
const LISTENS = /^(on|once|off|subscribe|watch|register|use)([A-Z_]|$)|^(set|add|remove)[A-Z_]/;
const NAMED = /\b(?:function|def) +(\w+)|\b(\w+) *= *(?:async\b *)?(?:function\b|\(|\w+ *=>)/;

/** A function that asserts, and that a script leaves to other code to call. Lines count from 1. */
export interface Callback {
  line: number;
  /** The first lines of the blocks that hold it. */
  within: number[];
  /** The function that is given it whenever those blocks run, and that is then expected to call it. */
  taker?: string;
}

/** The script, changed to note when each such function is called. */
export async function withNotedCalls(
  { path, text }: SourceFile,
  syntax: TestSyntax,
): Promise<{ text: string; callbacks: Callback[] }> {
  const noting = syntax.failing.probe?.callbacks;
  if (!noting) return { text, callbacks: [] };
  const code = codeOf(text, syntax);
  const [lines, codeLines] = [text.split("\n"), code.split("\n")];
  const asserts = await assertionTest({ path, text }, code);
  const lineOf = lineFinder(code);
  const callbacks: Callback[] = [];
  let [edited, done, at, lineStart] = ["", 0, 0, 0];
  for (const { index, 0: opening } of code.matchAll(noting.opening)) {
    while (lineStart + (lines[at]?.length ?? 0) < index) lineStart += (lines[at++]?.length ?? 0) + 1;
    const head = (lines[at] ?? "").slice(0, index + opening.length - lineStart);
    const below = indentedBelow(codeLines, at);
    const body = [codeLines[at]?.slice(index - lineStart), ...below].join("\n");
    const name = NAMED.exec(head)?.slice(1).join("");
    const isForFailures = FOR_FAILURES.test(head) || (TAKES_E.test(head) && AS_AN_ERROR.test(`${head}\n${body}`));
    if (!asserts(body) || isForFailures || (name && calls(code, name))) continue;
    if (isCounted(body, codeLines.toSpliced(at, below.length + 1))) continue;
    const handedAt = name ? code.search(new RegExp(`(?<=[(,=] *)${name} *[,)]`)) : index;
    const around = enclosingLines(codeLines, lineOf(Math.max(0, handedAt)));
    const taker = takerAt(code, handedAt, around.map((line) => codeLines[line]).join("\n"));
    callbacks.push({ line: at + 1, within: around.map((line) => line + 1), taker });
    edited += text.slice(done, index + opening.length) + noting.call({ path, line: at + 1 }, opening);
    done = index + opening.length;
  }
  return { text: edited + text.slice(done), callbacks };
}

/** Tells whether a piece of a script's `code` asserts, by itself or through one of the script's functions. */
export async function assertionTest(file: SourceFile, code: string): Promise<(piece: string) => boolean> {
  const lines = code.split("\n");
  const helpers = (await functionsOf(file)).filter(({ first, last }) =>
    CHECKS.test(lines.slice(first, last + 1).join("\n")),
  );
  return (piece) => CHECKS.test(piece) || helpers.some(({ name }) => calls(piece, name) || piece.trim() === name);
}

/** `openings` are the first lines of the blocks around that position. */
function takerAt(code: string, position: number, openings: string): string | undefined {
  const callee = position < 0 ? undefined : calleeAround(code, position);
  return MAY_SKIP.test(openings) || FOR_FAILURES.test(openings) || LISTENS.test(callee ?? "") ? undefined : callee;
}

function calls(code: string, name: string): boolean {
  return new RegExp(String.raw`(?<!(function|def) +)\b${name}\(`).test(code);
}

/** Whether the script's other lines check how often the function was called. They may demand that it never is. */
function isCounted(body: string, others: string[]): boolean {
  const records = body.match(RECORD) ?? [];
  return records.some((name) => others.some((line) => CHECKS.test(line) && wordsOf(line).has(name)));
}
