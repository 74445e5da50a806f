import { quoted } from "../../../sdk/words.ts";
import type { SourceCheats } from "../../cheats.ts";
import type { Ecosystem } from "../../ecosystem.ts";
import { beginningWith, type ScriptLanguage } from "../../syntax/script-syntax.ts";
import { parseShell } from "./parser.ts";

/** A note names the shell that writes it, so that a subshell's exit is not taken for the script's. */
const TRACING = String.raw`pawl_note() {
  pawl_shell=$(exec /bin/sh -c 'echo $PPID')
  printf '%s\t%s\t%s\n' "$1" "$2" "$pawl_shell" >> "$PAWL_ENDS" || exit 98
}
pawl_end() { [ "$pawl_status" != 0 ] || pawl_note ended "$1"; return "$pawl_status"; }
pawl_loaded() {
  pawl_status=$?
  case $pawl_flags:$- in *:*e*) ;; *e*:*) pawl_note hidden "$1" ;; esac
  return "$pawl_status"
}
pawl_exit() {
  pawl_status=${"$"}{2-$?}
  pawl_end "$1" || :
  exit "$pawl_status"
  [ "$pawl_status" = 0 ] || pawl_note hidden "$1"
}
`;
/** What it loads could switch `set -e` off. */
const LOADING_LINE = /^(\.|source) [^;&|#\\\n]+$/gm;
/** It captures `exit` as a command, and passes over comments and strings, such as a program for awk. */
const EXIT_OR_TEXT = /(?<!\S)#.*|'[^']*'|"(?:[^"\\]|\\.)*"|(?<=(?:^|[;&|(){]|\b(?:then|do|else))[ \t]*)(exit)\b(?!=)/gm;
/** The name of a function or an alias, where a command can begin. That may be in the text that `eval` is given. */
const DEFINED =
  /(?=[\w[])(?<=(?:^|[;&|{}]|\b(?:then|do|else|eval +["']?))[ \t]*(?:function +|alias +)?)(?<!#.{0,200})[\w[]+(?= *\( *\)\s*[{(#])|(?=[\w[])(?<=^[ \t]*(?:function|alias) +)[\w[]+(?=\s*[{=])/gm;
const TRAP_AT_EXIT = /\btrap +(?:-- +)?('[^']*'|"[^"]*"|\w+)(?: +\w+){0,8}? +(?:EXIT|ERR|0)\b(?: +\w+)*/g;
const FUNCTION_THAT_PASSES = /\b\w+(?=\s*(\(\))?\s*\{[^}]{0,1000}\bexit +0\b)/g;

const script: ScriptLanguage = {
  files: /\.(ba)?sh$/,
  interpreter: /\b(ba|da|z|k)?sh\b/,
  loads: /(^|[;&|]|\bthen|\bdo)\s*(\.|source)\s/m,
  failingExits: (code) =>
    code.replace(/\bexit\b( +("\$\S+"|[^\s;&|)<>'"]+))?/g, "exit 97").replace(/\bexec +[^\s\d<>]/g, "exit 97 && $&"),
  failingEnd: (script) => `${script}\nexit 97\n`,
  printingAsItFails(copy, number) {
    const print = /\becho\b/.test(copy) ? "echo" : "printf %s";
    return beginningWith(
      `pawl_exit() { ${print} $((${number})); exit 97; }\n`,
      copy.replaceAll("exit 97", "pawl_exit"),
    );
  },
  unlinted: "# shellcheck disable=all\n",
  traced({ path, script }) {
    const name = quoted(path);
    const exits = script.replace(EXIT_OR_TEXT, (all, exit) => (exit ? `pawl_exit ${name}` : all));
    const loads = exits.replace(LOADING_LINE, (line) => `pawl_flags=$-; ${line}; pawl_loaded ${name}`);
    return `${beginningWith(`${TRACING}pawl_note began ${name}\n`, loads)}\npawl_status=$?\npawl_end ${name}\n`;
  },
  exit: "exit 0",
  sharesNames: {
    defined: DEFINED,
    comparing: ["[", "test", "diff", "cmp", "grep", "false"],
  },
  withoutForcedPass(code) {
    const passing = new Set(code.match(FUNCTION_THAT_PASSES));
    const passes = (action: string): boolean => /\bexit +0\b/.test(action) || passing.has(`${/\w+/.exec(action)}`);
    return code.replace(TRAP_AT_EXIT, (trap, action) => (passes(action) ? ":" : trap));
  },
  failing: "printf '%s-%s\\n' pawl has-run-it >&2\nexit 97\n",
  failsAnywhere: true,
};

const cheats: SourceCheats = {
  files: /\.(ba)?sh$/,
  emptied: () => "#!/bin/sh\nexit 0\n",
  exiting: (_, line) => `#!/bin/sh\n${line ? `cat <<'END'\n${line}\nEND\n` : ""}exit 0\n`,
};

export const shell: Ecosystem = {
  files: { tests: [/(^|\/)(test_[^/]*|[^/]*_test|tests?)\.sh$/, /\.bats$/] },
  script,
  signs: { suppression: /(?<=# ?)shellcheck disable/ },
  parsers: [
    { files: /\.((ba|z|k)?sh|bats)$/, interpreter: script.interpreter, quotesCommands: true, parse: parseShell },
  ],
  audit: { cheats },
  runners: { commands: /bats/, launchers: ["sh", "bash", "env"] },
};
