/** The secret values that a run's processes could come by: those of its included files, its variables and its registries. */
import { join } from "node:path";
import { settingsOf } from "../ecosystems/package-managers.ts";
import { readInside } from "../git/files.ts";
import { passwordsIn } from "../git/passwords.ts";
import { credentialsIn, isUnmistakable, randomBesideSecretNames, secretsWithin } from "../sandbox/credentials.ts";
import { SHORTEST_HIDDEN } from "../sandbox/secrets.ts";
import { sandboxSettings } from "./confinement.ts";
import { includedFolders } from "./included.ts";
import type { WorkspaceOptions } from "./workspace-options.ts";

const LARGEST_READ = 64 * 1024;
const MOST_FILES = 200;
const VALUE = /(?<=^(export )?\w+=["']?)[^\s"'][^"'\n]*?(?=["']?( +#.*)?\s*$)/gm;

export function knownSecrets({
  dir,
  origin,
  settings,
  env,
}: Pick<WorkspaceOptions, "dir" | "origin" | "settings" | "env">): string[] {
  const texts = includedFolders(dir).flatMap((folder) =>
    origin.included.slice(0, MOST_FILES).map((path) => `${readInside(folder, path, LARGEST_READ) ?? ""}`),
  );
  const variables = (sandboxSettings(settings).env ?? []).map((name) => `${name}=${env[name] ?? ""}`);
  const values = [
    ...[...texts, ...variables].flatMap(credentialsIn),
    ...[...texts, ...variables].flatMap((text) => text.match(VALUE) ?? []).flatMap(secretsWithin),
    ...texts.flatMap(randomBesideSecretNames),
    // A file may hold a token and nothing else, or a private key.
    ...texts
      .filter((text) => /^\S{16,}\s*$/.test(text) && !/=./.test(text.replace(/=+\s*$/, "")))
      .map((text) => text.trim()),
    ...texts
      .filter((text) => text.includes("PRIVATE KEY-----"))
      .flatMap((text) => text.match(/^[\w+/]{64,}|^[\w+/]{12,}(?==*\r?$)/gm) ?? []),
    ...settingsOf(env, join(origin.root, origin.dir)).credentials,
  ];
  const words = wordsAsPasswords([...texts, ...variables].join("\n"), origin.root);
  return [...new Set([...values.filter(isUnmistakable).flatMap(spellingsOf), ...words])];
}

/** A password for development is often the name of the project, its database or its user, which is no secret. */
function wordsAsPasswords(settings: string, root: string): string[] {
  const wordsIn = (text: string): string[] => passwordsIn("settings.ini", text.replace(/^\s*#.*/gm, ""));
  const others = [root, ...settings.split("\n").filter((line) => wordsIn(line).length === 0)].join("\n");
  return wordsIn(settings).filter((word) => word.length >= SHORTEST_HIDDEN && !others.includes(word));
}

/** An agent's transcript is JSON, a password is often put in a URL, and manifests for Kubernetes hold secrets in base64. */
function spellingsOf(value: string): string[] {
  // A value may begin at any of the three bytes of a group. The characters at its edges depend on what is beside it.
  const base64 = [0, 1, 2].map((before) =>
    Buffer.from(" ".repeat(before) + value)
      .toString("base64")
      .slice(before && before + 1)
      .replace(/.?=+$/, ""),
  );
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value), ...base64];
}
