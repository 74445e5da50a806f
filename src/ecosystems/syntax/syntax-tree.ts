/** Code as a parser reads it, reduced to the few shapes that all languages share. */

export interface Syntax {
  /**
   * | kind | `word` | `parts` |
   * | --- | --- | --- |
   * | `literal` | its value, spelled alike in every language | |
   * | `name`, `comment`, `pattern` | its text | |
   * | `list` | | the items of any collection, or the arguments of a type's constructor |
   * | `entry` | | a key and its value |
   * | `index` | | a collection, and what is looked up in it |
   * | `operation` | the operator | the operands |
   * | `call` | the function's last name | the function, and its arguments |
   * | `assignment` | | a target and its value |
   * | `return` | | the values |
   * | `branch` | `if` or `case` | a condition or a pattern, and what follows if it holds |
   * | `function` | its name, if it has one | its parameters as one part, and its statements |
   */
  kind:
    | "literal"
    | "name"
    | "comment"
    | "pattern"
    | "list"
    | "entry"
    | "index"
    | "operation"
    | "call"
    | "assignment"
    | "return"
    | "branch"
    | "function"
    | "other";
  word: string;
  parts: Syntax[];
  /** Where it lies in the text. */
  start: number;
  end: number;
}

export interface Parser {
  /** Matches the names of the language's files, and the first line of one that has no extension. */
  files: RegExp;
  interpreter?: RegExp;
  /** Set where a test may give a whole command as one string, whose words are then its inputs. */
  quotesCommands?: true;
  /** It reads what it can of text that has mistakes. */
  parse(text: string): Promise<Syntax>;
}

/** What lies deeper is not read, so that no text can exhaust the stack. */
export const DEEPEST = 400;

/** The node and all that it holds, in the order of the text. `enters` can leave out some of a node's parts. */
export function nodesIn(root: Syntax, enters = (node: Syntax): Syntax[] => node.parts): Syntax[] {
  const nodes: Syntax[] = [];
  const visit = (node: Syntax): void => {
    nodes.push(node);
    for (const part of enters(node)) visit(part);
  };
  visit(root);
  return nodes;
}

export function isLeaf({ kind }: Syntax): boolean {
  return kind === "name" || kind === "literal";
}

export function assignmentsAmong(nodes: Syntax[]): [target: Syntax, value: Syntax][] {
  return nodes.flatMap(({ kind, parts }) =>
    kind === "assignment" && parts.length === 2 ? [parts as [Syntax, Syntax]] : [],
  );
}

/** The value of a quoted string. Space around it is dropped, because tests often do that to what a program prints. */
export function stringValue(text: string): string {
  return text
    .replace(/^[a-z@]{0,2}("{3}|'{3}|["'`])([\s\S]*)\1$/i, "$2")
    .replaceAll("\\n", "\n")
    .replace(/\\(["'])/g, "$1")
    .trim();
}

export function numberValue(text: string): string {
  const digits = text.replace(/[_']|(?<=[\d.])([lLuUn]+|[iuf]\d+)$|(?<=\.\d*)[fFdD]$/g, "");
  return /^-?\d{16,}$/.test(digits) || Number.isNaN(Number(digits)) ? digits : String(Number(digits));
}

/** `true`, `false` or `null`, for a word that means one of those. */
export function constantValue(text: string): string | undefined {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase();
  return /^(None|nil|null|NULL|nullptr)$/.test(text) ? "null" : undefined;
}
