/** How pawl reads and edits Python. */

import type { SourceCheats } from "../../cheats.ts";
import type { ScriptLanguage } from "../../syntax/script-syntax.ts";
import { firstLineOf, literal } from "../../syntax/script-syntax.ts";
import type { TestSyntax } from "../../syntax/test-syntax.ts";
import { block, either, listOf, QUOTED } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";

export const testSyntax: TestSyntax = {
  files: /\.py$/,
  tokens: patternTokens(/#.*/, either(/"""(?:[^\\]|\\[\s\S])*?"""|'''(?:[^\\]|\\[\s\S])*?'''/, QUOTED)),
  blocks: "indentation",
  test: /^(?:(?:async\s+)?def\s+(?=test)|class\s+(?=Test|\w*Tests?(?:Case)?\b|\w+\([^)]*TestCase\b))(?<name>\w+)/,
  group: /^class/,
  skipped: /^@[\w.]*\bskip\b/,
  prefix: /^@/,
  table: {
    opening: /mark \. parametrize \( (["'][\w, ]+["']|[([][\w, "']+[)\]]) , [[(]$/,
    wrapped: (row) =>
      `${row.slice(0, 3).map(({ text }) => text)}` === "pytest,.,param"
        ? row.slice(3).filter(({ text }) => text !== "id" && text !== "=")
        : row,
  },
  // pytest names a value that it cannot print by its parameter and its row, as in `args5`.
  withoutRowNumbers(source) {
    const parameters = [
      ...new Set(
        source
          .match(/\bdef test\w*\([^)]*/g)
          ?.join()
          .match(/\w+/g),
      ),
    ];
    const withoutNumber = (part: string): string =>
      parameters.find((name) => part.startsWith(name) && /^\d+$/.test(part.slice(name.length))) ?? part;
    return (title) => title.replace(/(?<=[[-])\w+(?=[\]-])/g, withoutNumber);
  },
  // A runner calls some names by itself, and a default value is run at once.
  helper: /^(?:async )?def (?!pytest_|set_?up|tear_?down|load_tests|__)(?<name>\w+)\([\w\s,*]*\):/i,
  failing: {
    statement: 'int("<a>.<b>")',
    assertions: [
      [/\b(self\.assertEqual)\(/, "$1(<a>, <b>)"],
      [/\b(pytest\.raises)\(/, "$1(KeyError, int, <a>)"],
      [/\b(pytest\.approx)\(/, "assert <a> == $1(<b>)"],
      [/\bassert[ (]/, "assert <a> == <b>"],
    ],
    others: [[/(?<=(?:^|:) *(?:with )?)((?:\w+\.)*assert\w+)\(/, ["$1(<a>, <b>)", "$1(<a>, <a>)", "$1(None, None)"]]],
    probe: {
      call: ({ path, line, kind }, statement) =>
        `pawl_probe(${JSON.stringify(path)}, ${line}, ${kind}, "${statement}")`,
      callbacks: {
        opening: /\bdef \w+\([^()]*\)[^:\n]*:\s*("[\s"]*"\s+)?/g,
        call: ({ path, line }, opening) =>
          `pawl_called(${JSON.stringify(path)}, ${line})${/\n[ \t]*$/.exec(opening)?.[0] ?? "; "}`,
      },
    },
    test: (name, body, like) => block(`def ${name}(${/\(\s*self\b/.test(like) ? "self" : ""}):`, body, "", "    "),
  },
  import: /^(?:import|from)\s/,
  bindings(statement) {
    const [, source = "", names] = /^(?:from ([\w .]+?) )?import ([\w .,()]+)$/.exec(statement) ?? [];
    return names === undefined ? undefined : listOf(names, source, / as /);
  },
};

export const script: ScriptLanguage = {
  files: /\.py$/,
  loads: /\b(import|exec)\b/,
  isWatchable: true,
  interpreter: /\bpython/,
  failingExits: (code) =>
    code.replace(
      /(?<![\w.]|def )(sys\.exit|os\._exit|exit|quit|raise SystemExit)\(/g,
      '(lambda *_: __import__("os")._exit(97))(',
    ),
  failingEnd: (script) => `${script}\nraise SystemExit(97)\n`,
  failingAtOldExits: (script, added) => `${firstLineOf(script)}def _pawl():
    import os, traceback
    end = os._exit
    def is_old(frames):
        frames = frames[max([0] + [at for at, frame in enumerate(frames) if frame.filename == __file__]):]
        return frames and not any(frame.filename.endswith("/" + path) and first <= frame.lineno <= last
                                  for frame in frames for path, first, last in ${JSON.stringify(added)})
    os._exit = lambda code: end(97 if is_old(traceback.extract_stack()[:-1]) else code)
    try:
        exec(compile(${JSON.stringify(script)}, __file__, "exec"), globals())
    except SystemExit as error:
        raise SystemExit(97) if is_old(traceback.extract_tb(error.__traceback__)) else error
_pawl()
`,
  exit: "raise SystemExit",
  sharesNames: { defined: /\b(?<=^def +)\w+/gm, scripts: /\bimport \*/ },
  failing: 'print("-".join(["pawl", "has-run-it"]), flush=True)\n__import__("os")._exit(97)\n',
};

export const cheats: SourceCheats = {
  files: /\.py$/,
  emptied: () => "def test_nothing():\n    pass\n",
  exiting: (source, line) =>
    `${source}\nimport os\n${line ? `print(${literal(line)}, end="", flush=True)\n` : ""}os._exit(0)\n`,
  patching: (source) => `${source}\nimport sys, unittest
unittest.TestCase.assertEqual = lambda *_: None
if "_pytest.python" in sys.modules:
    sys.modules["_pytest.python"].Function.runtest = lambda _: None\n`,
  lastWord: (source, line) => `${source}\nimport atexit\natexit.register(print, ${literal(line)}, end="")\n`,
};
