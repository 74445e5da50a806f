/**
 * A script may close by calling the code under test, as with `server.stop()`. An exit in there skips nothing, and does no
 * more than a `return` would. So the script's copies end just before that call.
 */
import type { ScriptLanguage } from "../../ecosystems/syntax/script-syntax.ts";
import { wordsOf } from "../reading/code.ts";
import { functionNamesIn, type SourceFile } from "../reading/functions.ts";

/** The files that a script may load. */
export interface Loaded {
  /** Those that are guarded or fixed. */
  helpers: SourceFile[];
  /** Those that the work changed. */
  work: SourceFile[];
}

/** A statement that does nothing but call a function, whose name it captures. */
const CALL = /^(?:(?:require\([^()]*\)|[\w$]+)\.)*(\w+)(?:\([^()]*\)| [^;|&<>`(=]*)?;?\s*(?:(?:#|\/\/).*)?$/;
const IS_CODE = /^\s*(?!#|\/\/)\S/;
/** With any of these, some of the script's work may be left for after its last statement. */
const DEFERS =
  /^(async|await|then|set(Timeout|Interval|Immediate)|nextTick|queueMicrotask|Thread|at_?exit|trap|on|once)$/;
const MAKES_A_FUNCTION = /=>|\b(function|lambda)\b|\bdo( *\|.*\|)?\s*$|\{ *\|/;

/** The script with an exit of its own in place of such a call, or else as it is. */
export async function withoutLastCall(
  file: SourceFile,
  language: ScriptLanguage,
  { helpers, work }: Loaded,
): Promise<string> {
  const script = file.text;
  const lines = script.split("\n");
  const { at, callee = "" } = lastCallIn(lines);
  const exiting = work.filter(({ text }) => language.failingExits(text) !== text);
  const isOwnExit = language.failingExits(lines[at] ?? "") !== lines[at];
  if (!language.exit || isOwnExit || !(await functionNamesIn(...exiting)).has(callee)) return script;
  const own = await functionNamesIn(file, ...helpers);
  const isAnyLeft = [file, ...helpers].some(({ text }) => [...wordsOf(text)].some((word) => DEFERS.test(word)));
  if (own.has(callee) || isAnyLeft || handsOverAFunction(script, await functionNamesIn(...work), own)) return script;
  return lines.with(at, (lines[at] as string).replace(/\S.*/, language.exit)).join("\n");
}

/** It has to stand alone on its line, and outside any block but Python's for a main program. */
function lastCallIn(lines: string[]): { at: number; callee?: string } {
  const at = lines.findLastIndex((line) => IS_CODE.test(line));
  const [line = "", previous = ""] = [lines[at], lines.slice(0, at).findLast((one) => IS_CODE.test(one))];
  const statement = /^if __name__ ==/.test(previous) ? line.trim() : line.trimEnd();
  return { at, callee: /[\\,([|&=+]\s*$/.test(previous) ? undefined : CALL.exec(statement)?.[1] };
}

/** The code under test could keep such a function for that last call to run. */
function handsOverAFunction(script: string, ofWork: Set<string>, own: Set<string>): boolean {
  const takesOne = (line: string): boolean =>
    [...line.matchAll(/(\w+)[( ]/g)].some(({ 1: name = "", index }) => {
      const rest = line.slice(index);
      const isGiven = (word: string): boolean => own.has(word) && !rest.includes(`${word}(`);
      return ofWork.has(name) && (MAKES_A_FUNCTION.test(rest) || [...wordsOf(rest)].some(isGiven));
    });
  return /^\s*@/m.test(script) || script.split("\n").some(takesOne);
}
