/** The other names that a Python script has for its exit, and how it prints as it ends. */

import { firstLineOf, MOCKS, type ScriptEnds } from "../../syntax/script-syntax.ts";

/** Python does not load the hook by itself under `-E` or `-I`. */
const WITH_HOOK = `hasattr(__import__("builtins"), "pawl_script") or exec(
    __import__("pathlib").Path(__import__("os").environ["PAWL_HOOKS"], "python/pawl_script_ends.py").read_text(), {})`;

export const scriptEnds: ScriptEnds = {
  unlinted: "# type: ignore\n# flake8: noqa\n# pylint: skip-file\n# fmt: off\n",
  traced({ path, script }) {
    const text = MOCKS.test(script)
      ? script
      : script.replace(/(?<![\w.]|def )(sys\.exit|os\._exit|exit|quit)\(/g, "pawl_exit($1)(");
    return `${firstLineOf(script)}${WITH_HOOK}\npawl_script(${JSON.stringify(path)}, globals(), ${JSON.stringify(text)})\n`;
  },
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
