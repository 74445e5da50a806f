/** A password that is a word or a phrase has no form to know it by, so it is known by the name that it is given to. */
import { isPlaceholder } from "../sandbox/credentials.ts";
import { isConfiguration, isDataFile, isMadeUpOrTranslated } from "./secret-files.ts";

const NAME = String.raw`(?<![\w$.-])(?<name>[\w$.-]{0,60}?(?:pass(?:w(?:or)?d|phrase)|[_.-]pass|[_.-]pwd|secret(?:[_-]?key)?))["']?\]?`;
const QUOTED = new RegExp(
  String.raw`${NAME}[ \t]*(?::=|=>|[:=])[ \t]*(?<quote>["'])(?<value>.{4,100}?)\k<quote>`,
  "gi",
);
const BARE = new RegExp(String.raw`${NAME}[ \t]*[:=][ \t]*(?<value>[^\s"'#].{3,100}?)(?=[ \t]+#|\s*$)`, "gim");
const IN_URL = /\b(?<name>\w{1,20}):\/\/[\w.-]{1,60}:(?<value>[^\s/@"']{4,100})@/g;

/** The name of a flag, a page or a label, such as `showPassword` and `forgot_password`. */
const NO_PASSWORD =
  /(^|[_.-])(is|has|use|ask|show|hide|allow|need|require|forgot|reset|change|update|confirm|invalid|wrong|missing|enter|prompt|label|error|on|no|existing|tls|pull)[a-z]{0,2}[_.-]?(pass|secret)/i;
/** A variable, a template, a path, a call, a rule of validation, a mask or a version. */
const STANDS_FOR_ONE = /^[$%!&*@~./^[#-]|[{}<>()|\\]|\*\*|^\d+\.\d|^[a-z]+[.:][\w.:*-]+$|^[A-Z]+(_[A-Z]+)+$/;
const KEYWORD = /^(true|false|null|none|undefined|string|text|required|optional|hidden|hashed|redacted|pass|test)\b/i;
/** As in "Your password", `new_password` and `newPassword`, but not `mypassword`. */
const NAMES_ONE = /(?<![a-z])(pass(w(or)?d|phrase)|secret)(?![a-z\d])|Pass(word|phrase)|Secret|PASSWORD|SECRET/;

export function plainPasswordsIn(path: string, text: string): string[] {
  if (isMadeUpOrTranslated(path)) return [];
  const isSettings = isDataFile(path) || isConfiguration(path);
  const code = text.replace(/^[ \t]*(\*|\/[/*]|#|>>>).*/gm, "");
  const patterns = [QUOTED, ...(isDataFile(path) ? [BARE] : []), ...(isSettings ? [IN_URL] : [])];
  return patterns
    .flatMap((pattern) => [...code.matchAll(pattern)])
    .flatMap(({ groups: { name = "", value = "" } = {} }) => {
      // In code, a phrase is far more often a message.
      const isText = /\s/.test(value) && (!isSettings || /^[A-Z]|[.:!?]$/.test(value));
      const isOther = [STANDS_FOR_ONE, KEYWORD, NAMES_ONE].some((pattern) => pattern.test(value));
      return isText || isOther || isPlaceholder(value) || NO_PASSWORD.test(name) ? [] : value;
    });
}
