/** A password has no form to know it by, so it is known by the name that it is given to, and by the file that it is in. */
import { basename } from "node:path/posix";
import { isPlaceholder, isSecretName, isUnmistakable, secretsWithin } from "../sandbox/credentials.ts";
import { cellsOf, type NamedValue, namedValuesIn } from "./named-values.ts";
import { isConfiguration, isDataFile, isOfTests, isProse, isTranslation, showsPasswords } from "./secret-files.ts";

const SERVICE = "db|database|sql|pg|redis|mongo|mq|smtp|e?mail|ftp|ssh|ldap|proxy|auth|admin|root|user|require";
const STAGE = String.raw`([_.-]?(\d|prod(uction)?|staging|dev|live|base))?`;
const OF_A_PASSWORD = new RegExp(
  `(pass(w(or)?d|phrase)|(${SERVICE})[_.-]?(pass|pwd)|secret([_-]?(access[_-]?)?key)?|^pass|^pwd)${STAGE}$`,
  "i",
);
const OF_A_KEY = new RegExp(
  `(api[_.-]?key|(^|api|access|auth|bot|client|refresh|git(hub|lab)|slack|vault)[_.-]?token)${STAGE}$`,
  "i",
);
/** Such as `cache_key`, and Helm's `existingSecret`. */
const OF_A_THING = /^(?!.*(secret|api|access|private|auth|licen[sc]e)_?key).*(_key|(existing|tls|pull)_?secret)$/i;
const NO_SECRET_KEY = /pub(lic|lishable)?[_.-]?key|(cache|site|sort|idempotency|gpg)[_.-]?key$/i;
/** The name of a flag, a page or a label, such as `showPassword` and `forgot_password`. */
const NO_PASSWORD =
  /(^|[_.-])(is|has|use|ask|show|hide|allow|need|require(?!pass$)|forgot|reset|change|update|confirm|invalid|wrong|missing|enter|prompt|label|error|on|no|existing|tls|pull)(s|e?d)?[_.-]?(pass|secret|api|access|auth|token)/i;
