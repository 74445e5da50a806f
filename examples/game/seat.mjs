// Runs a player in a process of its own, apart from the referee.
import { pathToFileURL } from "node:url";

const { move } = await import(pathToFileURL(process.argv[2]));
process.on("message", (heaps) => process.send(move(heaps) ?? {}));
