// Runs a player in a process of its own, where it cannot touch the referee.
import { pathToFileURL } from "node:url";

const { move } = await import(pathToFileURL(process.argv[2]));
process.on("message", (heaps) => process.send(move(heaps) ?? {}));
