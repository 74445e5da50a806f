/** Follows commands into the scripts of package.json files. Scripts are matched by name, in every package of the project. */

import { dirname, join } from "node:path";
import { basename } from "node:path/posix";
import type { ScriptKinds } from "../../guards/guard.ts";
import type { Listing } from "../../listing.ts";

/** These run during `setup`, which can write to the checks' own copy of the runner. */
export const INSTALL_HOOKS = [
  ...["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"],
  ...["dependencies", "pnpm:devPreinstall"],
];

const RUNS_SCRIPTS =
  /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna|wireit|nr|npm_execpath)\b|--run\b/i;
/** These name the scripts that have to run before another. */
const PIPELINES = /(^|\/)(turbo|nx|lerna)\.jsonc?$/;
const MOST_MANIFESTS = 200;

/** `fixed` and `checks` are the commands of each kind, with the text of the files that they execute. */
export async function scriptKindsOf(
  listing: Listing,
  texts: { fixed: string[]; checks: string[] },
): Promise<ScriptKinds> {
  const files = [...listing.files];
  const manifests = files.filter((path) => basename(path) === "package.json").sort((a, b) => a.length - b.length);
  const scripts: [name: string, body: string][] = [];
  const pipelines: string[] = [];
  for (const path of manifests.slice(0, MOST_MANIFESTS)) {
    const text = await listing.read(path);
    for (const [name, body] of Object.entries(scriptsOf(text))) scripts.push([name, String(body)]);
    if (text?.includes('"wireit"')) pipelines.push(text);
  }
  for (const path of files.filter((file) => PIPELINES.test(file))) pipelines.push((await listing.read(path)) ?? "");

  // Fixing a script blocks every edit, so only a line that clearly runs scripts counts. For guarding, any mention does.
  const callers = (text: string): string[] => text.split("\n").filter((line) => RUNS_SCRIPTS.test(line));
  const isFixed = reachedFrom([INSTALL_HOOKS.join(" "), ...texts.fixed.flatMap(callers)], scripts, callers);
  const isReached = reachedFrom([...INSTALL_HOOKS, ...texts.checks, ...pipelines], scripts, (body) => [body]);
  return { isFixed, isReached: manifests.length > MOST_MANIFESTS ? () => true : isReached };
}

function reachedFrom(
  texts: string[],
  scripts: [name: string, body: string][],
  linesOf: (body: string) => string[],
): (name: string) => boolean {
  const [words, prefixes] = [new Set<string>(), new Set<string>()];
  const read = (text: string): void => {
    for (const word of text.match(/[\w:@.*-]+/g) ?? []) {
      const name = word.replace(/^(npm|pnpm|yarn|bun):(?!devPre)/, "");
      words.add(/^ts?t?$/.test(name) ? "test" : name);
    }
    for (const line of text.split("\n").filter((one) => RUNS_SCRIPTS.test(one)))
      for (const [, prefix = ""] of line.matchAll(/([\w:-]+?)\.?\*/g)) prefixes.add(prefix.replace(/^p?npm:/, ""));
  };
  const isNamed = (name: string): boolean => words.has(name) || [...prefixes].some((prefix) => name.startsWith(prefix));
  const isReached = (name: string): boolean => isNamed(name) || isNamed(name.replace(/^(pre|post)/, ""));

  for (const text of texts) read(text);
  const unread = new Set(scripts);
  for (let before = -1; before !== unread.size; ) {
    before = unread.size;
    for (const script of unread) {
      if (!isReached(script[0])) continue;
      unread.delete(script);
      for (const line of linesOf(script[1])) read(line);
    }
  }
  return isReached;
}

export const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun)$/;

/** `pnpm exec vitest` and `yarn vitest` run an installed program. */
export function programRunBy(command: string[]): string[] {
  const isValue = (index: number): boolean =>
    /^(--filter|-F|-C|--dir|--prefix|workspace)$/.test(command[index - 1] ?? "");
  const operands = command.filter((word, index) => /^[a-z@]/.test(word) && !isValue(index));
  return operands.filter((word) => !/^(npm|pnpm|yarn|bun|exec|dlx|x|run|workspace)$/.test(word)).slice(0, 1);
}

export function packageOrProgram(path: string): string {
  return /node_modules\/((?:@[^/]+\/)?[^./][^/]*)/.exec(path)?.[1] ?? basename(path);
}

/** The package scripts that a command may run, with their `pre` and `post`, in each manifest that it may reach. */
export async function scriptsCalled(
  command: string[],
  cwd: string,
  listing: Listing,
): Promise<[manifest: string, script: string][]> {
  const everywhere = command.some((word) =>
    /^(-r|--recursive|--filter.*|-F|--workspaces?.*|-ws?|workspaces?|--prefix.*|-C)$/.test(word),
  );
  const manifests = everywhere
    ? [...listing.files].filter((path) => basename(path) === "package.json")
    : [nearestManifest(cwd, listing)];
  const names = command
    .slice(1)
    .map((word) => (word === "t" ? "test" : word))
    .flatMap((name) => [name, `pre${name}`, `post${name}`]);
  const called: [string, string][] = [];
  for (const manifest of manifests) {
    const scripts = scriptsOf(await listing.read(manifest));
    for (const name of names) if (typeof scripts[name] === "string") called.push([manifest, scripts[name]]);
  }
  return called;
}

export function nearestManifest(dir: string, listing: Listing): string {
  const path = join(dir, "package.json");
  return listing.files.has(path) || dirname(dir) === dir ? path : nearestManifest(dirname(dir), listing);
}

export function scriptsOf(manifest: string | undefined): Record<string, unknown> {
  try {
    return JSON.parse(manifest?.replace(/^\uFEFF/, "") ?? "{}").scripts ?? {};
  } catch {
    return {};
  }
}
