import type { Ecosystem } from "../ecosystem.ts";
import type { Format } from "../reports/format.ts";
import type { ScriptLanguage } from "../syntax/script-syntax.ts";
import { beforeData } from "../syntax/script-syntax.ts";
import type { Signs } from "../syntax/signs.ts";
import { either } from "../syntax/test-syntax.ts";

const script: ScriptLanguage = {
  files: /\.(p[lm]|t)$/,
  interpreter: /\bperl\b/,
  loads: /\b(use|require|do)\b/,
  failingExits: (code) => code.replace(/(?<![\w$@%:>])(CORE::)?(exit|exec)\b/g, "exit 97 + 0 * length"),
  failingEnd: (script) => beforeData(script, ";exit 97;"),
  printingAsItFails: (copy, number) => beforeData(copy, `END { print ${number} if $? == 97 }`),
  exit: "exit;",
  failing: 'print STDERR join("-", "pawl", "has-run-it");\nexit 97;\n',
  empty: "1;\n",
};

const signs: Signs = {
  underTest: /HARNESS_ACTIVE|TEST2_ACTIVE|(?<=\$INC\{["'])Test2?\/|(?<=(\$0|\bcaller\b.{0,10}) *[=!]~.{0,60})\\\.t\b/,
  patching: /(?<=(\*|\bsub +)(Test::(More|Builder)|main)::)(ok|is\w*|(un)?like|cmp_ok)\b/,
  suppression: /(?<=## ?)no critic/,
};

/** With `--timer`, the time of day comes first. */
const FILE = /^(?:\[[\d:]+\] )?(\S+\.t) \.{2,} /;
/** It follows the file's name, or has a line of its own after what the file printed. */
const OUTCOME =
  /^(ok( +\d+ ms .*)?$|skipped: |Dubious, test returned |Failed \d+\/\d+ subtests|All \d+ subtests passed|No subtests run)/;

const prove: Format = {
  name: "prove",
  namesScripts: true,
  trigger: either(FILE, OUTCOME),
  parser(report) {
    let file: string | undefined;
    return {
      busy: false,
      line(line) {
        file = FILE.exec(line)?.[1] ?? file;
        const outcome = line.replace(FILE, "");
        if (!file || !OUTCOME.test(outcome)) return;
        const status = outcome.startsWith("ok") ? "passed" : outcome.startsWith("skipped") ? "skipped" : "failed";
        report.coarse();
        report.add({ file: report.locate(file), name: file, status });
        file = undefined;
      },
      end() {},
    };
  },
};

export const perl: Ecosystem = {
  files: { tests: [/(^|\/)x?t\/(.*\.t$|lib\/)|^x?t\/.*\.(p[lm]|sh|lisp)$/] },
  script,
  signs,
  reports: [prove],
};
