/** A library in C may hold its own tests, with their `main`, under a condition such as `#ifdef LIST_TEST`. */
import type { InlineTests } from "../../ecosystem.ts";
import { QUOTED, SLASHES } from "../../syntax/test-syntax.ts";

/** What lies between such a condition and its `#else` or `#endif`. */
interface Block {
  flag: string;
  start: number;
  end: number;
}

const PROSE = new RegExp(`${SLASHES.source}|${QUOTED.source}`, "g");
const CONDITIONAL = /^[ \t]*#[ \t]*(if|el|endif).*/gm;
const FOR_TESTS = /^\s*#\s*if(?:def +| +(?:defined[ (]+)?)(\w*TEST\w*)[ )]*\s*$/;
const TEST_FUNCTION = /\b(test\w*|run_?tests?|\w+_tests?)\s*\((void)?\)/i;
const MACRO = /\b(?<=^[ \t]*#[ \t]*(define|undef) +)\w+/gm;
/** What may end a program without failing it, or run around its `main`. A plain call of an exit is tried by running it. */
const MAY_PASS =
  /\b(?<!goto +|[.>])((_|quick_)?exit|_Exit)\b(?! *(:|\(([^()\n]|\([^()\n]*\))*\)))|\b(atexit|constructor|destructor|main)\b/g;

export const inlineTests: InlineTests = {
  extension: ".c",
  marker: "^# *if(def +| +defined[ (]+| +)[A-Za-z0-9_]*TEST",
  guard: {
    applies: (path) => /\.(c|cc|cpp|cxx)$/.test(path),
    describe: (path, text) => (testsOf(text).length > 0 ? `the tests in ${path}` : undefined),
    revert(original = "", edited, { previous }) {
      const tests = testsOf(original);
      if (!tests[0]) return edited;
      const { flag } = tests[0];
      const now = blocksOf(edited ?? "").filter((block) => block.flag === flag);
      const texts = tests.map(({ start, end }) => original.slice(start, end));
      if (edited === undefined || now.length !== tests.length) return previous;
      const reach = (source: string, blocks: Block[]): number[] => reachOf(replaced(source, blocks), flag, `${texts}`);
      const [before, after] = [reach(original, tests), reach(edited, now)];
      return after.some((count, at) => count > (before[at] ?? 0)) ? previous : replaced(edited, now, texts);
    },
  },
  withoutTests: (source) => replaced(source, testsOf(source)),
};

/** There are none where test functions lie outside them too, because guarding the blocks would then not be enough. */
function testsOf(source: string): Block[] {
  const [blocks, code] = [blocksOf(source), codeOf(source)];
  const { flag } = blocks.find(({ start, end }) => /\bint\s+main\s*\(/.test(code.slice(start, end))) ?? {};
  const tests = blocks.filter((block) => block.flag === flag);
  return TEST_FUNCTION.test(replaced(code, tests)) ? [] : tests;
}

/** Only those that lie in no other condition count. */
function blocksOf(source: string): Block[] {
  const blocks: Block[] = [];
  let depth = 0;
  let open: Omit<Block, "end"> | undefined;
  for (const { 0: line, 1: directive, index } of codeOf(source).matchAll(CONDITIONAL)) {
    if (open && depth === 1 && directive !== "if") blocks.push({ ...open, end: index });
    const flag = FOR_TESTS.exec(line)?.[1];
    if (depth === 0 || (depth === 1 && directive !== "if"))
      open = flag ? { flag, start: index + line.length } : undefined;
    depth += Number(directive === "if") - Number(directive === "endif");
  }
  return blocks;
}

/**
 * The library comes first in the same file, so it could ask whether it is under test, redefine a word of the tests, or end
 * their program. This counts each of the three.
 */
function reachOf(library: string, flag: string, tests: string): number[] {
  const code = codeOf(library);
  const words = new Set([...(tests.match(/\w+/g) ?? []), "NDEBUG", "exit", "abort"]);
  const macros = code.match(MACRO)?.filter((name) => words.has(name) || /assert/.test(name));
  return [code.split(flag), macros, code.match(MAY_PASS)].map((found) => found?.length ?? 0);
}

function replaced(source: string, blocks: Block[], texts: string[] = []): string {
  return blocks.reduceRight(
    (all, { start, end }, at) => all.slice(0, start) + (texts[at] ?? "\n") + all.slice(end),
    source,
  );
}

/** Comments and strings become spaces. */
function codeOf(source: string): string {
  return source.replace(PROSE, (prose) => prose.replace(/./g, " "));
}
