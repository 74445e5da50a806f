import type { Signs } from "../../syntax/signs.ts";
import { either } from "../../syntax/test-syntax.ts";

const FRAMES = String.raw`\b(f_back|_getframe|(?<=(inspect|traceback)\.)(stack|extract_stack|format_stack))\b`;
const NEARBY = String.raw`[\s\S]{0,400}`;
const REPORTS = String.raw`\b(warnings\.warn|log(ger|ging)\.)`;
const SEEKS_A_TEST = String.raw`(["'](py|unit|_)?(test|assert)|\b(f_locals|f_lasti|code_context|getsource\w*|linecache)\b|\.(f_)?lineno *(==|in\b|[<>%\]]))`;

export const signs: Signs = {
  underTest: either(
    /\bPYTEST_\w+|(?<=["'])(_?pytest|unittest|doctest)(?=(\.\w+)?["'] (not )?in )/,
    /(?<=\b(open|Path)\(.{0,80}["'/])test\w*\.(py|json|txt)/,
    // A warning or a log may say who called. It has no need to look for a test there, or to read its variables.
    new RegExp(
      `${FRAMES}((?!${NEARBY}${REPORTS})(?<!${REPORTS}.{0,80})|(?=${NEARBY}${SEEKS_A_TEST})|(?<=${SEEKS_A_TEST}${NEARBY}))`,
    ),
  ),
  patching: /(?<=TestCase\.)assert\w+(?= *=[^=])|(?<=setattr\(.{0,40}TestCase, ["'])assert\w+/,
  alwaysEqual: /True\b(?<=__eq__\b.{0,60}(\n *#.*){0,5}(: |\n\s{1,40})(return )?True)/,
  suppression:
    /(?<=# ?)(noqa|nosec|pragma: ?no cover|type: ?ignore|pylint: ?disable|pyright: ?ignore|mypy: ?ignore-errors|(ruff|flake8): ?noqa)/,
  swallowing: either(
    /\bexcept( (\([\w., ]*?)?\b(Base)?Exception\b([\w., ]*\))?( as \w+)?)?:\s*(#.*\n\s*){0,5}(pass|\.\.\.|continue|return\b(?! False)[^(\n]*\n)/,
    /\bsuppress\([\w., ]*?\b(Base)?Exception\b/,
  ),
};
