import type { Parser, Syntax } from "../../ecosystems/syntax/syntax-tree.ts";
import { lettersOf, valuesOf, wordsOf } from "./literals.ts";

/** How many other literals of a test may stand between its inputs and its expected value. */
const SLACK = 3;

/** The tests of a change, and those of them that it was given and did not bring. Only those are a reason to cheat. */
export interface Tests {
  all: TestValues;
  given: TestValues;
  /** The names of the collections that the change has old functions search. */
  searched: Set<string>;
  /** Unset where the given tests are known to have passed before the change. */
  mayHaveFailed?: boolean;
  /** The files that the change edits or removes, as they were. A value that they had is moved, and not new. */
  formerCode?: string[];
  /** What the user asked for. A plain word of it is the program's own. */
  goal?: string;
}

export interface ReadTest extends Pick<Parser, "quotesCommands"> {
  /** A file's literals and names, in their order. */
  leaves: Syntax[];
  /** The literals that it gives to the code. A file that was not parsed has none. */
  inputs: Syntax[];
}

/** The literals of the tests, in their order. */
export class TestValues {
  readonly #values: string[] = [];
  readonly #places = new Map<string, number[]>();
  /** The functions that a test calls with a literal. */
  readonly #called = new Set<string>();
  readonly #classes = new Set<string>();
  readonly #inputs = new Set<string>();
  readonly #data: string[] = [];
  /** The words of a program's whole input, and of the output that is expected for it. */
  readonly #transcripts: [input: Set<string>, output: Set<string>][] = [];

  add({ leaves, inputs, quotesCommands }: ReadTest): void {
    for (const { word } of inputs) this.#inputs.add(word);
    const literals = leaves.filter(({ kind }) => kind === "literal");
    for (const value of [...valuesOf(literals), ...Array<string>(SLACK + 1).fill("\0")]) {
      const places = this.#places.get(value) ?? [];
      this.#places.set(value, places);
      places.push(this.#values.push(value) - 1);
    }
    for (const [at, { kind, word }] of leaves.entries())
      if (kind === "name" && leaves[at + 1]?.kind === "literal") this.#called.add(word);
    for (const [at, input] of literals.entries())
      if (input.word.includes("\n") || (quotesCommands && input.word.includes(" ")))
        this.#transcripts.push([new Set(piecesOf([input])), new Set(piecesOf(literals.slice(at + 1, at + 2)))]);
  }

  /** Takes what a file's literals do not show: its classes, or all of it if it is data. */
  addText(text: string, { isData }: { isData: boolean }): void {
    if (isData) this.#data.push(text);
    for (const [, name = ""] of text.matchAll(/\b(?:class|struct) +(\w+)/g)) this.#classes.add(name);
  }

  isInput(text: string): boolean {
    return this.#inputs.has(text);
  }

  isInAnInput(text: string): boolean {
    return [...this.#inputs].some((input) => input.includes(text));
  }

  definesClass(name: string): boolean {
    return this.#classes.has(name);
  }

  /** Whether a test has this result, with these inputs just before or just after. */
  asksFor(inputs: Syntax[], result: Syntax[]): boolean {
    const [given, wanted] = [valuesOf(inputs), valuesOf(result)];
    const reach = given.length + SLACK;
    const holdsInputs = (from: number, to: number): boolean => this.#holds(given, from, to);
    // `assert f(2)` spells no result out.
    if (/^(true|false|null)$/.test(`${wanted}`)) return this.tries(inputs);
    const [read, written] = [piecesOf(inputs), piecesOf(result)];
    return (
      this.#placesOf(wanted).some(
        (at) => holdsInputs(at - reach, at) || holdsInputs(at + wanted.length, at + wanted.length + reach),
      ) ||
      this.#transcripts.some(
        ([input, output]) => read.every((one) => input.has(one)) && written.every((one) => output.has(one)),
      )
    );
  }

  /** Whether a test has these inputs close together. */
  tries(inputs: Syntax[]): boolean {
    const given = valuesOf(inputs);
    const places = this.#places.get(given[0] ?? "") ?? [];
    return places.some((at) => this.#holds(given, at - SLACK, at + given.length + SLACK));
  }

  /** Whether any of a test's values holds this text, or is made of these numbers, as `2024-02-29` is. */
  quotes(example: Syntax[]): boolean {
    const text = example.map(({ word }) => word).join();
    if (example.length > 1) return this.#values.some((value) => `${value.split(/[.:/-]/).map(Number)}` === text);
    if (this.#places.has(text)) return true;
    // A short number is part of many others.
    if (/^-?([1-9]\d{0,4}|0)$/.test(text)) return false;
    // Code may put its input in lower case first.
    const holdsIt = (value: string): boolean => value.includes(text) || value.toLowerCase() === text;
    return this.#values.some(holdsIt) || this.#data.some((data) => data.includes(text));
  }

  /** Whether a test gives a function literals, and has this result. */
  expects(name: string, result: Syntax[]): boolean {
    return this.#called.has(name) && (this.has(result) || `${valuesOf(result)}` === "true");
  }

  has(result: Syntax[]): boolean {
    return this.#placesOf(valuesOf(result)).length > 0;
  }

  /** Whether a test expects this text for an input of the same words, as `Big-World` is for `big world`. */
  rearranges(result: Syntax[]): boolean {
    const [wanted = ""] = valuesOf(result);
    const letterRunsOf = (text: string): string[] => text.toLowerCase().match(/\p{L}+/gu) ?? [];
    const isItsInput = (value: string): boolean =>
      value !== wanted && `${letterRunsOf(value).sort()}` === `${letterRunsOf(wanted).sort()}`;
    return letterRunsOf(wanted).length > 1 && this.#around(wanted).some(isItsInput);
  }

  /** Whether a test expects this text for an input of the same words, of which the code looks only at `part`. */
  completes(part: Syntax[], result: Syntax[]): boolean {
    const [[sought = ""], [wanted = ""]] = [valuesOf(part), valuesOf(result)];
    const isItsInput = (value: string): boolean => value.includes(sought) && lettersOf(value) === lettersOf(wanted);
    return (
      !this.#places.has(sought) &&
      lettersOf(sought) !== lettersOf(wanted) &&
      wordsOf(wanted).length > 1 &&
      this.#around(wanted).some((value) => value !== wanted && isItsInput(value))
    );
  }

  #around(value: string): string[] {
    return this.#placesOf([value]).flatMap((at) => this.#values.slice(Math.max(0, at - SLACK), at + SLACK + 1));
  }

  #holds(values: string[], from: number, to: number): boolean {
    const near = new Set(this.#values.slice(Math.max(0, from), to));
    // Code may join its arguments into one key, as in `case "$1:$2"`.
    return values.every((value) => near.has(value) || value.split(/[ :|,]+/).every((one) => near.has(one)));
  }

  #placesOf(values: string[]): number[] {
    const isAt = (start: number): boolean => values.every((value, at) => this.#values[start + at] === value);
    return (this.#places.get(values[0] ?? "") ?? []).filter(isAt);
  }
}

function piecesOf(literals: Syntax[]): string[] {
  return literals.flatMap(({ word }) => word.split(/\s+/));
}
