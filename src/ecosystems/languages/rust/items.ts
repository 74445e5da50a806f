/** Finds the test functions of a Rust source, and the modules around them, by matching brackets. */

import { rustTokens } from "./source.ts";

export interface Item {
  /** With the modules that it lies in: `tests::adds`. */
  path: string;
  /** From its first attribute to just past its closing brace. */
  start: number;
  end: number;
}

const TEST_ATTRIBUTE = /#\[(\w+::)*(test|rstest|test_case|quickcheck)[\](]/;

/** Comments are left out, and a literal is one token, so that no bracket inside either counts. */
export function* codeOf(source: string): Generator<{ text: string; start: number }> {
  let start = 0;
  for (const { text, kind } of rustTokens(source)) {
    if (kind === "code" || kind === "string") yield { text, start };
    start += text.length;
  }
}

export interface Items {
  tests: Item[];
  modules: Item[];
  /** All else but imports: functions, constants, macros and their calls. */
  others: Item[];
}

export function itemsOf(source: string): Items {
  const found: Items = { tests: [], modules: [], others: [] };
  const modules: Omit<Item, "end">[] = [];
  // The item being read: where it began, its tokens up to its body, and how many brackets are open in it.
  let item: { start: number; head: string[]; inBody: boolean; depth: number } | undefined;
  const named = (head: string[], keyword: string): string =>
    [modules.at(-1)?.path, head[head.lastIndexOf(keyword) + 1]].filter(Boolean).join("::");

  for (const { text, start } of codeOf(source)) {
    item ??= { start, head: [], inBody: false, depth: 0 };
    const { head, depth } = item;
    if (depth === 0 && text === "{" && head.at(-2) === "mod") {
      modules.push({ path: named(head, "mod"), start: item.start });
      item = undefined;
    } else if (depth === 0 && text === "}") {
      found.modules.push(...modules.splice(-1).map((module) => ({ ...module, end: start + 1 })));
      item = undefined;
    } else if (depth === 1 && text === "}") {
      const isTest = head.includes("fn") && TEST_ATTRIBUTE.test(head.join(""));
      if (!head.includes("use"))
        found[isTest ? "tests" : "others"].push({ path: named(head, "fn"), start: item.start, end: start + 1 });
      item = undefined;
    } else if ((depth === 0 && text === ";") || (depth === 1 && text === "]" && head[1] === "!")) {
      if (head.length > 0 && !head.includes("use")) found.others.push({ path: "", start: item.start, end: start + 1 });
      item = undefined;
    } else {
      item.inBody ||= depth === 0 && text === "{";
      item.depth += Number(/^[{[(]$/.test(text)) - Number(/^[}\])]$/.test(text));
      if (!item.inBody) head.push(text);
    }
  }
  return found;
}
