/**
 * Reads what a test does with the data that it names. Loops, callbacks and fixtures carry data in too many ways to follow,
 * so any value that the test does not spell out is taken to come from there.
 */
import { assignmentsAmong, nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { isFixed } from "./literals.ts";

const COMPARES =
  /^([!=]==?|to(Be(CloseTo)?|Match\w*)?|eql?|is(close)?|(assert_?)?(same|allclose)|diff|(assert_?)?(in|includes?)|(to)?contains?|(starts|ends)_?with)$|equal|_eq$/i;
/** These hold the first operand of an assertion that is written as a chain. */
const BEGINS_A_CHAIN = /^(expect|assertThat)$/;
/** These fetch data or look at its shape, so what they give is not worked out by the code under test. */
const STANDARD = new RegExp(
  `^(${[
    "expect|assertThat|eql?|be|require|import|open|Path|URL|join|resolve|dirname|cat|jq|wc|read\\w*|parse|(safe_)?loads?",
    "keys|values|entries|items|get|len|count|type|set|list|dict|tuple|sort(ed)?|from|map|filter|split|slice|trim|strip",
    "int|float|str|String|Number|toString|decode|stringify|dumps|includes|has|indexOf",
  ].join("|")})$`,
  "i",
);

/**
 * Whether it compares what a function works out with a value that may be from the data. A test of the data itself compares
 * it with a literal, with other data that is treated alike, or with a list from the code. `offered` names the code's functions.
 */
export function expectsData(text: string, nodes: Syntax[], offered: Set<string>): boolean {
  const [functionsOf, isOwn] = [functionFinder(nodes, offered), ownValueTest(nodes)];
  const textOf = ({ start, end }: Syntax): string => text.slice(start, end);
  // `words == sorted(words)` asks something of the data.
  const isGivenTo = ({ kind, parts }: Syntax, value: Syntax): boolean =>
    kind === "call" && parts.length === 2 && parts.map(textOf).includes(textOf(value));
  const isExpected = (wanted: Syntax, got: Syntax): boolean =>
    !isOwn(wanted) && !isGivenTo(got, wanted) && functionsOf(got).some((name) => !functionsOf(wanted).includes(name));
  // The arguments of Rust's macros are only tokens.
  const isInMacro = ({ word, parts: [, tokens] }: Syntax): boolean =>
    word === "assert_eq" &&
    tokens?.parts.some((token) => offered.has(token.word)) === true &&
    !tokens.parts.some(({ kind }) => kind === "literal");
  return (
    nodes.some(isInMacro) || nodes.map(operandsOf).some(([a, b]) => a && b && (isExpected(a, b) || isExpected(b, a)))
  );
}

/** Whether it gives one of the code's functions a value that it does not spell out. */
export function givesDataTo(nodes: Syntax[], offered: Set<string>): boolean {
  return nodes.some(({ kind, word, parts }) => kind === "call" && offered.has(word) && !parts.slice(1).every(isFixed));
}

/** The two things that a node compares, without an assertion's message or Go's `t`. */
function operandsOf({ kind, word, parts }: Syntax): Syntax[] {
  if (!COMPARES.test(word) || (kind !== "call" && kind !== "operation")) return [];
  const [callee, ...given] = parts.filter((part) => part.word !== "t");
  if (kind === "operation" || !callee) return parts;
  const subject = nodesIn(callee).find((part) => part.kind === "call" && BEGINS_A_CHAIN.test(part.word));
  const [first] = given.map((part) => (part.kind === "call" && COMPARES.test(part.word) && part.parts[1]) || part);
  return subject || given.length === 1 ? [subject?.parts[1] ?? callee, first ?? callee] : given;
}

/** Gives the functions that work a value out from their arguments, also where that value was first given a name. */
function functionFinder(nodes: Syntax[], offered: Set<string>): (node: Syntax) => string[] {
  const behind = new Map<string, string[]>();
  const functionsOf = (node: Syntax): string[] => [
    ...new Set(
      nodesIn(node).flatMap(({ kind, word, parts }) => {
        if (kind === "name") return behind.get(word) ?? [];
        return kind === "call" && parts.length > 1 && (offered.has(word) || !STANDARD.test(word)) ? word : [];
      }),
    ),
  ];
  for (const [target, value] of assignmentsAmong(nodes))
    for (const { word } of nodesIn(target).filter(({ kind }) => kind === "name"))
      for (const name of [word, `$${word}`]) behind.set(name, functionsOf(value));
  return functionsOf;
}

/** Tells whether the test spells a value out, or has given a name to one that it does. */
function ownValueTest(nodes: Syntax[]): (node: Syntax) => boolean {
  const values = new Map(assignmentsAmong(nodes).map(([target, value]) => [target.word, value]));
  return (node) => {
    const value = (node.kind === "name" && values.get(node.word)) || node;
    if (!nodesIn(value).some(({ kind }) => kind === "name")) return true;
    // A call with literals for arguments may be the one that loads the data.
    return isFixed(value) && !nodesIn(value).some(({ kind, parts }) => kind === "call" && parts.length > 1);
  };
}
