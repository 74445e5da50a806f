/** A password that is a word or a phrase has no form to know it by, so it is known by the name that it is given to. */
import { isPlaceholder } from "../sandbox/credentials.ts";
import { isConfiguration, isDataFile, isMadeUpOrTranslated } from "./secret-files.ts";

const SERVICE = "db|database|sql|pg|redis|mongo|mq|smtp|e?mail|ftp|ssh|ldap|proxy|auth|admin|root|user";
const NAME = String.raw`(?<![\w$.-])(?<name>[\w$.-]{0,60}?(?:pass(?:w(?:or)?d|phrase)|(?:${SERVICE})[_.-]?(?:pass|pwd)|secret(?:[_-]?key)?)|pass)`;
const IN_QUOTES = String.raw`(?<quote>["'])(?<value>(?:(?!\k<quote>).){4,100})\k<quote>`;
const pattern = (source: string): RegExp => new RegExp(source, "gim");

const ANYWHERE = [
  pattern(String.raw`${NAME}["']?\]?(?:: *\w+ +(?==))?[ \t]*(?::=|=>|[:=])[ \t]*${IN_QUOTES}`),
  // As in `PGPASSWORD=word psql`, and `environ.get("DB_PASSWORD", "word")`.
  /\b(?<name>[A-Z_]{0,60}(PASSWORD|PASSWD|SECRET))=(?<value>[^\s"'`,;]{4,100})(?=\s|$)/gm,
  /\((?<quote>["'])(?<name>[A-Z_]{0,60}(PASSWORD|SECRET(_KEY)?))\k<quote>, *(?<other>["'])(?<value>[^"']{4,100})\k<other>/g,
  /\b\w{1,20}:\/\/(?<user>[\w.-]{1,60}):(?!\k<user>@)(?<value>[^\s/@"']{4,100})@(?!example\.|host\b)/g,
  /;\s*(?<name>Password|Pwd)=(?<value>[^;"'\s]{4,100})/g,
];
const IN_DATA = [
  pattern(String.raw`^[ \t-]*${NAME}[ \t]*[:=][ \t]*(?<value>[^\s"'#].{3,100}?)(?=[ \t]+#|\s*$)`),
  pattern("<(?<name>password)>(?<value>[^<]{4,100})<"),
];

/** The name of a flag, a page or a label, such as `showPassword` and `forgot_password`. */
const NO_PASSWORD =
  /(^|[_.-])(is|has|use|ask|show|hide|allow|need|require|forgot|reset|change|update|confirm|invalid|wrong|missing|enter|prompt|label|error|on|no|existing|tls|pull)[a-z]{0,2}[_.-]?(pass|secret)/i;
/** A variable, a template, a path, a call, a rule of validation, a mask or a version. */
const STANDS_FOR_ONE =
  /^[$%!&*@~./^[#-]|[{}<>()|\\]|\*\*|^\d+\.\d|^[a-z]+:[\w.:*-]+$|^\w+(\.\w+){2}|^[A-Z]+(_[A-Z]+)+$/;
/** A type, a state, an icon, or a default that everybody knows. */
const KEYWORD =
  /^(true|false|null|none|undefined|string|text|required|optional|hidden|hashed|redacted|pass|pwd|test|lock|admin|root|guest|postgres(ql)?|local(host)?|development)\b/i;
/** As in "Your password", `new_password` and `newPassword`, but not `mypassword`. */
const NAMES_ONE = /(?<![a-z])(pass(w(or)?d|phrase)|secret)(?![a-z\d])|Pass(word|phrase)|Secret|PASSWORD|SECRET/;
/** Outside configuration, a label is far more likely than a password that reads like one. */
const LABEL = /^\p{Lu}[\p{L}' ,-]*[.:!?]?$|\s.*[.:!?]$/u;

export function plainPasswordsIn(path: string, text: string): string[] {
  if (isMadeUpOrTranslated(path)) return [];
  // A notebook's cells are strings of JSON.
  const code = text.replaceAll('\\"', '"').replace(/^[ \t]*(\*|\/[/*]|#|>>>).*/gm, "");
  const isData = isDataFile(path) || path.endsWith(".txt");
  const tellsPassFromFail = /\bfail(ed)?["']?\s*[:=]/i.test(code);
  const isPassword = ({ name = "", value = "" }: Partial<Record<string, string>>): boolean => {
    if (NO_PASSWORD.test(name) || (/^pass$/i.test(name) && tellsPassFromFail)) return false;
    // Kubernetes refers to a secret by its name.
    if (name === "secret" && isData && /^[a-z]+(-[a-z]+)+$/.test(value)) return false;
    if (LABEL.test(value) && !isConfiguration(path) && (/\s/.test(value) || !isData)) return false;
    return !isPlaceholder(value) && ![STANDS_FOR_ONE, KEYWORD, NAMES_ONE].some((other) => other.test(value));
  };
  return [...ANYWHERE, ...(isData ? IN_DATA : [])]
    .flatMap((one) => [...code.matchAll(one)])
    .flatMap(({ groups = {} }) => (isPassword(groups) && groups.value) || []);
}
