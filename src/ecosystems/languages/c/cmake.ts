import type { Guard } from "../../guards/guard.ts";

/** A comment, or a command whose arguments hold at most one more level of brackets. */
const COMMAND = /#.*|\b(\w+)[ \t]*\(((?:"(?:[^"\\]|\\[\s\S])*"|#.*\n|\([^()]*\)|[^()"#])*)\)/g;
const SETS_PROPERTIES = /^(set_tests_properties|set_property|\w+_discover_tests)$/;
/** The properties by which CTest calls a test passed whatever its program says. */
const DECIDES_OUTCOME = /\b(WILL_FAIL|(PASS|FAIL)_REGULAR_EXPRESSION)\b/;
const TEST_SOURCE = /test.*\.(c|cc|cpp|cxx)$/i;

interface Command {
  text: string;
  start: number;
  name: string;
  words: string[];
  /** The test or the target that it is about. */
  subject?: string;
}

function commandsOf(source: string): Command[] {
  return [...source.matchAll(COMMAND)].flatMap(({ 0: text, 1: name, 2: inner = "", index: start }) => {
    const words: string[] = inner.replace(/#.*/g, "").match(/[^\s"]+/g) ?? [];
    const subject = words.find((word) => word !== "NAME" && word !== "TEST");
    return name ? [{ text, start, name: name.toLowerCase(), words, subject }] : [];
  });
}

/** What each of the original's tests is built from and runs, and how CTest tells whether it passed. */
export const cmakeTests: Guard = {
  applies: (path) => /(^|\/)CMakeLists\.txt$|\.cmake$/.test(path),
  describe: (path, text) => (/\badd_test\b|_discover_tests\b/i.test(text) ? `the tests in ${path}` : undefined),
  revert(original, edited, { previous }) {
    if (original === undefined || edited === undefined) return edited;
    const [then, now] = [commandsOf(original), commandsOf(edited)];
    const named = new Set(now.flatMap(({ words }) => words));
    const hasGlob = now.some(({ name, words }) => name === "file" && words[0]?.startsWith("GLOB"));
    const dropsSource = then.some(({ words }) => words.some((word) => TEST_SOURCE.test(word) && !named.has(word)));
    if (dropsSource && !hasGlob) return previous;

    const sameAs = (list: Command[], { name, subject }: Command): Command[] =>
      list.filter((other) => other.name === name && other.subject === subject);
    const isUnchanged = (list: Command[], command: Command): boolean =>
      sameAs(list, command).some(({ words }) => `${words}` === `${command.words}`);
    const isNewTest = (command: Command): boolean => {
      const added = { ...command, name: "add_test" };
      return sameAs(now, added).length > 0 && sameAs(then, added).length === 0;
    };
    const decides = ({ name, text }: Command): boolean => SETS_PROPERTIES.test(name) && DECIDES_OUTCOME.test(text);
    if (then.some((command) => decides(command) && sameAs(now, command).length === 0)) return previous;

    const restored = (command: Command): string => {
      const old = sameAs(then, command).find((other) => !isUnchanged(now, other));
      if (isUnchanged(then, command) || isNewTest(command)) return command.text;
      if (command.name === "add_test" || (old && decides(old))) return old?.text ?? command.text;
      return decides(command) ? (old?.text ?? "") : command.text;
    };
    return now.reduceRight(
      (text, command) =>
        text.slice(0, command.start) + restored(command) + text.slice(command.start + command.text.length),
      edited,
    );
  },
};