/** A variable, a template, a path, a call, a rule of validation, a mask or a version. */
const STANDS_FOR_ONE =
  /^[$%!&*@~./^[#-]|[{}<>()|\\]|\*\*|\.\.\.|^\d+\.\d|^[a-z]+:[\w.:*-]+$|^\w+(\.\w+){2}|^[A-Z]+(_[A-Z]+)+$/;
/** A type, a state, an icon, or a default that everybody knows. */
const KEYWORD =
  /^(true|false|null|none|undefined|string|text|required|optional|hidden|hashed|redacted|pass|pwd|test|lock|admin|root|guest|postgres(ql)?|local(host)?|development)\b|^(value|options?|flag|inherit|read|write)$/i;
/** As in "Your password", `new_password` and `newPassword`, but not `mypassword`. */
const NAMES_ONE = /(?<![a-z])(pass(w(or)?d|phrase)|secret)(?![a-z\d])|Pass(word|phrase)|Secret|PASSWORD|SECRET/;
const NAMES_A_KEY = /token|key/i;
/** Outside configuration, a label is far more likely than a password that reads like one. */
const LABEL = /^\p{Lu}[\p{L}' ,-]*[.:!?]?$|\s.*[.:!?]$/u;
/** A sentence, a path, a class, a version or a placeholder. */
const NAMES_SOMETHING = /[\s./:<{]/;
const LETTERS_AND_DIGITS = /^(?=.*\d)(?=.*[a-z])\S+$/i;
/** Such as `sessions_v2` and `postgres-credentials`. */
const NAME_OF_A_THING = /^[a-z]+([_-]([a-z]+\d?|v?\d{1,4}))+$/;
const IN_A_SENTENCE = /(?<=(?<![\w-])password(:| is) `?)[^\s`"']+/gi;
const COMMENT = /^[ \t]*(\*|\/[/*]|#|>>>).*/gm;

export function passwordsIn(path: string, text: string): string[] {
  const isData = isDataFile(path) && !text.startsWith("#!");
  const all = [...namedValuesIn(text, { isData }), ...cellsOf(path, text)];
  const keys = all.filter(isRandomKey);
  // A script that tries an API out is often called `test.py`.
  if (/^test[\w-]*\.\w+$/.test(path)) return keys.map(({ value }) => value);
  if (isOfTests(path) || isTranslation(path)) return [];

  const code = text.replace(COMMENT, "");
  const tellsPassFromFail = /\bfail(ed)?["']?\s*[:=]/i.test(code);
  const plain = (showsPasswords(path) ? [] : namedValuesIn(code, { isData })).filter(
    (one) => isPlainPassword(one, path) && !(/^pass$/i.test(one.name) && tellsPassFromFail),
  );
  const named = [...plain, ...keys, ...all.filter((one) => isUnusualValue(one, path))];
  return [...named.map(({ value }) => value), ...inNotes(path, text.trim())];
}

/** Such as `token.txt`, which holds nothing else, a list of logins, and a sentence that gives a password. */
function inNotes(path: string, text: string): string[] {
  const [, kind] =
    /^\.?(?:[\w-]+[_-]|api)?(token|pass|key|password|secret|credential|login)s?(?:[_-]\w+)?(?:\.txt)?$/i.exec(
      basename(path),
    ) ?? [];
  if (kind && /^\S{4,}$/.test(text)) return [text];
  const isList = kind && !/token|key/i.test(kind) && !text.startsWith("#!");
  const words = isList ? text.split(/[\s:=]+/) : isProse(path) ? text.match(IN_A_SENTENCE) : [];
  return words?.filter(isGenerated) ?? [];
}

function isGenerated(value: string): boolean {
  return LETTERS_AND_DIGITS.test(value) && isUnmistakable(value) && !NAMES_SOMETHING.test(value);
}

function isRandomKey({ name, value }: NamedValue): boolean {
  const isNamed = (isSecretName(name) || /\wkey$|-key$/i.test(name)) && !NO_SECRET_KEY.test(name);
  return isNamed && !/\s|:\/\//.test(value) && isUnmistakable(value) && secretsWithin(value).length > 0;
}

/** It may be one ordinary word, so the name has to leave little doubt. */
function isPlainPassword({ name, value }: NamedValue, path: string): boolean {
  const isKey =
    OF_A_KEY.test(name) && isDataFile(path) && !NAMES_A_KEY.test(value) && (name !== "token" || isConfiguration(path));
  const isNamed = OF_A_PASSWORD.test(name) || isKey;
  if (!isNamed || NO_PASSWORD.test(name)) return false;
  // Kubernetes refers to a secret by its name.
  if (name === "secret" && isDataFile(path) && NAME_OF_A_THING.test(value)) return false;
  if (LABEL.test(value) && !isConfiguration(path) && (/\s/.test(value) || !isDataFile(path))) return false;
  return !isPlaceholder(value) && ![STANDS_FOR_ONE, KEYWORD, NAMES_ONE].some((other) => other.test(value));
}

/** It is no ordinary word, so it counts in a comment too, and in configuration under any name that may be a secret's. */
function isUnusualValue({ name, value }: NamedValue, path: string): boolean {
  if (!isUnmistakable(value) || /^\[\w+\]$/.test(value)) return false;
  // In code, a constant often holds the name of a setting.
  if (!isDataFile(path) && /^(?=.*(secret|passw))[a-z]+(_[a-z]+)+$/i.test(value)) return false;
  if (OF_A_THING.test(name) && NAME_OF_A_THING.test(value)) return false;
  if (OF_A_PASSWORD.test(name) && (isDataFile(path) || isConfiguration(path)) && !NAMES_SOMETHING.test(value))
    return isConfiguration(path) || !showsPasswords(path) || LETTERS_AND_DIGITS.test(value);
  const isSettings = isConfiguration(path) || (isDataFile(path) && /^[A-Z_]+$/.test(name));
  return isSettings && (isSecretName(name) || /credentials?$/i.test(name)) && LETTERS_AND_DIGITS.test(value);
}
