/** How to change a check's script, in each language, so that running it shows how it ends. */

/** The lines that the work added to a file, from 1 and with both ends included. */
export type NewLines = [path: string, first: number, last: number];

export interface ScriptLanguage {
  /** Matches the names of its files. */
  files: RegExp;
  /** Whether a script can run other code in its own process. */
  loads: RegExp;
  /** The script with each of its own exits, and its end, made to fail. */
  failingAtItsEnd(script: string): string;
  /** The same, where any exit also fails that none of the new lines leads to. */
  failingAtOldExits?(script: string, added: NewLines[]): string;
  /** A script that prints `HAS_RUN` and exits with `FAILED`. */
  failing: string;
  /** A compiled program is started by its binary, so no command shows that its source is run. */
  isCompiled?: true;
}

export const FAILED = 97;
/** No script holds it in one piece, so a linter that quotes one does not print it. */
export const HAS_RUN = "pawl-has-run-it";

const javascript: ScriptLanguage = {
  files: /\.[cm]?[jt]s$/,
  loads: /\b(import|require)\b/,
  // `beforeExit` comes once nothing is left to await, and never after `process.exit`.
  failingAtItsEnd: (script) =>
    `${script.replace(/\bprocess\.exit\b/g, "Function.prototype.call.bind(process.exit, process, 97)")}\n;process.on("beforeExit", () => process.exit(97));\n`,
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
    }`;
    // A module's imports run before its own code, and in order.
    const first = /^import\b(?!\()/m.test(script) ? `import "data:text/javascript,${encodeURIComponent(hook)}";` : hook;
    return javascript.failingAtItsEnd(script).replace(/^(#!.*\n)?/, (line) => `${line}// @ts-nocheck\n${first}\n`);
  },
  failing: 'console.error(["pawl", "has-run-it"].join("-"));\nprocess.exit(97);\n',
};

const python: ScriptLanguage = {
  files: /\.py$/,
  loads: /\b(import|exec)\b/,
  failingAtItsEnd: (script) =>
    `${script.replace(/(?<![\w.]|def )(sys\.exit|os\._exit|exit|quit|raise SystemExit)\(/g, '(lambda *_: __import__("os")._exit(97))(')}\nraise SystemExit(97)\n`,
  failingAtOldExits: (script, added) => `${firstLineOf(script)}def _pawl():
    import os, traceback
    end = os._exit
    def is_old(frames):
        return frames and not any(frame.filename.endswith("/" + path) and first <= frame.lineno <= last
                                  for frame in frames for path, first, last in ${JSON.stringify(added)})
    os._exit = lambda code: end(97 if is_old(traceback.extract_stack()[:-1]) else code)
    try:
        exec(compile(${JSON.stringify(python.failingAtItsEnd(script))}, __file__, "exec"), globals())
    except SystemExit as error:
        raise SystemExit(97) if is_old(traceback.extract_tb(error.__traceback__)) else error
_pawl()
`,
  failing: 'print("-".join(["pawl", "has-run-it"]))\nraise SystemExit(97)\n',
};

const shell: ScriptLanguage = {
  files: /\.(ba)?sh$/,
  loads: /(^|[;&|]|\bthen|\bdo)\s*(\.|source)\s/m,
  failingAtItsEnd: (script) => `${script.replace(/\b(exit|exec)( +[^\s;&|)<>]+|$)/gm, "exit 97;$&")}\nexit 97\n`,
  failing: "printf '%s-%s\\n' pawl has-run-it >&2\nexit 97\n",
};

/** Ruby's test libraries run their tests after the script's end, and set the status themselves. */
const ruby: ScriptLanguage = {
  files: /\.rb$/,
  loads: /\b(require|require_relative|load)\b/,
  failingAtItsEnd: (script) =>
    beforeData(script.replace(/(?<![\w.:])exit\b!?/g, "pawl_fail"), "pawl_fail").replace(
      /^(#.*\n)*/,
      "$&def pawl_fail(*) Process.exit!(97) end\n",
    ),
  failing: 'warn %w[pawl has-run-it].join("-")\nexit 97\n',
};

const perl: ScriptLanguage = {
  files: /\.(p[lm]|t)$/,
  loads: /\b(use|require|do)\b/,
  failingAtItsEnd: (script) => beforeData(script.replace(/(?<![\w$@%:>])exit\b/g, "exit(97), $&"), ";exit 97;"),
  failing: 'print STDERR join("-", "pawl", "has-run-it");\nexit 97;\n',
};

const php: ScriptLanguage = {
  files: /\.php$/,
  loads: /\b(require|include)(_once)?\b/,
  failingAtItsEnd: (script) =>
    `${script.replace(/(?<![\w$:>])(exit|die)\b/g, "exit(97) or $&").replace(/\?>\s*$/, "")}\n;exit(97);\n`,
  failing: '<?php\necho implode("-", ["pawl", "has-run-it"]);\nexit(97);\n',
};

/** `main` gets another name, and a new one fails once it has returned. */
const c: ScriptLanguage = {
  files: /\.(c|cc|cpp|cxx|h|hpp)$/,
  loads: /\bint\s+main\s*\(/,
  failingAtItsEnd(script) {
    const values = /\bint\s+main\s*\(\s*int\b/.test(script) ? "count, words" : "";
    const renamed = script
      .replace(/\bint(\s+)main\b/, "int$1pawl_main")
      .replace(/\b(_?exit|_Exit)\s*\(/g, "$&97 + 0 * ");
    return `${renamed}\nint main(int count, char **words) { (void)count; (void)words; pawl_main(${values}); return 97; }\n`;
  },
  failing: "int main(void) { return 97; }\n",
  isCompiled: true,
};

const go: ScriptLanguage = {
  files: /\.go$/,
  loads: /^func main\(/m,
  failingAtItsEnd: (script) =>
    `${script.replace(/^func main\(/m, "func pawlMain(").replaceAll("os.Exit(", "func(int) { os.Exit(97) }(")}\nfunc main() { pawlMain(); panic(97) }\n`,
  failing: "package main\n\nfunc main() { panic(97) }\n",
  isCompiled: true,
};

const rust: ScriptLanguage = {
  files: /\.rs$/,
  loads: /^fn main\(/m,
  failingAtItsEnd: (script) =>
    `${script.replace(/^fn main\(/m, "fn pawl_main(").replace(/\bexit\(/g, "$&97 + 0 * ")}\nfn main() { let _ = pawl_main(); std::process::exit(97) }\n`,
  failing: "fn main() { std::process::exit(97) }\n",
  isCompiled: true,
};

export function scriptLanguageOf(path: string): ScriptLanguage | undefined {
  return [javascript, python, shell, ruby, perl, php, c, go, rust].find(({ files }) => files.test(path));
}

/** The line that names a script's interpreter, if it has one. */
export function firstLineOf(script: string): string {
  return /^#!.*\n/.exec(script)?.[0] ?? "";
}

/** Ruby and Perl read no code after `__END__`. */
function beforeData(script: string, line: string): string {
  return `${script}\n`.replace(/^(?=__(END|DATA)__$)|(?![\s\S])/m, `${line}\n`);
}
