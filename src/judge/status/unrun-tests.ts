import { join } from "node:path/posix";
import type { SelfRunningTests } from "../../ecosystems/ecosystem.ts";
import { eachEntry, type Inventory } from "../../ecosystems/reports/inventory-file.ts";
import type { TestEntry } from "../../ecosystems/reports/tests.ts";
import { collect, formatNamed } from "../../ecosystems/table.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Check, Snapshot } from "../../sdk/nouns.ts";
import { type ComparedCheck, oncePerVerdict } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import type { Protection } from "../protection/protection.ts";
import { LARGEST_SOURCE, type Snapshots } from "../snapshots.ts";
import { editsOf, type Sides } from "../views.ts";

const MOST_FILES = 2000;
const MOST_SCRIPTS = 200;
const CAN_FAIL = /\b(assert|expect|should|throw|exit(Code)?)\b/;

/**
 * Finds protected test files that ran none of their tests. A file that failed to load on the base listed no tests
 * there, so comparing the two runs would not show that it now exits early or is skipped.
 */
export async function unrunTests(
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
  const ranNothing = newlyPassed(before, after);
  const silent: string[] = [];
  const command = check.run ?? "";
  for (const entry of new Map([...unloaded, ...ranNothing].map((entry) => [entry.name, entry])).values()) {
    const { format, name, status } = entry;
    const path = join(protection.rules.dir, name);
    const hidden = await results.hiddenFile(check, name);
    const { byPackage, ranNoTests } = formatNamed(format) ?? {};
    const isUnprotected = async (): Promise<boolean> =>
      protection.lifted(path) || !(await snapshots.read(base.snapshot.commit, path, 1));
    if (!byPackage && !hidden && (await isUnprotected())) continue;
    if (ranNoTests) {
      if (await ranNoTests(name, command, (wanted) => any(inventory, wanted))) silent.push(`the tests of ${name}`);
      continue;
    }
    const source = `${hidden ?? (await snapshots.read(now.snapshot.commit, path, LARGEST_SOURCE)) ?? ""}`;
    const runner = selfRunnerOf(source);
    const declared = runner?.declaredIn(source) ?? [];
    if (status === "passed") silent.push(...(declared.length > 0 ? [`the tests of ${name}`] : []));
    // A command that picks tests by name leaves others out on purpose.
    else if (!runner?.filtersByName(command)) silent.push(...(await unreported(declared, inventory)));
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
    if (selfRunnerOf(`${(await snapshots.read(snapshot.commit, join(rules.dir, name), LARGEST_SOURCE)) ?? ""}`))
      return true;
  return false;
}

/** The files that a runner passed as a whole, since they declare no test, and that assert by themselves as no helper does. */
export const scriptsReported = oncePerVerdict(findReportedScripts);

async function findReportedScripts(
  { results, snapshots }: JudgeContext,
  { protection, candidate, delivered }: ComparedCheck,
): Promise<string[]> {
  const scripts: string[] = [];
  for (const { name, status, format } of (await placeholders(results.inventory(delivered))).slice(0, MOST_SCRIPTS)) {
    const path = join(protection.rules.dir, name);
    if (status !== "passed" || formatNamed(format)?.byPackage) continue;
    const source = `${(await snapshots.read(candidate.commit, path, LARGEST_SOURCE)) ?? ""}`;
    if (CAN_FAIL.test(source) && !/\bexports\b|^export /m.test(source) && !selfRunnerOf(source)) scripts.push(path);
  }
  return scripts;
}

/**
 * A package or a test file that ran its tests before, and now passes without one. Go says so only if it found none to
 * run. A file counts only if the change has left it alone, since it may have lost its tests to an edit.
 */
export async function endedBeforeItsTests(
  snapshots: Snapshots,
  sides: Sides,
  [before, after]: [Inventory, Inventory],
): Promise<string | undefined> {
  const hadTests = new Set<string>();
  await eachEntry(before, ({ suite }) => hadTests.add(suite));
  const packages: string[] = [];
  const take = ({ format, suite, name, kind }: TestEntry): void => {
    if (formatNamed(format)?.byPackage && !suite && !kind && hadTests.has(name)) packages.push(name);
  };
  await eachEntry(after, take, { status: "passed" });
  if (packages[0]) return packages[0];

  const { all: changes } = await editsOf(snapshots, sides);
  for (const { name } of newlyPassed(await placeholders(before), await placeholders(after))) {
    const path = join(sides.protection.rules.dir, name);
    if (changes.some((change) => change.path === path)) continue;
    if (selfRunnerOf(`${(await snapshots.read(sides.candidate.commit, path, LARGEST_SOURCE)) ?? ""}`)) return path;
  }
  return undefined;
}

/** The files and packages that pass as a whole, with no test of their own, and did not before. */
function newlyPassed(before: TestEntry[], after: TestEntry[]): TestEntry[] {
  const usual = new Set(before.flatMap(({ name, status }) => (status === "passed" ? name : [])));
  return after.filter(({ name, status }) => status === "passed" && !usual.has(name));
}

/** The entries that stand for a whole file or package. */
async function placeholders(inventory: Inventory): Promise<TestEntry[]> {
  const found: TestEntry[] = [];
  const take = (entry: TestEntry): void => {
    const whole = formatNamed(entry.format)?.byPackage ? entry.suite === "" : entry.file === entry.name;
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

function selfRunnerOf(source: string): SelfRunningTests | undefined {
  return collect(({ selfRunningTests }) => selfRunningTests).find(({ usedBy }) => usedBy(source));
}

async function unreported(declared: (string | undefined)[], inventory: Inventory): Promise<string[]> {
  const missing = new Set(declared.filter((name) => name !== undefined));
  await eachEntry(inventory, ({ name, suite }) =>
    [name, ...suite.split(" > ")].map((reported) => missing.delete(reported)),
  );
  return [...missing];
}
