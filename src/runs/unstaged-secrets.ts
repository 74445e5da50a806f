/** A file with an unstaged secret is in none of a run's commits. Agents cannot change it, and the judge cannot read it. */
import { basename } from "node:path/posix";
import { isManifest, isSettings, isTest, parserOf } from "../ecosystems/conventions.ts";
import type { Home } from "../engine/home.ts";
import { withRun } from "../engine/stored-run.ts";
import { editedSecrets, unstagedSecretsIn } from "../git/edited-secrets.ts";
import { readInside, readStart } from "../git/files.ts";
import { withheldIn } from "../git/origin.ts";
import type { Repository } from "../git/repository.ts";
import { isConfiguration, mayHoldSecrets } from "../git/secret-files.ts";
import { LONGEST_READ } from "../git/secret-scan.ts";
import { words } from "../sandbox/command-words.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { everyCheck } from "../sdk/protocol.ts";
import { quoted } from "../sdk/words.ts";
import type { RunSpec } from "./spec.ts";

/** Those that are tracked. A line of runs keeps to the ones of its first run, since it keeps to that one's start. */
export async function withheldFrom({ repository, from, rebuilds, base }: RunSpec, home: Home): Promise<string[]> {
  if (rebuilds || base) return [];
  return from ? withRun(home, from, async ({ started }) => withheldIn(started.origin)) : editedSecrets(repository);
}

/** That will do for local settings and for a stray script, but not for the project's own code or a part of its checks. */
export async function refuseUnseenCode(
  { declared, repository, base }: RunSpec,
  all: string[],
  tracked: string[],
): Promise<void> {
  // `pawl verify` starts from a commit.
  if (base) return;
  const named = new Set(everyCheck(declared).flatMap(({ run = "" }) => words(run).map((word) => basename(word))));
  const isNeeded = (path: string): boolean => {
    const isProgram = parserOf(path, readStart(repository.root, path)) !== undefined;
    if (isProgram && (isTest(path) || named.has(basename(path)))) return true;
    const isGuarded = isTest(path) || isManifest(path) || isSettings(path);
    return tracked.includes(path) && (isGuarded || (isProgram && !isConfiguration(path)));
  };
  const path = all.find((one) => !mayHoldSecrets(one) && isNeeded(one));
  if (!path) return;
  throw UsageError.of({
    problem: `${await placeOfSecret(repository, path)} seems to have a password or a key that you have not staged, and the run needs the file in its commits`,
    fix: `Move the secret to a file such as .env. Or, if it may be committed: git add ${quoted(path)}`,
  });
}

/** The path, with the first line that has a secret which is not staged. */
async function placeOfSecret(repository: Repository, path: string): Promise<string> {
  const [value = ""] = await unstagedSecretsIn(repository.git, repository.root, path);
  const lines = `${readInside(repository.root, path, LONGEST_READ) ?? ""}`.split("\n");
  const at = value ? lines.findIndex((line) => line.includes(value.trim().replace(/\r?\n.*/s, ""))) : -1;
  return at < 0 ? path : `${path}:${at + 1}`;
}
