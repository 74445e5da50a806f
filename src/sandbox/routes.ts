import { connect, type Socket } from "node:net";
import { proxyEnvironment } from "./environment.ts";
import type { Policy } from "./sandbox.ts";
import { splice } from "./splice.ts";

/** All that a process with a loopback of its own can reach: what serves each port there, and the variables that say so. */
export interface Routes {
  ports: Map<number, (client: Socket) => void>;
  env: Record<string, string>;
}

/** Below the range that the kernel hands out, and nothing's usual port. */
const PROXY_PORT = 31280;

/** Undefined when the policy needs none. */
export async function routesOf(policy: Policy, env: NodeJS.ProcessEnv): Promise<Routes | undefined> {
  if (policy.network.kind === "open") return undefined;
  const ports = new Map(policy.ports.map((port) => [port, forwardTo(port)]));
  if (policy.network.kind === "none") return ports.size > 0 ? { ports, env: {} } : undefined;
  let proxyPort = PROXY_PORT;
  while (ports.has(proxyPort)) proxyPort++;
  const { egressProxy } = await import("./proxy.ts");
  return { ports: ports.set(proxyPort, egressProxy(policy.network, env)), env: proxyEnvironment(proxyPort) };
}

function forwardTo(port: number): (client: Socket) => void {
  return (client) => splice(client, connect({ host: "localhost", port, allowHalfOpen: true, noDelay: true }));
}
