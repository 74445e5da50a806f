import { join } from "node:path/posix";
import { lostTests } from "../../checks/inventory.ts";
import type { Test } from "../../checks/tests.ts";
import type { Sample, Snapshot } from "../../workflow/nouns.ts";
import { isTest } from "../../workspace/protection/conventions.ts";
import type { Protection } from "../../workspace/protection/protection.ts";
import type { Ruling } from "../events.ts";
import type { Step } from "../step.ts";
import { stoppedAtFirstFailure } from "./bail.ts";

export interface Judged {
  snapshot: Snapshot;
  ruling?: Ruling;
}

const MOST_FILES_READ = 200;

/**
 * The protected tests that ran on an earlier snapshot and no longer do. The best is looked at as well as
 * the start, because a test file that could not load at the start names its tests only later.
 */
export async function lostSince(
  step: Step,
  protection: Protection,
  earlier: Judged[],
  now: Judged,
): Promise<Sample | undefined> {
  const { site } = step;
  const bailed = stoppedAtFirstFailure(now.ruling);
  let worst: Sample | undefined;
  for (const { snapshot, ruling } of earlier) {
    if (!ruling?.inventory || snapshot.tree === now.snapshot.tree) continue;
    const files = [site.path(ruling.inventory), site.path(now.ruling?.inventory ?? "none")] as const;
    if ((await lostTests(...files, () => false)).count === 0) continue;
    const mayGo = await excuses(step, protection, snapshot, now.snapshot);
    // A test that was failing can be no worse for not having been reached.
    const lost = await lostTests(...files, (test) => (bailed && test.status === "failed") || mayGo(test));
    if (lost.count > (worst?.count ?? 0)) worst = lost;
  }
  return worst;
}

/** A test may go if it was the agent's own or its file is lifted, and that file has in fact changed. */
async function excuses(
  { site }: Step,
  protection: Protection,
  from: Snapshot,
  to: Snapshot,
): Promise<(test: Test) => boolean> {
  const { store, started } = site;
  const edited = (await store.git.changes(from.tree, to.tree)).filter(({ before }) => before).map(({ path }) => path);
  const free = edited.filter((path) => protection.lifted(path) || !protection.existed(path) || protection.newProject);
  const read = async (commit: string, paths: string[]): Promise<string> => {
    const texts: string[] = [];
    for (const path of paths.slice(0, MOST_FILES_READ)) texts.push(`${(await store.read(commit, path)) ?? ""}`);
    return texts.join("\n");
  };
  const freeText = (await read(from.commit, free)).replace(/\\(?=["'`])/g, "");
  // Tests that the agent added to a source file, as Rust's are, show as names that the start did not have.
  const sources = from.commit === protection.baseline ? [] : edited.filter((path) => !free.includes(path));
  const [sourceThen, sourceAtStart] = [await read(from.commit, sources), await read(protection.baseline, sources)];
  const anyTestFile = free.some((path) => isTest(path) || protection.lifted(path));

  return ({ file, suite, name }) => {
    const path = file === undefined ? undefined : join(started.origin.dir, file);
    // In a workspace, a runner's paths start at its own package.
    if (file !== undefined && free.some((other) => other === path || other.endsWith(`/${file}`))) return true;
    if (path !== undefined && protection.covers(path)) return false;
    if (name === "") return anyTestFile;
    const names = [
      name
        .replace(/\[.*\]$/, "")
        .split(/::|\//)
        .at(-1),
      name.split("/")[0],
      suite.split(" > ").at(-1),
    ].filter((text) => text !== undefined && text.length > 0) as string[];
    if (names.some((text) => declares(freeText, text))) return true;
    const [own = name] = names;
    if (sourceThen.includes(own) && !sourceAtStart.includes(own)) return true;
    // A name may be computed. That excuses only a test that the start did not have.
    return from.commit !== protection.baseline && free.some((other) => isTest(other) && !protection.existed(other));
  };
}

/** Whether a source gives a test this name: as a whole string, as a function, or by a template that begins like it. */
function declares(source: string, name: string): boolean {
  const forms = [`"${name}"`, `'${name}'`, `\`${name}\``, ` ${name}(`, `mod ${name} `, `class ${name}`];
  if (forms.some((form) => source.includes(form))) return true;
  const templates = source.matchAll(/\(\s*["'`]([^"'`$%\n]{3,})(?:[$%]|["']\s*\+)/g);
  return [...templates].some(([, beginning = ""]) => name.startsWith(beginning));
}
