import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, realpathSync, renameSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parse } from "yaml";
import { remove } from "../git/files.ts";
import type { Origin } from "../git/origin.ts";
import { decodeText } from "../git/text.ts";
import type { Problem } from "../sandbox/sandbox.ts";
import { inert, listed, oneLine } from "../sdk/words.ts";

export interface Skill {
  name: string;
  description: string;
}

const MANIFEST = "SKILL.md";
const IN_PROJECT = [".agents", ".claude", ".codex", ".gemini", ".github", ".opencode"];
const IN_HOME = [".agents", ".claude", ".codex", ".gemini", ".copilot", ".config/opencode"];
const LARGEST = 20 * 1024 * 1024;

/** Where agents keep skills, the nearest first. */
export function skillFolders({ root, dir }: Pick<Origin, "root" | "dir">, env: NodeJS.ProcessEnv): string[] {
  const under = (base: string, folders: string[]): string[] => folders.map((folder) => join(base, folder, "skills"));
  return [...under(join(root, dir), IN_PROJECT), ...under(root, IN_PROJECT), ...under(env.HOME ?? homedir(), IN_HOME)];
}

/** A skill as it stood when the run first needed it, copied to a folder of its name in `pinned`. */
export function pinSkill(name: string, folders: string[], pinned: string): Skill | Problem {
  const copy = join(pinned, name);
  const problem = existsSync(copy) ? undefined : copySkill(name, folders, copy);
  return problem ?? { name, description: descriptionIn(decodeText(readFileSync(join(copy, MANIFEST)))) };
}

function copySkill(name: string, folders: string[], copy: string): Problem | undefined {
  const found = folders.map((folder) => join(folder, name, MANIFEST)).find((path) => existsSync(path));
  if (!found) {
    const known = folders.flatMap((folder) =>
      existsSync(`${folder}/.`) ? readdirSync(folder).filter((other) => existsSync(join(folder, other, MANIFEST))) : [],
    );
    const others = known.length > 0 ? `, or name one of: ${listed([...new Set(known)], 10)}` : "";
    return { problem: `there is no skill named "${name}"`, fix: `Write .agents/skills/${name}/${MANIFEST}${others}.` };
  }
  // People link whole skills into place. A link inside one could lead to anything of theirs, and is left out.
  const manifest = realpathSync(found);
  if (basename(manifest) !== MANIFEST || !lstatSync(manifest).isFile())
    return { problem: `${found} is not a plain file`, fix: "Put the skill's text there itself." };
  let size = 0;
  const filter = (path: string): boolean => {
    const stats = lstatSync(path);
    size += stats.size;
    return size <= LARGEST && basename(path) !== ".git" && (stats.isFile() || stats.isDirectory());
  };
  const draft = `${dirname(copy)}.new`;
  remove(draft);
  cpSync(dirname(manifest), draft, { recursive: true, filter });
  if (size > LARGEST)
    return { problem: `${dirname(found)} is larger than 20 MB`, fix: "List data under sandbox.read." };
  renameSync(draft, copy);
  return undefined;
}

function descriptionIn(text: string): string {
  const [, front = "", body = text] = text.match(/^---\r?\n([\s\S]*?)\r?\n---([\s\S]*)$/) ?? [];
  let description: unknown;
  try {
    description = parse(front, { logLevel: "error" })?.description;
  } catch {
    // Agents accept front matter that is not quite YAML, such as a colon in a plain value.
    description = front.match(/^description:(.*)$/m)?.[1];
  }
  return oneLine(inert(typeof description === "string" ? description : body), 400);
}
