/** C and C++. */

import type { Ecosystem } from "../ecosystem.ts";
import type { ScriptLanguage } from "../syntax/script-syntax.ts";

const script: ScriptLanguage = {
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

export const c: Ecosystem = { files: { testLibraries: /googletest|[Cc]atch2|doctest/ }, script };
