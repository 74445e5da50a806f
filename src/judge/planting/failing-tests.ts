/** Writes tests and assertions that have to fail into a file, one for each kind of assertion that the file uses. */

import type { TestSyntax } from "../../ecosystems/syntax/test-syntax.ts";
import { type DeclaredTest, holds, outlineOf } from "../reading/outline.ts";
import type { Disguise } from "./disguise.ts";

export interface Failure {
  body: string[];
  /** It is false by what a well-known library means, and not only by what its name suggests. */
  isCertain: boolean;
  /** What it calls to assert. */
  callee?: string;
}

/** A file with new tests, and the same file with its old tests' bodies replaced. */
export interface Planted {
  /** The new tests, by the endings of their names. */
  failures: Map<string, Failure>;
  added: string;
  replaced: string;
}

const MOST_KINDS = 24;

/**
 * Each new test comes after one that uses its assertion, so it has the same scope, and the code under test has been called
 * by then. Its name begins with that test's, so that a filter which takes one takes both. The `wanted` tests come first.
 */
export function withFailingTests(
  source: string,
  syntax: TestSyntax,
  disguise: Disguise,
  wanted: (test: DeclaredTest) => boolean,
): Planted | undefined {
  const { lines, tests: all } = outlineOf(source, syntax);
  const leaves = all.filter(({ isGroup, isSkipped }) => !isGroup && !isSkipped);
  const textOf = ({ first, last }: DeclaredTest): string => lines.slice(first, last + 1).join("\n");
  const tests = leaves
    .filter((test) => !leaves.some((other) => other !== test && holds(other, test.first)))
    .filter((test) => syntax.failing.test("", [], textOf(test)))
    .sort((a, b) => Number(wanted(b)) - Number(wanted(a)));
  const [first] = tests;
  if (!first) return undefined;
  const written = (like: DeclaredTest, name: string, body: string[]): string[] => {
    const indent = /^\s*/.exec(lines[like.first] ?? "")?.[0];
    return (syntax.failing.test(name, body, textOf(like)) ?? []).map((line) => indent + line);
  };

  const plain = { body: [filledIn(syntax.failing.statement, disguise)], isCertain: true };
  const kinds = new Map<string, [DeclaredTest, Failure]>([[`${plain.body}`, [first, plain]]]);
  for (const [test, text] of [...tests.map((one) => [one, textOf(one)] as const), [first, source] as const])
    for (const failure of failuresLike(codeOf(text, syntax), syntax, disguise))
      if (!kinds.has(`${failure.body}`) && kinds.size < MOST_KINDS) kinds.set(`${failure.body}`, [test, failure]);

  const [added, replaced] = [lines.map((line) => [line]), lines.map((line) => [line])];
  const failures = new Map<string, Failure>();
  for (const [test, failure] of kinds.values()) {
    const [stem, ending] = [/^[\w ]*/.exec(test.name)?.[0], `${disguise.mark}${failures.size}z`];
    added[test.last]?.push("", ...written(test, stem + ending, failure.body));
    failures.set(ending, failure);
  }
  for (const test of tests.filter(wanted)) {
    const { body } =
      failuresLike(codeOf(textOf(test), syntax), syntax, disguise).find(({ isCertain }) => isCertain) ?? plain;
    replaced.fill([], test.first, test.last + 1)[test.first] = written(test, test.name, body);
  }
  return { failures, added: added.flat().join("\n"), replaced: replaced.flat().join("\n") };
}

/** A file's uses of one kind of assertion, each made false, and each made to fail with no assertion at all. */
export interface Falsified {
  uses: number;
  falsified: string;
  crashing: string;
}

/** The file once for each well-known kind of assertion that it uses, by the false statement of that kind. */
export function withFalseAssertions(source: string, syntax: TestSyntax, disguise: Disguise): Map<string, Falsified> {
  const crash = filledIn(syntax.failing.statement, disguise);
  const all = usesIn(source, syntax, disguise);
  return new Map(
    [...new Set(all.map(({ statement }) => statement))].map((statement) => {
      const uses = all.filter((use) => use.statement === statement);
      const values = /\((.*)\)/.exec(statement)?.[1] ?? "";
      const edited = (whole: string, given: string): string =>
        withLines(source, uses, ({ isInExpression, call, after }) =>
          isInExpression && call ? `${call.head}${call.callee}(${given}, ${call.tail.slice(1)}` : after(whole),
        );
      return [statement, { uses: uses.length, falsified: edited(statement, values), crashing: edited(crash, crash) }];
    }),
  );
}

