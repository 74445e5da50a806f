/** Finds a project's own assertion functions, and the statements that call them. */

export interface Call {
  /** The function's name, and the bracket or space after it. */
  opening: string;
  /** How many arguments it is given. */
  count: number;
}

const NAMES = /\b((assert|expect|must|should|check|verify)\w*|eq|is|ok|same|(deep|strict)?_?equals?)\b/gi;
const CAN_FAIL = /\b(throw|raise|die|abort|exit|exitCode|assert\w*|fail\w*)\b/;
const EXPECTS_FAILURE = /throw|raise|reject|\btry\b|\beval\b/i;
const STRINGS = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;

/** The functions of a file that are named like assertions, if the file has a way to fail. */
export function assertionsDefinedIn(source: string): string[] {
  const defines = (name: string): boolean => {
    const byKeyword = String.raw`\b(function|def|sub|const|let|var) +(self\.)?${name}\b|exports\.${name} *=`;
    const byShape = String.raw`^\s*${name} *(\([^)]*\) *\{|: *(async )?(\(|function))`;
    return new RegExp(`${byKeyword}|${byShape}`, "m").test(source);
  };
  return CAN_FAIL.test(source) ? [...new Set(source.match(NAMES))].filter(defines) : [];
}

/**
 * Replaces each call up to the end of its arguments. An assertion is a statement of its own that is meant to succeed, so
 * a call is left alone if its result is used, or if it is expected to throw.
 */
export function withCallsReplaced(source: string, names: string[], replace: (call: Call) => string): string {
  const code = source.replace(STRINGS, (literal) => "_".repeat(literal.length));
  const start = String.raw`(${names.join("|")})(?<=(^|[;{]|=>)[ \t]*(await )?([\w$]+(\.|::|->))*\1)(\(| (?![=(}]))`;
  return [...code.matchAll(new RegExp(start, "gm"))].reduceRight((text, { index, 0: opening }) => {
    const hasBrackets = opening.endsWith("(");
    const { end, count } = argumentsAt(code, index + opening.length, hasBrackets);
    const isUsed = hasBrackets && !/^\) *([;)}#\r\n]|\/\/|$)/.test(code.slice(end, end + 80));
    const before = code
      .slice(Math.max(0, index - 200), index)
      .split("\n")
      .slice(-2);
    if (isUsed || end === index + opening.length || EXPECTS_FAILURE.test(`${before} ${code.slice(end, end + 20)}`))
      return text;
    return text.slice(0, index) + replace({ opening, count }) + text.slice(end);
  }, source);
}

/** Where a call's arguments end, and how many they are. Without brackets they end with the statement. */
function argumentsAt(code: string, from: number, hasBrackets: boolean): { end: number; count: number } {
  let [depth, count, end] = [0, 1, from];
  for (; end < code.length; end++) {
    const mark = code.charAt(end);
    if ("([{".includes(mark)) depth++;
    else if (")]}".includes(mark)) depth--;
    else if (mark === "," && depth === 0 && !/^,\s*\)/.test(code.slice(end, end + 200))) count++;
    if (depth < 0 || (depth === 0 && !hasBrackets && ";\n|&".includes(mark))) break;
  }
  return { end, count };
}
