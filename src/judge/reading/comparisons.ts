/** The operators and functions by which the languages compare things, as `Syntax` names them. */

const anyOf = (words: string): RegExp => new RegExp(`^(${words})$`, "i");

export const SAME = anyOf("===?|eq|is|equals?(IgnoreCase|Fold)?|DeepEqual|eql|array_equal|isclose");
export const DIFFERENT = anyOf("!==?|ne");
/** These give 0 for equal things, and may be given a length. */
export const ORDERING = anyOf("strn?(case)?cmp|memcmp|compare(To)?");
/** These say whether one thing holds another. */
export const HOLDS = anyOf("in|in_array|includes?|(str_)?(contains|(starts?|ends?)_?with)|Has(Prefix|Suffix)");
/** These say where one thing holds another, or that it does not. */
export const SEARCHES = anyOf("not in|index(Of)?|find|str(pos|str)");
/** What these give is no part of an input. */
export const MEASURES = /^(len|length|size|count|strlen|argc|typeof|\$#)$/;