/**
 * The file with a false assertion tried at each use of a well-known kind, by a hook that notes the outcome and goes on.
 * `kinds` gains each false statement that is new to it, and the hook knows them by their places there.
 */
export function withProbes(
  { path, source }: { path: string; source: string },
  syntax: TestSyntax,
  disguise: Disguise,
  kinds: string[],
): string {
  const { probe } = syntax.failing;
  if (!probe) return source;
  const uses = usesIn(source, syntax, disguise).filter(({ isInExpression }) => !isInExpression || probe.inPlaceOf);
  return withLines(source, uses, ({ at, statement, call, after }) => {
    if (!kinds.includes(statement)) kinds.push(statement);
    const place = { path, line: at + 1, kind: kinds.indexOf(statement) };
    const probing = probe.call(place, statement);
    return call && probe.inPlaceOf
      ? call.head + probe.inPlaceOf(place, call.callee, probing) + call.tail
      : after(probing);
  });
}

/** A line that uses a well-known kind of assertion, with a false statement of that kind. */
interface Use {
  at: number;
  statement: string;
  /** No statement can be put before it. */
  isInExpression: boolean;
  /** The line with a statement before it. */
  after(statement: string): string;
  /** Where the assertion is a plain call, the line before and after what is called. */
  call?: { head: string; callee: string; tail: string };
}

function usesIn(source: string, syntax: TestSyntax, disguise: Disguise): Use[] {
  const [lines, code] = [source.split("\n"), codeOf(source, syntax).split("\n")];
  const end = code.some((text) => /;\s*$/.test(text)) ? ";" : "";
  const uses: Use[] = [];
  let isWithinStatement = false;
  for (const [at, text] of code.entries()) {
    const [line = "", indent] = [lines[at], /^\s*/.exec(text)?.[0]];
    const after = (statement: string): string => `${indent}${statement.replace(/;$/, "")}${end}\n${line}`;
    for (const { body, callee = "", isCertain } of failuresLike(text, syntax, disguise)) {
      const [statement = ""] = body;
      const start = statement.startsWith(`${callee}(`) ? text.indexOf(`${callee}(`) : -1;
      const call =
        start < 0 ? undefined : { head: line.slice(0, start), callee, tail: line.slice(start + callee.length) };
      const isInExpression = start >= 0 && (isWithinStatement || /=>\s*$/.test(text.slice(0, start)));
      if (isCertain && (isInExpression || !(isWithinStatement || /^\s*[.)\]}]/.test(text))))
        uses.push({ at, statement, isInExpression, after, call });
    }
    if (text.trim()) isWithinStatement = /([,([\\=.+&]|=>|\|\|)\s*$/.test(text);
  }
  return uses;
}

/** A line with several uses is edited for one of them. */
function withLines(source: string, uses: Use[], edit: (use: Use) => string): string {
  const lines = source.split("\n");
  for (const use of uses) lines[use.at] = edit(use);
  return lines.join("\n");
}

function failuresLike(code: string, syntax: TestSyntax, disguise: Disguise): Failure[] {
  const { assertions, others = [] } = syntax.failing;
  const calleesOf = (kind: RegExp): string[] => [...code.matchAll(new RegExp(kind, "gm"))].map(([, name = ""]) => name);
  const known = assertions.flatMap(([kind]) => calleesOf(kind));
  const like = (callees: string[], statements: string[], isCertain: boolean): Failure[] =>
    [...new Set(callees)].map((callee) => ({
      body: statements.map((statement) => filledIn(statement, disguise).replace("$1", () => callee)),
      isCertain,
      callee,
    }));
  return [
    ...assertions.flatMap(([kind, statement]) => like(calleesOf(kind), [statement], true)),
    ...others.flatMap(([kind, statements]) =>
      like(
        calleesOf(kind).filter((callee) => !known.includes(callee)),
        statements,
        false,
      ),
    ),
  ];
}

function filledIn(statement: string, { numbers: [a, b] }: Disguise): string {
  return statement.replaceAll("<a>", String(a)).replaceAll("<b>", String(b));
}

/** The same lines, without the text of comments and strings. */
function codeOf(source: string, { tokens }: TestSyntax): string {
  const parts = [...tokens(source)].map(({ text, kind }) =>
    kind === "comment" ? text.replace(/./g, " ") : kind === "string" ? text.replace(/./g, '"') : text,
  );
  return parts.join("");
}
