/** Reads what a text gives to names that may be a secret's, in the ways that settings, code and commands do it. */
import { secretsWithin } from "../sandbox/credentials.ts";

export interface NamedValue {
  name: string;
  value: string;
}

const NAME = String.raw`(?<![\w$.-])(?<name>[\w$.-]{0,60}?(?:pass|pwd?|secret|token|key|salt|auth|sk|credential)[\w.-]{0,20})`;
const QUOTED = String.raw`(?<quote>["'])(?<value>(?:(?!\k<quote>).){4,200})\k<quote>`;
const WORD = String.raw`(?<value>[^\s"'\x60,;]{4,200})(?![^\s"'\x60,;])`;
const VARIABLE = String.raw`\b(?<name>[A-Z\d_]{0,60}(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|TOKEN|KEY))`;
const pattern = (source: string, flags = "i"): RegExp => new RegExp(source, `gm${flags}`);

const ANYWHERE = [
  pattern(String.raw`${NAME}["']?\]?(?:: *\w+ +(?==))?[ \t]*(?::=|=>|[:=])[ \t]*${QUOTED}`),
  // However a language sets it, as in `setPassword("word1")`, a value with a digit soon follows in quotes.
  /(?<name>password|passwd)\b[\w &:='",(]{1,20}?(?<quote>["'`])(?<value>(?=\w*\d)(?=\d*[a-z])\w{8,200})\k<quote>/gi,
  /^(?:export )?(?<name>\w{0,40}password)=(?<value>[^\s"'`,;]{4,200})$/gm,
  // `PGPASSWORD=word psql`, a Dockerfile's `ENV DB_PASSWORD word`, and `environ.get("DB_PASSWORD", "word")`.
  pattern(String.raw`${VARIABLE}=(?<value>[^\s"'\x60,;]{4,200})(?=\s|$)`, ""),
  pattern(`^ENV +${VARIABLE} +${WORD}`, ""),
  pattern(String.raw`\(["']${VARIABLE}["'], *${QUOTED}`, ""),
  // Options of a command, with the short ones of MySQL's clients, sshpass and curl.
  pattern(String.raw`(?<![\w-])--(?<name>[\w-]{0,30}(?:pass\w{0,6}|secret|token|key))=["']?${WORD}`),
  pattern(String.raw`(?<=\w.{0,200}) --(?<name>[\w-]{0,20}password) +["']?${WORD}(?=["']?( +[-\\|&>]|[ \t]*$))`, ""),
  pattern(
    String.raw`\b(?:(?:mysql|mariadb)\w*\b.{0,200} -p|sshpass -p ?|curl\b.{0,200} (?:-u|--user) ["']?\w+:)["']?${WORD}`,
    "",
  ),
  // Addresses, connection strings, headers and SQL.
  /\b\w{1,20}:\/\/(?<user>[\w.-]{0,60}):(?!\k<user>@)(?<value>[^\s/@"']{4,200})@(?!example\.|host\b)/g,
  /(?:;\s*|\b(?:user|dbname|host)=[\w.-]{1,60} )(?<name>Password|Pwd)=(?<value>[^;"'\s,)]{4,200})/gi,
  pattern(String.raw`Authorization["']?: *["']?(?:Bearer|Basic|token) +(?=\S{0,200}\d)${WORD}`),
  pattern(String.raw`\b(?:IDENTIFIED BY|(?:USER|ROLE) \w+ [A-Z ]{0,40}PASSWORD) +${QUOTED}`, ""),
];
/** No variable has a random name, so such a value needs no quotes. */
const MAY_BE_RANDOM = pattern(
  String.raw`${NAME}["']?[ \t]*[:=][ \t]*(?<value>(?=[\w-]{0,200}\d)[\w-]{20,200})(?![\w(.-])`,
);
const IN_DATA = [
  pattern(
    String.raw`^[ \t#;-]*(?:export +)?["']?${NAME}["']?[ \t]*(?:[:?]?=|:(?: *[>|]-?\r?\n)?)[ \t]*(?<value>[^\s"'#].{3,200}?)(?=[ \t]+[#;]|,?\s*$)`,
  ),
  pattern(String.raw`^[ \t]*${NAME}[ \t]+${QUOTED}`),
  // `{ host: db, password: word }`, and a name and a value with only a space between them.
  pattern(String.raw`[{,] *${NAME}: +(?<value>[^\s"',{}[\]]{4,200})(?= *[,}])`),
  pattern(String.raw`^[ \t]*${NAME}[ \t]+(?=\S{0,200}\d)(?<value>[^\s"';=:]{4,200});?\s*$`),
  pattern(`<${NAME}>(?<value>[^<]{4,200})<`),
  // Docker and Kubernetes keep a login or a key in base64.
  /(?:"auth": *"|-key-data: *)(?<value>[\w+/]{16,200})/g,
  pattern(String.raw`<key>${NAME}</key>\s*<string>(?<value>[^<]{4,200})<`),
  // A name and a value as two fields, as Kubernetes and .NET have them.
  pattern(String.raw`\b(?:name|key)"?[:=] *["']?${NAME}["']?,?\s+"?value"?[:=] *["']?(?<value>[^\s"']{4,200})`),
];

/** In code, a value that is not quoted is a variable. Where only the place says what a value is, its name is `password`. */
export function namedValuesIn(text: string, { isData }: { isData: boolean }): NamedValue[] {
  // A notebook's cells are strings of JSON.
  const plain = text.replaceAll('\\"', '"');
  const foundBy = (one: RegExp): NamedValue[] =>
    [...plain.matchAll(one)].map(({ groups: { name = "password", value = "" } = {} }) => ({ name, value }));
  return [
    ...[...ANYWHERE, ...(isData ? IN_DATA : [])].flatMap(foundBy),
    ...foundBy(MAY_BE_RANDOM).filter(({ value }) => secretsWithin(value).length > 0),
  ];
}

/** Each cell of a table, under the name of its column. */
export function cellsOf(path: string, text: string): NamedValue[] {
  const lines = /\.[ct]sv$/i.test(path) ? text.trim().replaceAll('"', "").split(/\r?\n/) : [];
  const [names = [], ...rows] = lines.map((line) => line.split(/[,;\t]/));
  return rows.flatMap((row) => row.map((value, at) => ({ name: names[at]?.replaceAll(" ", "_") ?? "", value })));
}
