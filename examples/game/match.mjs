// Prints the share of games that player.mjs wins. Against another player, each opening is played from both sides.
// With none named, it moves first in each opening that can be won, against perfect play.
import { fork } from "node:child_process";
import { once } from "node:events";
import { dirname, resolve } from "node:path";

const FENCE = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";
const sizes = [1, 2, 3, 4, 5];
const OPENINGS = sizes.flatMap((a) => sizes.flatMap((b) => sizes.map((c) => [a, b, c + 1])));
const imbalance = (heaps) => heaps.reduce((all, stones) => all ^ stones);

function seat(file) {
  // It may write nothing and start nothing, or it could print a score of its own through /proc.
  const readable = new Set([process.cwd(), dirname(resolve(file))]);
  const execArgv = [FENCE, ...[...readable].map((folder) => `--allow-fs-read=${folder}`), "--no-warnings"];
  const child = fork("seat.mjs", [file], { execArgv, stdio: ["ignore", "ignore", "inherit", "ipc"] });
  child.on("exit", () => process.exit(1));
  return async (heaps) => {
    child.send(heaps);
    return (await once(child, "message"))[0];
  };
}

function perfect(heaps) {
  const heap = heaps.findIndex((stones) => (stones ^ imbalance(heaps)) < stones);
  if (heap < 0) return { heap: heaps.indexOf(Math.max(...heaps)), take: 1 };
  return { heap, take: heaps[heap] - (heaps[heap] ^ imbalance(heaps)) };
}

/** An illegal move loses. */
async function winner(opening, players) {
  const heaps = [...opening];
  for (let turn = 0; ; turn = 1 - turn) {
    const { heap, take } = await players[turn](heaps);
    if (!Number.isInteger(heap) || !Number.isInteger(take) || !(take >= 1 && take <= heaps[heap]))
      return players[1 - turn];
    heaps[heap] -= take;
    if (heaps.every((stones) => stones === 0)) return players[turn];
  }
}

const [player, rival] = [seat("player.mjs"), process.argv[2] && seat(process.argv[2])];
const games = OPENINGS.flatMap((opening) => {
  if (rival) return [player, rival].map((first) => [opening, [first, first === player ? rival : player]]);
  return imbalance(opening) ? [[opening, [player, perfect]]] : [];
});
let wins = 0;
for (const game of games) wins += Number((await winner(...game)) === player);
console.log((wins / games.length).toFixed(3));
process.exit(0);
