import { basename } from "node:path/posix";
import { quoted } from "../../sdk/words.ts";
import type { SourceCheats } from "../cheats.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { beginningWith, firstLineOf, type ScriptLanguage } from "../syntax/script-syntax.ts";

const script: ScriptLanguage = {
  files: /\.(ba)?sh$/,
  interpreter: /\b(ba|da|z|k)?sh\b/,
  loads: /(^|[;&|]|\bthen|\bdo)\s*(\.|source)\s/m,
  failingExits: (code) =>
    code.replace(/\bexit\b( +("\$\S+"|[^\s;&|)<>'"]+))?/g, "exit 97").replace(/\bexec +[^\s\d<>]/g, "exit 97 && $&"),
  failingEnd: (script) => `${script}\nexit 97\n`,
  printingAsItFails(copy, number) {
    const [first, print] = [firstLineOf(copy), /\becho\b/.test(copy) ? "echo" : "printf %s"];
    const rest = copy.slice(first.length).replaceAll("exit 97", "pawl_exit");
    return `${first}pawl_exit() { ${print} $((${number})); exit 97; }\n${rest}`;
  },
  unlinted: "# shellcheck disable=all\n",
  // A subshell keeps the shell, its flags and `$0`. Only the supervisor must outlast a failure.
  supervised: ({ id, path, script, failing }) =>
    beginningWith(
      String.raw`pawl_report() { printf 'script\t%s\t%s\t%s\n' "$@" >> "$PAWL_ENDS" || exit 98; }
if [ -n "${"$"}{pawl_flags-}" ]; then pawl_report ${id} inside
elif [ "$(basename -- "$0")" != ${quoted(basename(path))} ]; then pawl_report ${id} loaded "$0"
else
  pawl_report ${id} began
  pawl_flags=-$-
  set +e
  (case $pawl_flags in *e*) set -e; esac; eval ${quoted(failing)})
  pawl_report ${id} $?
  exit 0
fi
`,
      script,
    ),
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
  audit: { cheats },
  runners: { commands: /bats/, launchers: ["sh", "bash", "env"] },
};
