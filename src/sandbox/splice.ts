import type { Duplex } from "node:stream";

/** Joins two connections. Either may finish sending and still receive. */
export function splice(client: Duplex, remote: Duplex): void {
  client.on("error", () => {}).pipe(remote);
  remote.on("error", () => client.destroy()).pipe(client);
  if (client.destroyed) remote.destroy();
  client.on("close", () => (client.readableEnded ? remote.end(() => remote.destroy()) : remote.destroy()));
}
