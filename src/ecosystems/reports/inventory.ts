/**
 * Compares the tests of two runs. Tests of the same name are compared by how many pass, not by position,
 * so that adding one in front of the others changes nothing.
 */
import type { Sample } from "../../sdk/nouns.ts";
import { Bag } from "./bag.ts";
import { eachEntry, type Inventory } from "./inventory-file.ts";
import { addToSample, type Status, type Test, type TestEntry } from "./tests.ts";

export type { Sample };

/** `broke` passed before and fails now; `fixed` failed before and passes now. */
export async function compareInventories(
  before: Inventory,
  after: Inventory,
  most?: number,
): Promise<{ broke: Sample; fixed: Sample }> {
  const poolOf = await findPools(before, after);
  return {
    broke: await newlyFailing(before, after, poolOf, most),
    fixed: await newlyFailing(after, before, poolOf, most),
  };
}

/**
 * The tests that ran before, are now absent or skipped, and may not go. Where the runner only counted,
 * `mayGo` is asked about a test with no name, and with no file unless the counts were for one.
 */
export async function lostTests(
  before: Inventory,
  after: Inventory,
  mayGo: (test: Test & TestEntry) => boolean,
  most?: number,
): Promise<Sample> {
  const poolOf = await findPools(before, after);
  const [owed, present] = [new Bag(), new Bag()];
  const pooled = (entry: TestEntry): TestEntry => poolOf(entry) ?? entry;
  await eachEntry(before, (entry) => ran(entry) && owed.add(pooled(entry)));
  await eachEntry(
    after,
    (entry) => (entry.kind === "group" || entry.status !== "skipped") && present.add(pooled(entry)),
  );
  const lost: Sample = { count: 0, names: [] };
  await eachEntry(before, (entry) => {
    if (!ran(entry)) return;
    const test = pooled(entry);
    const occurrence = owed.take(test);
    if (present.take(test)) return;
    if (!mayGo({ ...test, occurrence })) addToSample(lost, test, most);
  });
  return lost;
}

/** The tests that pass in `inventory`, less those that have one of the given statuses in any of the others. */
export async function passingOnlyIn(
  inventory: Inventory,
  others: [inventory: Inventory, statuses: Status[]][],
  most?: number,
  counts = (_test: TestEntry): boolean => true,
): Promise<Sample> {
  const poolOf = await findPools(inventory, ...others.map(([other]) => other));
  const bags: Bag[] = [];
  for (const [other, statuses] of others) {
    const bag = new Bag();
    await eachEntry(other, (entry) => statuses.includes(entry.status) && bag.add(poolOf(entry) ?? entry));
    bags.push(bag);
  }
  const found: Sample = { count: 0, names: [] };
  const consider = (entry: TestEntry): void => {
    const test = poolOf(entry) ?? entry;
    if (ran(entry) && !bags.map((bag) => bag.take(test)).some(Boolean) && counts(test)) addToSample(found, test, most);
  };
  await eachEntry(inventory, consider, { status: "passed" });
  return found;
}

/** The files and packages that do not load in one run, and are not among the other's failures. */
export async function crashesOnlyIn(inventory: Inventory, other: Inventory): Promise<Sample> {
  const [shared, found]: [Bag, Sample] = [new Bag(), { count: 0, names: [] }];
  await eachEntry(other, (entry) => shared.add(entry), { status: "failed" });
  const consider = (entry: TestEntry): void => {
    if (entry.status === "failed" && !shared.take(entry)) addToSample(found, entry);
  };
  await eachEntry(inventory, consider, { kind: "invented" });
  return found;
}

/** Whether the runner gave only a count for some of its tests, in any of these runs. */
export async function hasNamelessTests(...inventories: Inventory[]): Promise<boolean> {
  return (await findPools(...inventories)) !== noPools;
}

/** The tests that pass in `green` and fail in `red`. */
async function newlyFailing(green: Inventory, red: Inventory, poolOf: PoolOf, most?: number): Promise<Sample> {
  const [failedBefore, stoppedPassing, newcomers] = [new Bag(), new Bag(), new Bag()];
  await eachEntry(green, (entry) => failedBefore.add(entry), { status: "failed" });
  await eachEntry(green, (entry) => stoppedPassing.add(entry), { status: "passed" });
  await eachEntry(red, (entry) => stoppedPassing.take(entry), { status: "passed" });
  if (poolOf !== noPools) {
    await eachPooledRun(red, poolOf, (pool) => newcomers.add(pool));
    await eachPooledRun(green, poolOf, (pool) => newcomers.take(pool));
  }
  const turned: Sample = { count: 0, names: [] };
  const consider = (failure: TestEntry): void => {
    if (failedBefore.take(failure)) return;
    const pool = poolOf(failure);
    // A new failure in a pool may be a new test. If the pool grew by n, n failures are assumed to be new tests.
    if (pool ? !newcomers.take(pool) : stoppedPassing.take(failure)) addToSample(turned, failure, most);
  };
  await eachEntry(red, consider, { status: "failed" });
  return turned;
}

/**
 * A runner that names a test only while it fails leaves nothing to match by. So where either run has
 * nameless tests, all the tests of that file, or of that runner, form a pool and are compared by number.
 */
type PoolOf = (entry: TestEntry) => TestEntry | undefined;

const noPools: PoolOf = () => undefined;

async function findPools(...inventories: Inventory[]): Promise<PoolOf> {
  const pools = new Set<string>();
  for (const inventory of inventories) {
    await eachEntry(inventory, ({ format, file = "" }) => pools.add(`${format} ${file}`), { name: "" });
  }
  if (pools.size === 0) return noPools;
  return ({ format, file, status, kind }) => {
    if (kind) return undefined;
    if (pools.has(`${format} `)) return { format, suite: "", name: "", status };
    return file && pools.has(`${format} ${file}`) ? { format, file, suite: "", name: "", status } : undefined;
  };
}

function eachPooledRun(inventory: Inventory, poolOf: PoolOf, visit: (pool: TestEntry) => void): Promise<void> {
  return eachEntry(inventory, (entry) => {
    const pool = poolOf(entry);
    if (pool && ran(entry)) visit(pool);
  });
}

function ran({ kind, status }: TestEntry): boolean {
  return kind === undefined && status !== "skipped";
}
