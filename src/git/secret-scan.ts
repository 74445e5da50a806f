/** Looks for secrets in a text, by secretlint's rules and by the values that pawl knows. */
import { extname, join } from "node:path";
import { credentialsIn, isPlaceholder, isUnmistakable, randomBesideSecretNames } from "../sandbox/credentials.ts";
import { readInside } from "./files.ts";
import { passwordsIn } from "./passwords.ts";
import { isConfiguration, isRegistrySettings } from "./secret-files.ts";
import { decodeExactly } from "./text.ts";

export interface FoundSecret {
  /** In words, such as "a private key". */
  what: string;
  value: string;
}

interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file?(source: object): unknown };
}

/**
 * The first two take any example address with a password in it for a leak. The last lets a comment in the file switch
 * the others off.
 */
const LEFT_OUT = /basicauth|database-connection-string|filter-comments/;
/** secretlint's own rule passes over short keys, such as Ed25519's, and encrypted ones. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]{0,200}?[\w+/]{60}[^-]{0,16000}/g;
const BREAK_IN_BASE64 = /\r?\n(?<=[\w+/]{60}\r?\n)[ \t]*/g;

/** A file of credentials is small. */
export const LONGEST_READ = 64 * 1024;
/** Past this many of the user's uncommitted files, only their names are looked at. */
export const MOST_SCANNED = 5000;

let rules: Promise<Rule[]> | undefined;

/** The secrets in one of the user's own files. In one that `isPrivate`, any password counts, whatever it looks like. */
export async function secretValuesIn(root: string, path: string, { isPrivate = false } = {}): Promise<string[]> {
  const content = decodeExactly(readInside(root, path, LONGEST_READ) ?? Buffer.alloc(0)).text;
  const named = isPrivate || isRegistrySettings(path) ? credentialsIn(content) : [];
  const random = isConfiguration(path) ? randomBesideSecretNames(content) : [];
  const ofKnownForm = (await secretsIn(join(root, path), content, [])).map(({ value }) => value);
  return [...new Set([...ofKnownForm, ...passwordsIn(path, content), ...[...named, ...random].filter(isUnmistakable)])];
}

/**
 * `path` is where the file is on disk. The rules are called directly, since secretlint's own runner keeps a record of
 * every call for as long as the process lives.
 */
export async function secretsIn(path: string, content: string, known: string[]): Promise<FoundSecret[]> {
  rules ??= import("@secretlint/secretlint-rule-preset-recommend").then((preset) =>
    (preset.rules as Rule[]).filter(({ meta }) => !LEFT_OUT.test(meta.id)),
  );
  const unwrapped = known.length > 0 ? content.replace(BREAK_IN_BASE64, "") : content;
  const found: FoundSecret[] = [
    ...known
      .filter((value) => content.includes(value) || unwrapped.includes(value))
      .map((value) => ({ what: "one of your own secrets", value })),
    ...[...content.matchAll(PRIVATE_KEY)].map(([value]) => ({ what: "a private key", value })),
  ];
  const source = { content, filePath: path, ext: extname(path) };
  for (const rule of await rules) {
    const what = `a key or a token (${rule.meta.id.replace(/^.*rule-/, "")})`;
    const report = ({ range }: { range: [number, number] }): void => {
      const value = content.slice(...range);
      if (!isPlaceholder(value) && /\d/.test(value)) found.push({ what, value });
    };
    await rule.create({ report, createTranslator: () => () => "", sharedOptions: {} }, {}).file?.(source);
  }
  return found;
}
