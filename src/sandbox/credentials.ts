/** Finds the credentials in a file of settings, whether it is INI, YAML, TOML, JSON, XML or a list of variables. */

export const SECRET_NAME =
  /token|passw|passphrase|secret|credential|_auth\b|authident|authorization|(api|access|private|_)key\b/i;

const SETTING = /^\s*(?:export\s+)?(?<name>[^=]+?)["']?\s*(?:=|:\s|\s(?="))\s*["']?(?<value>.*?)["']?,?\s*$/;
const IN_URL = /(?<=:\/\/)(?:([^\s/:@"']*):)?([^\s/@"']+)@/g;
const IN_XML = /<(password|passphrase|privateKey|httpHeaders)>([\s\S]*?)<\/\1>/g;
/** Bundler keeps `user:password` under the name of each host. */
const OF_BUNDLER = /^BUNDLE_(?!MIRROR__|BUILD__|GEM__|LOCAL__)\w+__\w+/;

/** A proxy's password is no registry's, and nothing can be downloaded without it. */
const isProxy = (line: string): boolean => /^[^=:]*proxy/i.test(line) && !/^GOPROXY/.test(line);

function secretOn(line: string): string | undefined {
  const { name = "", value } = SETTING.exec(line)?.groups ?? {};
  return (SECRET_NAME.test(name.replace(/^.*[/:]/, "")) || OF_BUNDLER.test(name)) && value ? value : undefined;
}

/** Their values as they are written, which may be `${NAME}`. */
export function credentialsIn(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => !isProxy(line));
  return [
    ...lines.flatMap((line) => secretOn(line) ?? []),
    ...lines.flatMap((line) => [...line.matchAll(IN_URL)].map(([, , password = ""]) => password)),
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
