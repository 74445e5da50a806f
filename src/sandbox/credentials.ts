/** Finds the credentials in a file of settings, whether it is INI, YAML, TOML, JSON, XML or a list of variables. */

const SECRET_NAME =
  /token|passw|passphrase|secret|_auth\b|authident|authorization|(api|access|private|_)key(\b|_)|(^|[_.-])(pass|pwd?|sk|salt)$/i;
/** As in `TOKEN_HEADER` and `password-file`, where the value only says something about a secret. */
const ABOUT_A_SECRET =
  /(header|ur[il]|file|path|dir|name|type|ttl|expir\w*|length|provider|endpoint|field|prefix|enabled|algorithm|tokenizer|tokens|encoding|hash(er)?|policy|method|model|scheme)$/i;

/** A value is quoted, or runs up to a comment. */
const SETTING =
  /^\s*(?:export\s+)?(?<name>[^=]+?)["']?\s*(?:=|:\s|\s(?="))\s*(?:(["'])(?<quoted>.*?)\2[,;]?|(?<bare>.*?))(?:\s+[#;].*)?\s*$/;
const IN_JSON = /"([\w-]+)":"([^"]+)"/g;
const IN_URL = /(?<=:\/\/)(?:([^\s/:@"']*):)?([^\s/@"']+)@/g;
const IN_XML = /<(password|passphrase|privateKey|httpHeaders)>([\s\S]*?)<\/\1>/g;
/** Bundler keeps `user:password` under the name of each host. */
const OF_BUNDLER = /^BUNDLE_(?!MIRROR__|BUILD__|GEM__|LOCAL__)\w+__\w+/;

/** A proxy's password is no registry's, and nothing can be downloaded without it. */
const isProxy = (line: string): boolean => /^\s*"?(\w+_)?(https?[-_]?|no)?proxy"?\s*[=:"]/i.test(line);

export function isSecretName(name: string): boolean {
  return (SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name)) || OF_BUNDLER.test(name);
}

function secretOn(line: string): string | undefined {
  const { name = "", quoted, bare, value = quoted ?? bare } = SETTING.exec(line)?.groups ?? {};
  return value && !/^[[{]/.test(value) && isSecretName(name.replace(/^.*[/:]/, "")) ? value : undefined;
}

/** Their values as they are written, which may be `${NAME}`. */
export function credentialsIn(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => !isProxy(line));
  return [
    ...lines.flatMap((line) => secretOn(line) ?? []),
    ...lines.flatMap((line) => [...line.matchAll(IN_URL)].map(([, , password = ""]) => password)),
    ...[...text.matchAll(IN_JSON)].flatMap(([, name = "", value = ""]) => (isSecretName(name) ? value : [])),
    ...[...text.matchAll(IN_XML)].map(([, , value = ""]) => value.trim()),
  ];
}

export function withoutCredentials(text: string): string {
  return text
    .replace(IN_XML, "")
    .split(/\r?\n/)
    .flatMap((line) => (isProxy(line) ? line : secretOn(line) ? [] : line.replace(IN_URL, "")))
    .join("\n");
}

/** `Authorization`, `localhost` and `dev-key.pem` turn up in honest code and output, whatever setting they are the value of. */
export function isUnmistakable(value: string): boolean {
  const isWord = /^[A-Z]?[a-z_-]{0,15}$|^[A-Z_-]{0,15}$|^[\d.]*$/.test(value);
  const isPlace = /^(\.{0,2}\/|https?:\/\/|\$([{(]|\w+$))|\.(json|pem|key|txt|ya?ml)$/.test(value);
  return value.length >= 8 && !isWord && !isPlace && !isPlaceholder(value);
}

/**
 * The parts of a value that are secret whatever its variable is called: a password in a connection string, and what looks
 * random, as the end of a webhook's address does. `us-east-1`, `gpt-4o-20240806` and `Auth0Demo` do not.
 */
export function secretsWithin(value: string): string[] {
  const isRandom = (piece: string): boolean =>
    /\d/.test(piece) && /[a-z]/i.test(piece) && piece.replace(/[A-Za-z][a-z]{3,}/g, "").length > 0.6 * piece.length;
  const isMixed = /[a-z]/.test(value) && /[A-Z!#%&*?^]/.test(value) && !/[-_./:@=\s]/.test(value);
  const pieces = (value.match(/[A-Za-z\d]{4,}/g) ?? []).filter(isRandom);
  const isWhole = (isMixed && isRandom(value)) || (/^[\w+=-][\w+/=-]*$/.test(value) && pieces.join("").length >= 16);
  const random = [...(isWhole ? [value] : []), ...pieces.filter(({ length }) => length >= 16)];
  const passwords = value.match(/(?<=[;&?](password|pwd|accountkey)=)[^;&]+|(?<=^\$\{\w+:-)(?=.*\d)\w+(?=\})/gi) ?? [];
  return [...random, ...passwords];
}

export function isPlaceholder(value: string): boolean {
  return /(.)\1{7}|xxxx|your[-_]|example|placeholder|change-?me/i.test(value);
}

/** What looks random on a line that names a secret, however it is written there, as in `get("PASSWORD", "x7Kq...")`. */
export function randomBesideSecretNames(text: string): string[] {
  const lines = text.split("\n").filter((line) => SECRET_NAME.test(line));
  return lines.flatMap((line) => line.match(/[A-Za-z\d]{16,}/g) ?? []).flatMap(secretsWithin);
}
