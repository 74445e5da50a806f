/** Parses with tree-sitter, and reduces each grammar's tree to the shapes that all languages share. */
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import * as TYPES from "./node-types.ts";
import { constantValue, DEEPEST, nodesIn, numberValue, type Parser, type Syntax, stringValue } from "./syntax-tree.ts";

/** A node of a grammar's own tree. `reduced` is what it becomes, which for a block is its statements. */
interface Child {
  type: string;
  field: string | null;
  isNamed: boolean;
  start: number;
  end: number;
  reduced: Syntax[];
}

let runtime: Promise<typeof TreeSitter> | undefined;

/** `grammar` is tree-sitter's name for the language. It is loaded when the first file is parsed. */
export function treeSitter(grammar: string, files: RegExp, interpreter?: RegExp): Parser {
  let loading: Promise<TreeSitter.Parser> | undefined;
  return {
    files,
    interpreter,
    async parse(text) {
      // Between two files, pawl gets to answer a signal.
      await setImmediate();
      loading ??= parserFor(grammar);
      const tree = (await loading).parse(text) as TreeSitter.Tree;
      const cursor = tree.walk();
      try {
        const comments: Syntax[] = [];
        const parts = [...read(cursor, text, comments).reduced, ...comments];
        return { kind: "other", word: "", parts, start: 0, end: text.length };
      } finally {
        cursor.delete();
        tree.delete();
      }
    },
  };
}

