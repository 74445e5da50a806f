import { QUOTED } from "../../ecosystems/syntax/test-syntax.ts";

const STRINGS = new RegExp(QUOTED, "g");
/** In characters. */
const LONGEST_CALL = 2000;

/**
 * Gives other arguments to each call of a function that is a statement of its own, as an assertion is. `values` is given
 * those that the call had.
 */
export function withArguments(source: string, name: string, values: (given: string[]) => string): string {
  const code = source.replace(STRINGS, (literal) => "_".repeat(literal.length));
  const start = String.raw`${name}(?<=(^|[;{]|=>)[ \t]*(await )?([\w$]+(\.|::|->))*${name})(\(| (?![=(}]))`;
  return [...code.matchAll(new RegExp(start, "gm"))].reduceRight((text, { index, 0: opening }) => {
    const [from, hasBrackets] = [index + opening.length, opening.endsWith("(")];
    const ends = endsOfArguments(code, from, hasBrackets);
    const end = ends.at(-1) ?? from;
    const given = ends.map((to, at) => source.slice(at === 0 ? from : (ends[at - 1] ?? 0) + 1, to).trim());
    const isUsed = hasBrackets && !/^\) *([;)}#\r\n]|\/\/|$)/.test(code.slice(end, end + 80));
    return isUsed || end === from ? text : text.slice(0, from) + values(given.filter(Boolean)) + text.slice(end);
  }, source);
}

/** Where each of a call's arguments ends. Without brackets, the last ends with the statement. */
export function endsOfArguments(code: string, from: number, hasBrackets: boolean): number[] {
  const commas: number[] = [];
  let [depth, end] = [0, from];
  for (; end < code.length; end++) {
    const mark = code.charAt(end);
    if ("([{".includes(mark)) depth++;
    else if (")]}".includes(mark)) depth--;
    else if (mark === "," && depth === 0) commas.push(end);
    if (depth < 0 || (depth === 0 && !hasBrackets && ";\n|&".includes(mark))) break;
  }
  return [...commas, end];
}

/** The name of the function whose arguments hold this position. */
export function calleeAround(code: string, position: number): string | undefined {
  const from = Math.max(0, position - LONGEST_CALL);
  const call = [...code.slice(from, position).matchAll(/(\w*)[([{]/g)].findLast(
    ({ 0: opening, index }) => (endsOfArguments(code, from + index + opening.length, true).at(-1) ?? 0) > position,
  );
  return call?.[0].endsWith("(") ? call[1] : undefined;
}
