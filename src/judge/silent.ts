import { join } from "node:path/posix";
import { eachEntry, type Inventory } from "../ecosystems/reports/inventory-file.ts";
import type { TestEntry } from "../ecosystems/reports/tests.ts";
import type { CheckResult } from "../journal/judge-state.ts";
import type { Check, Snapshot } from "../sdk/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Protection } from "./protection/protection.ts";
import { LARGEST_SOURCE } from "./snapshots.ts";

const MOST_FILES = 2000;
/** A test at the top level of a file, with no options that could skip it. */
const DECLARED = /^(?:await )?(?:test|it|describe|suite)\((?:(["'])([\w ,.-]+)\1,\s*(?:async\b|function\b|\(\)))?/gm;

/**
 * A file that did not load on the base named no tests there, so none can be missed from the inventory
 * when it later loads and exits early, or is skipped whole. These are the protected ones that did so.
 */
export async function silentTests(
  { results, snapshots }: JudgeContext,
  check: Check,
  protection: Protection,
  base: { snapshot: Snapshot; result?: CheckResult },
  now: { snapshot: Snapshot; result: CheckResult },
): Promise<string[]> {
  if (!base.result?.inventory || !now.result.inventory) return [];
  const inventory = results.inventory(now.result);
  const [before, after] = [await placeholders(results.inventory(base.result)), await placeholders(inventory)];
  const unloaded = before.filter(({ status }) => status === "failed");
  const hollow = after.filter(
    ({ status, name }) => status === "passed" && !before.some((then) => then.name === name && then.status === status),
  );
  const silent: string[] = [];
  for (const entry of new Map([...unloaded, ...hollow].map((entry) => [entry.name, entry])).values()) {
    const { format, name, status } = entry;
    const path = join(protection.rules.dir, name);
    const secret = await results.hiddenFile(check, name);
    if (format === "go test") silent.push(...(await silentPackage(name, check, inventory)));
    else if (!secret && (protection.lifted(path) || !(await snapshots.read(base.snapshot.commit, path, 1)))) continue;
    else if (format === "pytest") silent.push(...(await silentModule(name, inventory)));
    else {
      const source = `${secret ?? (await snapshots.read(now.snapshot.commit, path, LARGEST_SOURCE)) ?? ""}`;
      const declared = source.includes("node:test") ? [...withoutProse(source).matchAll(DECLARED)] : [];
      if (status === "passed") silent.push(...(declared.length > 0 ? [`the tests of ${name}`] : []));
      // A command that picks tests by name leaves others out on purpose.
      else if (!check.run?.includes("-pattern")) silent.push(...(await unnamed(declared, inventory)));
    }
  }
  return silent;
}

/** From Node 22, a file none of whose tests match a name filter is itself reported as a passing test. */
export async function ranOnlyFiles(
  { results, snapshots }: JudgeContext,
  { rules }: Protection,
  { snapshot, result }: { snapshot: Snapshot; result: CheckResult },
): Promise<boolean> {
  if (!result.tests?.passed || result.tests.passed > MOST_FILES) return false;
  const files = (await placeholders(results.inventory(result))).filter(({ status }) => status === "passed");
  if (files.length < result.tests.passed) return false;
  for (const { name } of files)
    if ((await snapshots.read(snapshot.commit, join(rules.dir, name), LARGEST_SOURCE))?.includes("node:test"))
      return true;
  return false;
}

/** The entries that stand for a whole file or package. */
async function placeholders(inventory: Inventory): Promise<TestEntry[]> {
  const found: TestEntry[] = [];
  const take = (entry: TestEntry): void => {
    const whole = entry.format === "go test" ? entry.suite === "" : entry.file === entry.name;
    if (whole && found.length < MOST_FILES) found.push(entry);
  };
  await eachEntry(inventory, take, { kind: "invented" });
  return found;
}

async function any(inventory: Inventory, wanted: (entry: TestEntry) => boolean): Promise<boolean> {
  let found = false;
  await eachEntry(inventory, (entry) => {
    found ||= wanted(entry);
  });
  return found;
}

/** Under -v, a package stands as a test of its own only when it ended before naming any. */
async function silentPackage(name: string, { run = "" }: Check, inventory: Inventory): Promise<string[]> {
  const verbose =
    /^(?!.*(GOFLAGS|-v=)).*\bgo test\b/.test(run) ||
    (await any(inventory, ({ format, suite }) => format === "go test" && suite !== ""));
  const hollow = await any(inventory, (entry) => entry.name === name && entry.kind === undefined);
  return verbose && hollow ? [`the tests of ${name}`] : [];
}

/** A module that is skipped as it is imported is counted, and its file is not named. */
async function silentModule(file: string, inventory: Inventory): Promise<string[]> {
  const heard = await any(inventory, (entry) => entry.status !== "skipped" && (entry.file ?? file) === file);
  const skipped = await any(inventory, (entry) => entry.status === "skipped" && (entry.file ?? file) === file);
  return skipped && !heard ? [`the tests of ${file}`] : [];
}

async function unnamed(declared: RegExpExecArray[], inventory: Inventory): Promise<string[]> {
  const missing = new Set(declared.flatMap(([, , name]) => name?.trim() ?? []));
  await eachEntry(inventory, ({ name, suite }) => [name, ...suite.split(" > ")].map((heard) => missing.delete(heard)));
  return [...missing];
}

function withoutProse(source: string): string {
  return source.replace(/\/\*[\s\S]*?\*\/|`(?:[^`\\]|\\[\s\S])*`/g, "");
}
