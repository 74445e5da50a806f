/** Finds the values that conditions compare something with. */
import type { Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { namedValues } from "./conditions.ts";
import { isSpelledOut, literalsIn } from "./literals.ts";
import type { Example } from "./singled-out.ts";

export interface Compared {
  /** One literal, or those of a list that is compared as one. */
  example: Example;
  /** Unset where it is only looked for within something, as a prefix is. */
  isWhole: boolean;
}

const WHOLE = /^([!=]==?|eq|ne|equals?(IgnoreCase|Fold)?|DeepEqual|eql\??|str(case)?cmp|compare(To)?)$/i;
const IN_PART =
  /^((not )?in|includes?\??|(str_)?(contains|(starts?|ends?)_?with\??)|Has(Prefix|Suffix)|index(Of)?|find|str(pos|str|ncmp)|memcmp)$/i;
/** What these give is no part of an input. */
const MEASURES = /^(len|length|size|count|strlen|argc|typeof)$/;
const LONGEST = 2000;

/** One list for each condition. `nodes` are all of a file's. */
export function comparedIn(nodes: Syntax[]): Compared[][] {
  const named = namedValues(nodes);
  const within = (node: Syntax, how?: "whole" | "part"): Compared[] => {
    const value = (how === "whole" && node.kind === "name" && named.get(node.word)) || node;
    const isWhole = how === "whole";
    if (value.kind === "literal") return how && value.word.length <= LONGEST ? [{ example: [value], isWhole }] : [];
    if (value.kind === "list" && isSpelledOut(value))
      return isWhole ? [{ example: literalsIn(value), isWhole }] : eachOf(value);
    if (value.parts.some((part) => MEASURES.test(part.kind === "other" ? `${part.parts.at(-1)?.word}` : part.word)))
      return [];
    // Java's `"text".equals(given)` has one of its operands in the callee.
    const inherited = value.kind === "other" ? how : undefined;
    const next = WHOLE.test(value.word) ? "whole" : IN_PART.test(value.word) ? "part" : inherited;
    return value.parts.slice(0, value.kind === "index" ? 1 : undefined).flatMap((part) => within(part, next));
  };
  const eachOf = (node: Syntax): Compared[] => literalsIn(node).flatMap((one) => within(one, "whole"));
  return nodes.flatMap(({ kind, word, parts: [guard] }) =>
    kind !== "branch" || !guard ? [] : [word === "case" ? eachOf(guard) : within(guard)],
  );
}

/** The texts that code puts another fixed text in place of. */
export function replacedIn(nodes: Syntax[]): Syntax[] {
  return nodes.flatMap(({ kind, word, parts }) => {
    const [sought, instead] = parts.slice(1).filter((part) => part.kind === "literal");
    return kind === "call" && /^((str_)?replace(All)?|g?sub!?)$/i.test(word) && sought && instead ? sought : [];
  });
}
