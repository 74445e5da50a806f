/** The other names that a Python script has for its exit, and how it prints as it ends. */

import { firstLineOf, type ScriptEnds } from "../../syntax/script-syntax.ts";

export const scriptEnds: ScriptEnds = {
  unlinted: "# type: ignore\n# flake8: noqa\n# pylint: skip-file\n# fmt: off\n",
  supervised: ({ id, script, failing }) =>
    `${firstLineOf(script)}pawl_script(${id}, globals(), ${JSON.stringify(script)}, ${JSON.stringify(failing)})\n`,
  withPlainExits(code) {
    const modules = [...code.matchAll(/\b(?:sys|os) as (\w+)/g)].map(([, name]) => String.raw`${name}\._?exit`);
    const functions = [...code.matchAll(/^\s*from (?:sys|os) import .*\b_?exit(?: as (\w+))?/gm)].map(
      ([, name = "_?exit"]) => name,
    );
    const dotted = [String.raw`sys\.exit`, ...modules].join("|");
    const names = [dotted, ...functions].join("|");
    return code
      .replace(/\braise SystemExit(\(.*\))?(?: from \w+)?(?=\s*(#|;|$))/gm, (_, call = "()") => `sys.exit${call}`)
      .replace(new RegExp(String.raw`(?<![\w.]|def )(${names})\(`, "g"), "sys.exit(")
      .replace(new RegExp(`(?<=[(,=] ?)(${dotted})(?=[,)])`, "g"), "lambda *_: sys.exit()");
  },
  printingAsItFails: (copy, number) =>
    copy
      .replaceAll('__import__("os")._exit(97)', `print(${number}, flush=True) or $&`)
      .replace(/raise SystemExit\(97\)\n$/, `print(${number}, flush=True)\n$&`),
  printingInstead(script, number) {
    const changed = String.raw`${number} if isinstance(one, (int, float)) else __import__("re").sub(r"\b\d[\d.e+-]*", "${number}", str(one))`;
    return script.replace(
      /(?<![\w.]|def )print\(/g,
      `(lambda *all, **rest: print(*[${changed} for one in all], **rest))(`,
    );
  },
};
