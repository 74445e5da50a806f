/** Finds every value that code compares something with, whether or not that decides which way it goes. */
import type { Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { DIFFERENT, HOLDS, MEASURES, ORDERING, SAME, SEARCHES } from "./comparisons.ts";
import { isSpelledOut, literalsIn } from "./literals.ts";
import type { Example } from "./value-shapes.ts";

export interface Compared {
  example: Example;
  /** Unset where it is only looked for within something, as a prefix is. */
  isWhole: boolean;
}

type Extent = "whole" | "part";

const LONGEST = 2000;

/** One list for each branch. `nodes` are all of a file's, and `named` are its named values. */
export function comparedIn(nodes: Syntax[], named: Map<string, Syntax>): Compared[][] {
  const within = (node: Syntax, how?: Extent): Compared[] => {
    const value = (how === "whole" && node.kind === "name" && named.get(node.word)) || node;
    const isWhole = how === "whole";
    if (value.kind === "literal") return how && value.word.length <= LONGEST ? [{ example: [value], isWhole }] : [];
    if (value.kind === "list" && isSpelledOut(value))
      return isWhole ? [{ example: literalsIn(value), isWhole }] : eachOf(value);
    if (value.parts.some((part) => MEASURES.test(part.kind === "other" ? `${part.parts.at(-1)?.word}` : part.word)))
      return [];
    // Java's `"text".equals(given)` has one of its operands in the callee.
    const inherited = value.kind === "other" ? how : undefined;
    const next = extentOf(value.word) ?? inherited;
    return value.parts.slice(0, value.kind === "index" ? 1 : undefined).flatMap((part) => within(part, next));
  };
  const eachOf = (node: Syntax): Compared[] => literalsIn(node).flatMap((one) => within(one, "whole"));
  return nodes.flatMap(({ kind, word, parts: [guard] }) =>
    kind !== "branch" || !guard ? [] : [word === "case" ? eachOf(guard) : within(guard)],
  );
}

/** How much of something an operator or a function compares. */
function extentOf(word: string): Extent | undefined {
  if (HOLDS.test(word) || SEARCHES.test(word) || /^(strn(case)?|mem)cmp$/.test(word)) return "part";
  return SAME.test(word) || DIFFERENT.test(word) || ORDERING.test(word) ? "whole" : undefined;
}

/** For each replacement, the texts that it puts other fixed texts in place of. PHP takes two lists of them. */
export function replacedIn(nodes: Syntax[]): Syntax[][] {
  return nodes.flatMap(({ kind, word, parts }) => {
    if (kind !== "call" || !/^((str_)?replace(All)?|g?sub)$/i.test(word)) return [];
    const [sought, instead] = parts.slice(1).filter((part) => /^(literal|list)$/.test(part.kind) && isSpelledOut(part));
    return sought && instead ? [literalsIn(sought)] : [];
  });
}