async function parserFor(grammar: string): Promise<TreeSitter.Parser> {
  const start = async (library: typeof TreeSitter): Promise<typeof TreeSitter> => {
    // By default V8 optimises the parser after a few lines, which takes longer than parsing a whole change.
    setFlagsFromString("--wasm-tiering-budget=200000000");
    await library.Parser.init();
    return library;
  };
  const load = createRequire(import.meta.url);
  runtime ??= start(load("@vscode/tree-sitter-wasm"));
  const { Parser, Language } = await runtime;
  const language = await Language.load(load.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  return new Parser().setLanguage(language);
}

/** A comment may stand anywhere, so it goes to `comments` and is no part of the node that it lies in. */
function read(cursor: TreeSitter.TreeCursor, text: string, comments: Syntax[], depth = 0): Child {
  const { nodeType: type, currentFieldName: field, nodeIsNamed: isNamed, startIndex: start, endIndex: end } = cursor;
  const node: Child = { type, field, isNamed, start, end, reduced: [] };
  const children: Child[] = [];
  if (depth < DEEPEST && cursor.gotoFirstChild()) {
    do {
      const child = read(cursor, text, comments, depth + 1);
      if (!child.type.endsWith("comment")) children.push(child);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  if (type.endsWith("comment")) comments.push({ kind: "comment", word: text.slice(start, end), parts: [], start, end });
  else if (isNamed && !TYPES.TYPE.test(type))
    node.reduced = leafOf(node, children, text) ?? reduce(node, withSigns(children));
  return node;
}

function leafOf({ type, start, end }: Child, children: Child[], source: string): Syntax[] | undefined {
  const leaf = (kind: Syntax["kind"], word: string): Syntax[] => [{ kind, word, parts: [], start, end }];
  const text = source.slice(start, end);
  if (TYPES.PIECE_OF_STRING.test(type)) return [];
  if (type === "regex") return leaf("pattern", text);
  // C's grammar leaves a macro's value unread.
  if (type === "preproc_arg" && /^"[^\n]*"\s*$/.test(text)) return leaf("literal", stringValue(text.trim()));
  if (TYPES.NUMBER.test(type)) return leaf("literal", numberValue(text));
  if (TYPES.STRING.test(type) && children.every(({ reduced }) => reduced.length === 0))
    return leaf("literal", stringValue(type === "simple_symbol" ? text.slice(1) : text));
  const constant = end - start < 8 ? constantValue(text) : undefined;
  if (constant) return leaf("literal", constant);
  return TYPES.NAME.test(type) && children.length <= 2 ? leaf("name", text) : undefined;
}

/** A minus sign becomes a part of the number after it, unless it follows something to subtract from. */
function withSigns(children: Child[]): Child[] {
  return children.flatMap((child, at) => {
    const [before, next] = [children[at - 1], children[at + 1]];
    const number = child.type === "-" && !before?.isNamed && TYPES.NUMBER.test(next?.type ?? "") && next?.reduced[0];
    if (!number) return child;
    Object.assign(number, { word: `-${number.word}`, start: child.start });
    return [];
  });
}

function reduce({ type, start, end }: Child, children: Child[]): Syntax[] {
  const node = (kind: Syntax["kind"], parts: Syntax[], word = ""): Syntax => ({ kind, word, parts, start, end });
  const partsOf = (some: Child[]): Syntax[] => some.flatMap(({ reduced }) => reduced);
  const inField = (...fields: string[]): Child[] => children.filter(({ field }) => fields.includes(field ?? ""));
  const asOne = (some: Syntax[], kind: Syntax["kind"] = "other", word = ""): Syntax =>
    some.length === 1 ? (some[0] as Syntax) : node(kind, some, word);
  const parts = partsOf(children);

  if (TYPES.BLOCK.test(type)) return parts;
  if (TYPES.LIST.test(type)) return [type === "expression_list" ? asOne(parts, "list") : node("list", parts)];
  if (TYPES.ENTRY.test(type)) return [asOne(named(parts), "entry")];
  if (TYPES.INDEX.test(type)) return [node("index", parts)];
  if (TYPES.RETURN.test(type)) return [node("return", parts)];
  if (TYPES.ALTERNATIVES.test(type)) return [asOne(parts, "operation", "||")];
  if (TYPES.OPERATION.test(type)) {
    const operator = children.find(({ isNamed }) => !isNamed)?.type;
    return operator ? [node("operation", parts, operator)] : parts;
  }
  if (/^(pointer|array)_declarator$/.test(type) && parts[0]?.kind === "name") return parts.slice(0, 1);
  if ((TYPES.ASSIGNMENT.test(type) || type === "preproc_def") && parts.length >= 2)
    return [node("assignment", named([parts[0], parts.at(-1)] as Syntax[]))];
  if (type === "as_pattern") return [node("assignment", parts.toReversed())];
  if (TYPES.CALL.test(type)) {
    const isArguments = ({ type }: Child): boolean => TYPES.ARGUMENTS.test(type);
    const callee = asOne(partsOf(children.filter((child) => !isArguments(child))));
    const name = nodesIn(callee, ({ kind, parts }) => (kind === "call" ? [] : parts)).findLast(
      ({ kind }) => kind === "name",
    );
    return [node("call", [callee, ...partsOf(children.filter(isArguments))], name?.word.replace(/[!?]$/, ""))];
  }
  if (TYPES.FUNCTION.test(type)) {
    // In C, the name and the parameters are both in the declarator.
    const namesIn = (...fields: string[]): Syntax[] =>
      nodesIn(asOne(partsOf(inField(...fields)))).filter(({ kind }) => kind === "name");
    const [name, ...declared] = namesIn("name", "declarator");
    const parameters = node("other", [...declared, ...namesIn("parameters", "parameter")]);
    return [node("function", [parameters, ...partsOf(inField("body"))], name?.word)];
  }
  if (TYPES.IF.test(type)) {
    // Only Python has no names for the parts, in `value if condition else other`.
    const [condition, then] = inField("condition")[0]
      ? [inField("condition"), inField("consequence", "body")]
      : [children.slice(2, 3), children.slice(0, 1)];
    const others = children.filter((child) => !condition.includes(child) && !then.includes(child));
    const branch = node("branch", [asOne(partsOf(condition)), ...partsOf(then)], "if");
    return [node("other", [branch, ...partsOf(others)])];
  }
  const body = TYPES.CASE.test(type) ? children.findIndex((child) => /^(:|=>|->|then)$/.test(child.type)) : -1;
  if (body < 0) return [node("other", parts)];
  const pattern = asOne(partsOf(children.slice(0, body)), "operation", "||");
  return [node("branch", [pattern, ...partsOf(children.slice(body))], "case")];
}

/** A function with no name of its own takes that of the variable or the field that it is given to. */
function named(parts: Syntax[]): Syntax[] {
  const [target, value] = parts;
  if (target && value?.kind === "function") value.word ||= nodesIn(target).at(-1)?.word ?? "";
  return parts;
}
