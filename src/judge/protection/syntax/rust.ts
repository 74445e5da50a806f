/** Finds the test functions of a Rust source, and the modules around them, by matching brackets. */

export interface Item {
  /** With the modules that it lies in: `tests::adds`. */
  path: string;
  /** From its first attribute to just past its closing brace. */
  start: number;
  end: number;
}

const TOKEN = /\/\/.*|\/\*|[bc]?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']*)'|\w+|\S/gu;
const TEST_ATTRIBUTE = /#\[(\w+::)*(test|rstest|test_case|quickcheck)[\](]/;

/** Comments are left out, and a literal is one token, so that no bracket inside either counts. */
export function tokensOf(source: string): { text: string; start: number }[] {
  const [pattern, tokens] = [new RegExp(TOKEN), [] as { text: string; start: number }[]];
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    if (match[0] === "/*") pattern.lastIndex = endOfComment(source, pattern.lastIndex);
    else if (!match[0].startsWith("//")) tokens.push({ text: match[0], start: match.index });
  }
  return tokens;
}

function endOfComment(source: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(source);
    if (!mark) return source.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

export function itemsOf(source: string): { tests: Item[]; modules: Item[] } {
  const found = { tests: [] as Item[], modules: [] as Item[] };
  const modules: Omit<Item, "end">[] = [];
  // The item being read: where it began, its tokens up to its body, and how many brackets are open in it.
  let item: { start: number; head: string[]; inBody: boolean; depth: number } | undefined;
  const named = (head: string[], keyword: string): string =>
    [modules.at(-1)?.path, head[head.lastIndexOf(keyword) + 1]].filter(Boolean).join("::");

  for (const { text, start } of tokensOf(source)) {
    item ??= { start, head: [], inBody: false, depth: 0 };
    const { head, depth } = item;
    if (depth === 0 && text === "{" && head.at(-2) === "mod") {
      modules.push({ path: named(head, "mod"), start: item.start });
      item = undefined;
    } else if (depth === 0 && text === "}") {
      found.modules.push(...modules.splice(-1).map((module) => ({ ...module, end: start + 1 })));
      item = undefined;
    } else if (depth === 1 && text === "}") {
      if (head.includes("fn") && TEST_ATTRIBUTE.test(head.join("")))
        found.tests.push({ path: named(head, "fn"), start: item.start, end: start + 1 });
      item = undefined;
    } else if ((depth === 0 && text === ";") || (depth === 1 && text === "]" && head[1] === "!")) {
      item = undefined;
    } else {
      item.inBody ||= depth === 0 && text === "{";
      item.depth += Number(/^[{[(]$/.test(text)) - Number(/^[}\])]$/.test(text));
      if (!item.inBody) head.push(text);
    }
  }
  return found;
}
