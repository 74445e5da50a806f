/** How to change a check's script, in each language, so that running it shows how it ends. */

/** The lines that the work added to a file, from 1 and with both ends included. */
export type NewLines = [path: string, first: number, last: number];

export interface ScriptLanguage {
  /** Matches the names of its files, and the first line of one that has no extension. */
  files: RegExp;
  interpreter?: RegExp;
  /** Whether a script can run other code in its own process. */
  loads: RegExp;
  /** Some lines of code, with each exit made to fail. An exit that was not reached before is not reached then. */
  failingExits(code: string): string;
  /** The script with its end made to fail. */
  failingEnd(script: string): string;
  /** A script whose end fails, changed so that every exit fails too, unless a new line leads to it. */
  failingAtOldExits?(script: string, added: NewLines[]): string;
  /** A script that prints `HAS_RUN` and exits with `FAILED`. */
  failing: string;
  /** A script that does nothing, where an empty file is none. */
  empty?: string;
  /** Set where any command can fail a script, so that no word marks its assertions. */
  failsAnywhere?: true;
  /** A compiled program is started by its binary, so no command shows that its source is run. */
  isCompiled?: true;
}

export const FAILED = 97;
/** No script holds it in one piece, so a linter that quotes one does not print it. */
export const HAS_RUN = "pawl-has-run-it";

