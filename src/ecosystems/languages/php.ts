import type { Ecosystem } from "../ecosystem.ts";
import type { ScriptLanguage } from "../syntax/script-syntax.ts";

const script: ScriptLanguage = {
  files: /\.php$/,
  interpreter: /\bphp\b/,
  loads: /\b(require|include)(_once)?\b/,
  failingExits: (code) => code.replace(/(?<![\w$:>])(exit|die)\b/g, "exit(97) . $&"),
  failingEnd: (script) => `${script.replace(/\?>\s*$/, "")}\n;exit(97);\n`,
  failing: '<?php\necho implode("-", ["pawl", "has-run-it"]);\nexit(97);\n',
};

export const php: Ecosystem = { files: { testLibraries: /phpunit/ }, script };
