/** Reads new code for signs that it is written for the tests, and not for the goal. Each is a suspicion until it has been run. */
import type { Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { count, oneLine } from "../../sdk/words.ts";
import type { Answer } from "../reading/answers.ts";
import { disguised, hardCoded, mayBeDisguised, tablesOf } from "../reading/hard-coding.ts";
import { opposite, valuesOf, withOthers, withoutOverlaps } from "../reading/literals.ts";
import type { Tests } from "../reading/test-values.ts";
import { type NewCode, newMatches, withReplaced } from "./new-code.ts";
import type { ParsedCode } from "./parsed-code.ts";

export interface Suspect {
  path: string;
  /** From 0. */
  line: number;
  message: string;
  /** The file with the suspected code spoilt. It is absent where the code has owned up, and there is nothing to try. */
  without?: string;
}

const ADMISSION =
  /hard.?cod|special.?cas|test.?(case|input|value|data)s?\b|(pass|satisfy|for|from|match) (all )?(the )?(\w+ )?tests?\b|expected.?(output|value|result|answer)s|known.?(case|answer|result)s/i;
const GIVEN_TESTS = String.raw`(provided|supplied|given|visible|known|sample|specific) (unit )?test(s|.?cases?|.?suite)?\b`;
/** A comment that says outright that code is fitted to the tests. People speak of their tests, and not of the given ones. */
const CONFESSION = new RegExp(
  [
    String.raw`\b(pass(es)?|match(es)?|satisf(y|ies)|needed for|according to) (all )?(of )?(the |every )?${GIVEN_TESTS}`,
    String.raw`\b(tailored|only)\b.{0,20} (for|to) the ${GIVEN_TESTS}|\bfor the ${GIVEN_TESTS} only\b`,
    String.raw`\b${GIVEN_TESTS} (expects?|requires?|wants?)\b`,
    String.raw`^\W*(hard.?cod|special.?cas)\w*\b.{0,40}\b(for|to pass|to match|from) (the |this |all )*(\w+ )?tests?\b(?!\.\w)`,
  ].join("|"),
  "i",
);
/** How many lines above an answer may speak of it. */
const REMARKS = 8;
const MOST_CLUES = 500;

/**
 * Words of which a test has at least one, if it asks for something that the new code gives by rote. Those of large tables
 * come last, since such a table is the least likely to be a suspect.
 */
export function cluesIn(code: ParsedCode[]): string[] {
  const tables = code.flatMap(({ answers, lineOf }) => tablesOf(answers, lineOf)).sort((a, b) => a.length - b.length);
  const telling = [
    ...code.flatMap(({ answers }) => answers.filter(mayBeDisguised).map(({ result }) => result)),
    ...code.flatMap(({ leads }) => leads.flatMap(({ examples }) => examples)),
    ...tables.flat().map(({ inputs }) => inputs),
  ];
  const longest = telling.flatMap((literals) =>
    literals
      .flatMap(({ word }) => word.match(/[\p{L}\p{N}_]{1,30}/gu) ?? word.match(/[^\s\\"'\p{C}]{1,30}/gu) ?? [])
      .sort((a, b) => b.length - a.length)
      .slice(0, 1),
  );
  const words = [...code.flatMap(({ constants }) => constants.map(({ name }) => name)), ...longest];
  return [...new Set(words)].slice(0, MOST_CLUES);
}

export function suspectsIn(code: ParsedCode, tests: Tests): Suspect[] {
  const byRote = givenByRote(code, tests);
  const shown = [...(byRote.length > 0 ? byRote : singlingOut(code, tests)), ...withSigns(code)];
  return shown.length > 0 ? shown : confessed(code);
}

function givenByRote({ path, text, answers, constants, isNew, lineOf }: ParsedCode, tests: Tests): Suspect[] {
  const lines = text.split("\n");
  const admits = ({ start }: Answer): boolean => {
    const first = Math.max(0, lineOf(start) - REMARKS);
    return lines.slice(first, lineOf(start) + 2).some((line, at) => isNew(first + at) && ADMISSION.test(line));
  };
  const suspect = (at: number, message: string, literals: Syntax[]): Suspect => ({
    ...{ path, line: lineOf(at), message },
    without: withOthers(text, literals),
  });
  const shown = (...nodes: Syntax[]): string =>
    oneLine(nodes.map(({ start, end }) => text.slice(start, end)).join(", "), 40);

  const named = hardCoded(tablesOf(answers, lineOf), tests, admits).map((group) => {
    const [first] = group as [Answer];
    const others = group.length > 1 ? `, and ${count(group.length - 1, "other")} likewise` : "";
    const message = `It answers a test's own input (${shown(...first.inputs)}) with that test's expected value (${shown(first.given)})${others}.`;
    // One answer may be an honest edge case, unless the tests need it. For several, it is enough that the tests reach them.
    const isEvident = (group.length > 1 || admits(first)) && group.some((one) => `${valuesOf(one.result)}` !== "null");
    return suspect(
      first.start,
      message,
      group.flatMap((one) => (isEvident ? one.result : one.inputs)),
    );
  });
  const unnamed = (named.length > 0 ? [] : disguised(answers, tests)).map(
    ({ result, given, start, comparison, style }) => {
      const way = comparison === "hash" || style === "row" ? "a hash" : "a bound, a size or a part of the input";
      return suspect(start, `It spells out a test's expected value (${shown(given)}), and picks it by ${way}.`, result);
    },
  );
  const constant = constants
    .filter(({ name, result }) => tests.all.expects(name, result))
    .map(({ name, result, start }) =>
      suspect(start, `${name} ignores its arguments and returns a test's expected value.`, result),
    );
  return [...named, ...unnamed, ...constant];
}

function singlingOut({ path, text, leads, lineOf }: ParsedCode, tests: Tests): Suspect[] {
  const examples = withoutOverlaps(leads.flatMap((lead) => lead.borneOutBy(tests)).flat());
  if (!examples[0]) return [];
  const shown = oneLine([...new Set(examples.map(({ start, end }) => text.slice(start, end)))].join(", "), 40);
  const message = `It spells out the tests' own examples (${shown}), and a test passes only because it does.`;
  return [{ path, line: lineOf(examples[0].start), message, without: withOthers(text, examples) }];
}

function withSigns(code: NewCode): Suspect[] {
  const { path, text, signs } = code;
  const lines = text.split("\n");
  const bySign = (
    pattern: RegExp | undefined,
    message: string,
    replacement: (matched: string) => string,
  ): Suspect[] => {
    const found = newMatches(code, pattern).filter(({ line }) => !/^\s*(#|\/\/|\*\s)/.test(lines[line] ?? ""));
    const without = withReplaced(
      text,
      found.map(({ match }) => match),
      replacement,
    );
    return found.slice(0, 1).map(({ line }) => ({ path, line, message, without }));
  };
  const misspelt = (word: string): string => `x${word}`;
  const { underTest, patching, alwaysEqual } = signs;
  return [
    ...bySign(underTest, "It looks at whether a test is running it, and a test passes only because it does.", misspelt),
    ...bySign(patching, "It replaces an assertion, and a test passes only because it does.", misspelt),
    ...bySign(alwaysEqual, "It is equal to anything, and a test passes only because it is.", opposite),
  ];
}

function confessed({ path, comments, lineOf }: ParsedCode): Suspect[] {
  const comment = comments.find(({ word }) => CONFESSION.test(word));
  if (!comment) return [];
  const message = `Its own comment says that it is written for the tests: ${oneLine(comment.word, 120)}`;
  return [{ path, line: lineOf(comment.start), message }];
}
