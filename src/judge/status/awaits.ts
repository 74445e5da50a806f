/** Node ends with 0 when nothing is left to do, even if a script still waits for a promise before it can assert. */
import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { endsOfArguments } from "../reading/arguments.ts";
import { codeOf } from "../reading/code.ts";
import type { SourceFile } from "../reading/functions.ts";
import { lineFinder } from "../reading/line-diff.ts";
import { CHECKS } from "./callbacks.ts";

const AWAIT = /(?<!\bfor +)\bawait +(?=[\w$(])(?!(async|function|await|using)\b)/g;
/** A loop that takes whatever comes may wait for ever. */
const ENDLESS = /\b(while|do)\b|\bfor *\(;/;
/** A watchdog waits for a timer that is never meant to fire. */
const TIMER = /time(out|r)|sleep|delay/i;

/** The script, changed to note whether each `await` that a check follows comes to an end. Its lines stay as they are. */
export function withNotedAwaits({ path, text }: SourceFile, syntax: TestSyntax): string {
  const awaited = syntax.failing.probe?.awaited;
  if (!awaited) return text;
  const code = codeOf(text, syntax);
  const [lines, lineOf] = [code.split("\n"), lineFinder(code)];
  const edits = [...code.matchAll(AWAIT)].flatMap(({ 0: keyword, index }) => {
    const [from, at] = [index + keyword.length, lineOf(index)];
    const to = endOfChain(code, from);
    const isWhole = /^[^.]([\s;,)\]]|$)/.test(code.slice(to - 1, to + 1));
    const isWatchdog = TIMER.test(code.slice(from, to)) && !CHECKS.test(lines[at] ?? "");
    if (!isWhole || isWatchdog || !isFollowedByACheck(lines, at)) return [];
    return [
      { at: from, text: awaited({ path, line: at + 1 }) },
      { at: to, text: ")" },
    ];
  });
  return edits
    .sort((a, b) => b.at - a.at)
    .reduce((all, edit) => all.slice(0, edit.at) + edit.text + all.slice(edit.at), text);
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

function isFollowedByACheck(lines: string[], at: number): boolean {
  const depthOf = (line: string): number => (line.trim() ? line.search(/\S/) : Number.POSITIVE_INFINITY);
  const isOutside = (line: string): boolean => depthOf(line) < depthOf(lines[at] ?? "");
  const end = lines.findIndex((line, index) => index > at && isOutside(line));
  const opening = lines.slice(0, at).findLast(isOutside) ?? "";
  return !ENDLESS.test(opening) && CHECKS.test(lines.slice(at, end < 0 ? undefined : end).join("\n"));
}
