import { existsSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../git/digest.ts";
import { decode } from "../git/git.ts";
import { matcher } from "../git/patterns.ts";
import type { Repository } from "../git/repository.ts";
import { runOnHost } from "../sandbox/host.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { oneLine, quoted } from "../sdk/words.ts";
import { UNIT_ID, type Unit } from "../workflows/units/unit.ts";
import { type Each, type GivenUnit, replaceNeeds } from "./units.ts";

const MOST_UNITS = 10_000;
const TIMEOUT = 600_000;

/** Replaces each unit that has `each` by one for every item. Whatever needed it then needs all of those. */
export async function fanOut(
  given: [string, GivenUnit][],
  repository: Repository,
  dir: string,
): Promise<[string, Unit][]> {
  const fanned = new Map<string, [string, Unit][]>();
  for (const [id, { each, ...unit }] of given) {
    const items = each === undefined ? undefined : await itemsOf(each, repository, join(repository.root, dir), id);
    fanned.set(
      id,
      items?.map((item) => [idOf(id, item), instance(unit, item, typeof each === "string")]) ?? [[id, unit]],
    );
  }
  const all = [...fanned.values()].flat();
  if (all.length > MOST_UNITS)
    throw new UsageError(`that makes ${all.length} units, and a run takes at most ${MOST_UNITS}. Narrow \`each\`.`);
  const idsOf = (need: string): string[] => fanned.get(need)?.map(([id]) => id) ?? [need];
  return all.map(([id, unit]) => [id, replaceNeeds(unit, idsOf)]);
}

async function itemsOf(each: Each, repository: Repository, cwd: string, id: string): Promise<string[]> {
  if (typeof each === "string") {
    const listed = await repository.git
      .with({}, cwd)
      .fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    const files = [...new Set(listed.map(decode))]
      .filter(matcher([each]))
      .filter((path) => existsSync(join(cwd, path)));
    if (files.length === 0)
      throw new UsageError(`in the unit ${id}, no file matches ${each}. Paths are relative to the configuration.`);
    return files.sort();
  }
  const { code, stdout, stderr } = await runOnHost("sh", ["-c", each.command], {
    cwd,
    env: repository.env,
    timeout: TIMEOUT,
  });
  const lines = [
    ...new Set(
      `${stdout}`
        .split(/[\n\0]/)
        .map((line) => line.trim())
        .filter(Boolean),
    ),
  ];
  // A linter or grep exits 1 just when it has something to list, or nothing.
  if (code > 1 || (code === 1 && lines.length === 0 && stderr.trim()))
    throw new UsageError(`in the unit ${id}, \`${each.command}\` exited ${code}: ${oneLine(stderr, 400)}`);
  return lines;
}

function idOf(id: string, item: string): string {
  const plain = `${id}/${item.replace(/^\.\//, "")}`;
  return UNIT_ID.test(plain)
    ? plain
    : `${id}/${item.replace(/[^\p{L}\p{N}_./]+/gu, "-").slice(0, 80)}-${digest(item).slice(0, 6)}`;
}

/** `{}` stands for the item. In a command it is one quoted word, whatever it holds. */
function instance(unit: Omit<GivenUnit, "each">, item: string, isFile: boolean): Unit {
  const inText = (text?: string): string | undefined => text?.replaceAll("{}", () => item);
  const inCommand = (text?: string): string | undefined =>
    text && withWord(text, isFile && item.startsWith("-") ? `./${item}` : item);
  const inGlob = (glob: string): string => glob.replaceAll("{}", () => item.replace(/[\\*?[\]{}()!+@]/g, "\\$&"));
  const { goal, requires, checks } = unit;
  return {
    ...unit,
    goal: goal?.includes("{}") ? inText(goal) : goal && `${goal}\n\nYour part: ${item}`,
    run: inCommand(unit.run),
    ask: inText(unit.ask),
    scope: (unit.scope ?? (isFile ? ["{}"] : undefined))?.map(inGlob),
    unprotect: unit.unprotect?.map(inGlob),
    requires:
      requires && Object.fromEntries(Object.entries(requires).map(([name, probe]) => [name, inCommand(probe) ?? ""])),
    checks: checks?.map((check) => ({ ...check, run: inCommand(check.run) })),
    skipIfMet: goal !== undefined && Boolean(checks?.length),
  };
}

/** Inside quotes, they are closed around the word and opened again. */
function withWord(command: string, word: string): string {
  let quote = "";
  return command.replace(/\{\}|\\[^']|['"]/g, (token) => {
    if (token === "{}") return quote + quoted(word) + quote;
    if (token === quote) quote = "";
    else if (!quote && token.length === 1) quote = token;
    return token;
  });
}
