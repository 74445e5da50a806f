/** Node ends with 0 when nothing is left to do, even if a script still waits for a promise before it can assert. */
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { endsOfArguments } from "../reading/arguments.ts";
import { codeOf, enclosingLines } from "../reading/code.ts";
import { nodesOf, type SourceFile } from "../reading/functions.ts";
import { lineFinder } from "../reading/line-diff.ts";
import { assertionTest } from "./callbacks.ts";

const AWAIT = /(?<!\bfor +)\bawait +(?=[\w$(])(?!(async|function|await|using)\b)/g;
const THEN = /\.then\((?!\s*(null|undefined)\b)/g;
/** A loop that takes whatever comes may wait for ever. */
const ENDLESS = /\b(while *\( *(true|1) *\)|for *\(;)|\bwhile\b.*\bawait\b/;
/** A watchdog waits for a timer that does not keep Node running, and that is never meant to fire. */
const [TIMER, LETS_GO] = [/^[^(]*(time(out|r)|sleep|delay|wait|new Promise)/i, /\bunref\b|\bref: *false/];

/** Positions in the code. */
type Range = [from: number, to: number];

/** The script, changed to note whether each wait that a check follows comes to an end. Its lines stay as they are. */
export async function withNotedWaits(file: SourceFile, syntax: TestSyntax): Promise<string> {
  const { waits } = syntax.failing.probe ?? {};
  const { path, text } = file;
  if (!waits || !/\b(await|then)\b/.test(text)) return text;
  const code = codeOf(text, syntax);
  const [lineOf, asserts] = [lineFinder(code), await assertionTest(file, code)];
  const wrapping =
    (opening: typeof waits.awaited) =>
    ([from, to]: Range) => [
      { at: from, text: opening({ path, line: lineOf(from) + 1 }) },
      { at: to, text: ")" },
    ];
  const handlers = [...code.matchAll(THEN)].flatMap(({ 0: call, index }): Range[] => {
    const from = index + call.length;
    const ends = endsOfArguments(code, from, true);
    return asserts(code.slice(from, ends[0])) ? [[from, ends.at(-1) ?? from]] : [];
  });
  const awaited = await awaitedBeforeChecks(file, code, asserts);
  return [...handlers.flatMap(wrapping(waits.handlers)), ...awaited.flatMap(wrapping(waits.awaited))]
    .sort((a, b) => b.at - a.at)
    .reduce((all, edit) => all.slice(0, edit.at) + edit.text + all.slice(edit.at), text);
}

/** Outside any function, Node itself fails a script whose `await` never ends. */
async function awaitedBeforeChecks(
  file: SourceFile,
  code: string,
  asserts: (code: string) => boolean,
): Promise<Range[]> {
  const functions = (await nodesOf(file)).filter(({ kind }) => kind === "function");
  const [lines, lineOf, hasWatchdog] = [code.split("\n"), lineFinder(code), LETS_GO.test(code)];
  return [...code.matchAll(AWAIT)].flatMap(({ 0: keyword, index }): Range[] => {
    const from = index + keyword.length;
    const to = endOfChain(code, from);
    const owner = functions.findLast(({ start, end }) => start < index && index < end);
    const isWhole = /^[^.]([\s;,)\]]|$)/.test(code.slice(to - 1, to + 1));
    if (!owner || !isWhole || (hasWatchdog && TIMER.test(code.slice(from, to)))) return [];
    const around = [lineOf(index), ...enclosingLines(lines, lineOf(index))];
    if (around.some((at) => ENDLESS.test(lines[at] ?? ""))) return [];
    // An assertion may begin on an earlier line than the value that it awaits.
    const openings = around.slice(1).flatMap((at) => (at > lineOf(owner.start) ? lines[at] : []));
    const rest = code.slice(Math.max(owner.start, code.lastIndexOf("\n", index)), owner.end);
    return asserts([...openings, rest].join("\n")) ? [[from, to]] : [];
  });
}

/** Where a name ends, with all the calls, fields and indexes that follow it. */
function endOfChain(code: string, from: number): number {
  const link = /new +|[\w$]+|\s*\??\.|([([])/y;
  let end = from;
  link.lastIndex = from;
  for (let found = link.exec(code); found; found = link.exec(code)) {
    end = found[1] ? (endsOfArguments(code, link.lastIndex, true).at(-1) ?? 0) + 1 : link.lastIndex;
    link.lastIndex = end;
  }
  return end;
}
