/** A workflow that makes itself up from the run's seed. Its result depends on the order of all that happened. */
import { type Run, workflow } from "../../src/workflows/index.ts";

/** Parallel branches share one, so any change in their interleaving shows. */
interface Tally {
  hash: number;
}

type Piece = (run: Run, tally: Tally, depth: number) => Promise<unknown>;

const below = (bound: number): number => Math.floor(Math.random() * bound);
const some = <Item>(make: () => Item): Item[] => Array.from({ length: 2 + below(2) }, make);

function mix(tally: Tally, value: unknown): void {
  for (const character of JSON.stringify(value)) tally.hash = (tally.hash * 31 + character.charCodeAt(0)) >>> 0;
}

const command: Piece = async (run, tally) => {
  // The time goes only into the input, which a replay has to reproduce.
  const { output } = await run.exec(`${tally.hash} at ${Date.now()}`, run.start);
  mix(tally, output);
};

const question: Piece = async (run, tally) => mix(tally, (await run.ask(`${tally.hash}?`)) ?? "declined");

const sequence: Piece = async (run, tally, depth) => {
  for (const _ of some(() => {})) await piece(run, tally, depth);
};

const parallel: Piece = (run, tally, depth) => Promise.all(some(() => piece(run, tally, depth)));

const race: Piece = (run, tally, depth) => run.race(some(() => (own: Run) => risky(own, tally, depth)));

const child: Piece = async (run, tally, depth) => {
  const { stop } = await run.child(async (own) => {
    const gaveUp = piece(own, tally, depth).then(() => own.stop("blocked", "gave up"));
    await Promise.race([gaveUp, risky(own, tally, depth)]);
  });
  mix(tally, stop);
};

const iteration: Piece = async (run, tally, depth) => {
  const last = await run.iterate({ left: 3, hash: tally.hash }, async ({ left, hash }) => {
    if (left === 0) return undefined;
    const own = { hash };
    await piece(run, own, depth);
    return { left: left - 1, hash: own.hash };
  });
  mix(tally, last.hash);
};

function risky(run: Run, tally: Tally, depth: number): Promise<unknown> {
  const leaves = [command, command, question];
  const pieces = depth > 0 ? [command, sequence, parallel, race, child, iteration] : leaves;
  return (pieces[below(pieces.length)] as Piece)(run, tally, depth - 1);
}

function piece(run: Run, tally: Tally, depth: number): Promise<unknown> {
  return risky(run, tally, depth).catch((error: Error) => mix(tally, error.message));
}

export default workflow(async (run) => {
  const tally = { hash: 1 };
  await piece(run, tally, 1);
  await iteration(run, tally, 2);
  await piece(run, tally, 1);
  await run.stop("blocked", `${tally.hash} ${Math.random()}`);
});
