/** Tells the values that a test gives to the code from those that it only expects. */
import { nodesIn, type Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { DIFFERENT, HOLDS, SAME } from "./comparisons.ts";

/** Such as `assertEqual`, `toBe`, `must_equal`, `Errorf` and `strcmp`. */
const CHECKS_A_VALUE =
  /[Aa]ssert|ASSERT|[Ee]xpect|EXPECT|[Ee]qual|should|must|^(to[A-Z]|(Error|Fatal)f?$|(is|eql?|strn?cmp|match)$)/;
const OF_A_RESULT = /^(want|exp|result|out(put)?s?$)/i;

export function inputsIn(test: Syntax): Syntax[] {
  const inputs: Syntax[] = [];
  const visit = (node: Syntax, isExpected: boolean, isRow: boolean): void => {
    if (node.kind === "literal" && !isExpected) inputs.push(node);
    const expects = expectedPartTest(node, isExpected, isRow);
    for (const [at, part] of node.parts.entries()) visit(part, expects(at), node.kind === "list");
  };
  visit(test, false, false);
  return inputs;
}

/** Whether each part of a node is expected. `isExpected` says that of the node itself. */
function expectedPartTest({ kind, word, parts }: Syntax, isExpected: boolean, isRow: boolean): (at: number) => boolean {
  if (kind === "function") return () => false;
  if (kind === "call") return (at) => at > 0 && (CHECKS_A_VALUE.test(word) || HOLDS.test(word));
  if (kind === "operation" && [SAME, DIFFERENT, HOLDS].some((way) => way.test(word))) return () => true;
  const isNamedSo =
    /^(assignment|entry)$/.test(kind) && parts[0] && nodesIn(parts[0]).some((one) => OF_A_RESULT.test(one.word));
  // In a table of cases, a row ends with its result.
  const last = kind === "list" && isRow && parts.length > 1 && parts.at(-1)?.kind !== "entry" ? parts.length - 1 : -1;
  return (at) => isExpected || isNamedSo === true || at === last;
}