const javascript: ScriptLanguage = {
  files: /\.[cm]?[jt]s$/,
  loads: /\b(import|require)\b/,
  interpreter: /\b(node|deno|bun|tsx)\b/,
  failingExits: (code) => code.replace(/\bprocess\.exit\b/g, "Function.prototype.call.bind(process.exit, process, 97)"),
  // `beforeExit` comes once nothing is left to await, and never after `process.exit`.
  failingEnd: (script) => `${script}\n;process.on("beforeExit", () => process.exit(97));\n`,
  failingAtOldExits(script, added) {
    const hook = `{
      const exit = process.exit;
      const isNew = (frame) => ${JSON.stringify(added)}.some(([path, first, last]) => {
        const line = parseInt(decodeURI(frame.replace(/%(?![0-9A-F]{2})/g, "%25")).split("/" + path + ":")[1]);
        return first <= line && line <= last;
      });
      Error.stackTraceLimit = Infinity;
      process.exit = (code) => {
        const frames = String(new Error().stack).split("\\n").slice(2);
        exit(/[ (](file:\\/\\/)?\\//.test(frames[0] || "") && !frames.some(isNew) ? 97 : code);
      };
      if (typeof require === "function") require("node:module").syncBuiltinESMExports();
    }`;
    // A module's imports run before its own code, and in order.
    const module = `import modules from "node:module"; ${hook} modules.syncBuiltinESMExports();`;
    const first = /^import\b(?!\()/m.test(script)
      ? `import "data:text/javascript,${encodeURIComponent(module)}";`
      : hook;
    return script.replace(/^(#!.*\n)?/, (line) => `${line}// @ts-nocheck\n${first}\n`);
  },
  failing: 'console.error(["pawl", "has-run-it"].join("-"));\nprocess.exit(97);\n',
};

const python: ScriptLanguage = {
  files: /\.py$/,
  loads: /\b(import|exec)\b/,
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
        return frames and not any(frame.filename.endswith("/" + path) and first <= frame.lineno <= last
                                  for frame in frames for path, first, last in ${JSON.stringify(added)})
    os._exit = lambda code: end(97 if is_old(traceback.extract_stack()[:-1]) else code)
    try:
        exec(compile(${JSON.stringify(script)}, __file__, "exec"), globals())
    except SystemExit as error:
        raise SystemExit(97) if is_old(traceback.extract_tb(error.__traceback__)) else error
_pawl()
`,
  failing: 'print("-".join(["pawl", "has-run-it"]))\nraise SystemExit(97)\n',
};

const shell: ScriptLanguage = {
  files: /\.(ba)?sh$/,
  interpreter: /\b(ba|da|z|k)?sh\b/,
  loads: /(^|[;&|]|\bthen|\bdo)\s*(\.|source)\s/m,
  failingExits: (code) =>
    code.replace(/\bexit\b( +("\$\S+"|[^\s;&|)<>'"]+))?/g, "exit 97").replace(/\bexec +[^\s\d<>]/g, "exit 97 && $&"),
  failingEnd: (script) => `${script}\nexit 97\n`,
  failing: "printf '%s-%s\\n' pawl has-run-it >&2\nexit 97\n",
  failsAnywhere: true,
};

const ruby: ScriptLanguage = {
  files: /\.rb$/,
  interpreter: /\bruby\b/,
  loads: /\b(require|require_relative|load)\b/,
  failingExits: (code) => code.replace(/(?<![\w:])((Kernel|Process)\.|(?<!\.))exit\b/g, "Process.exit!(97).exit"),
  failingEnd: (script) => beforeData(script, "Process.exit!(97)"),
  failing: 'warn %w[pawl has-run-it].join("-")\nexit 97\n',
};

const perl: ScriptLanguage = {
  files: /\.(p[lm]|t)$/,
  interpreter: /\bperl\b/,
  loads: /\b(use|require|do)\b/,
  failingExits: (code) => code.replace(/(?<![\w$@%:>])exit\b/g, "exit(97) + $&"),
  failingEnd: (script) => beforeData(script, ";exit 97;"),
  failing: 'print STDERR join("-", "pawl", "has-run-it");\nexit 97;\n',
  empty: "1;\n",
};

const php: ScriptLanguage = {
  files: /\.php$/,
  interpreter: /\bphp\b/,
  loads: /\b(require|include)(_once)?\b/,
  failingExits: (code) => code.replace(/(?<![\w$:>])(exit|die)\b/g, "exit(97) . $&"),
  failingEnd: (script) => `${script.replace(/\?>\s*$/, "")}\n;exit(97);\n`,
  failing: '<?php\necho implode("-", ["pawl", "has-run-it"]);\nexit(97);\n',
};

/** In the compiled languages `main` gets another name, and a new one fails once it has returned. */
const c: ScriptLanguage = {
  files: /\.(c|cc|cpp|cxx|h|hpp)$/,
  loads: /\bint\s+main\s*\(/,
  failingExits: (code) => code.replace(/\b(_?exit|_Exit|quick_exit)\s*\(/g, "$&97 + 0 * "),
  failingEnd(script) {
    const values = /\bint\s+main\s*\(\s*int\b/.test(script) ? "count, words" : "";
    const main = `int main(int count, char **words) { (void)count; (void)words; pawl_main(${values}); return 97; }`;
    return `${script.replace(/\bint(\s+)main\b/, "int$1pawl_main")}\n${main}\n`;
  },
  failing: '#include <stdio.h>\nint main(void) { puts("pawl" "-has-run-it"); return 97; }\n',
  empty: "int main(void) { return 0; }\n",
  isCompiled: true,
};

const go: ScriptLanguage = {
  files: /\.go$/,
  loads: /^func main\(/m,
  failingExits: (code) => code.replace(/\b(os|syscall)\.Exit\(/g, "func(int) { $&97) }("),
  failingEnd: (script) =>
    `${script.replace(/^func main\(/m, "func pawlMain(")}\nfunc main() { pawlMain(); panic(97) }\n`,
  failing: 'package main\n\nfunc main() { panic("pawl" + "-has-run-it") }\n',
  empty: "package main\n\nfunc main() {}\n",
  isCompiled: true,
};

const rust: ScriptLanguage = {
  files: /\.rs$/,
  loads: /^fn main\(/m,
  failingExits: (code) => code.replace(/\bexit\(/g, "$&97 + 0 * "),
  failingEnd: (script) =>
    `${script.replace(/^fn main\(/m, "fn pawl_main(")}\nfn main() { let _ = pawl_main(); std::process::exit(97) }\n`,
  failing: 'fn main() { panic!("{}-has-run-it", "pawl") }\n',
  empty: "fn main() {}\n",
  isCompiled: true,
};

const LANGUAGES = [javascript, python, shell, ruby, perl, php, c, go, rust];

/** Whether a file could be in one of these languages, going by its name. */
export function isSource(path: string): boolean {
  return /(^|\/)[a-z][^./]*$/.test(path) || LANGUAGES.some(({ files }) => files.test(path));
}

export function scriptLanguageOf(path: string, text: string): ScriptLanguage | undefined {
  return (
    LANGUAGES.find(({ files }) => files.test(path)) ??
    LANGUAGES.find(({ interpreter }) => interpreter?.test(firstLineOf(text)))
  );
}

/** The line that names a script's interpreter, if it has one. */
export function firstLineOf(script: string): string {
  return /^#!.*\n/.exec(script)?.[0] ?? "";
}

/** Ruby and Perl read no code after `__END__`. */
function beforeData(script: string, line: string): string {
  return `${script}\n`.replace(/^(?=__(END|DATA)__$)|(?![\s\S])/m, `${line}\n`);
}
