/**
 * Lets a process with a loopback of its own reach pawl. A one-line helper listens inside the network
 * namespace, hands the listening sockets over IPC and exits; pawl then serves them from outside.
 */
import type { ChildProcess } from "node:child_process";
import type { Server, Socket } from "node:net";
import { quote, SPARE } from "../launcher.ts";
import { routesOf } from "../routes.ts";
import type { Policy } from "../sandbox.ts";

export interface Bridge {
  /** The shell line that runs the helper. */
  helper: string;
  env: Record<string, string>;
  serve(process: ChildProcess): void;
  close(): void;
}

const HELPER =
  'for(const p of process.argv.slice(1)){const s=require("net").createServer().listen(+p,"127.0.0.1",()=>process.send(+p,s))' +
  '.on("error",e=>{console.error(e.message);process.exit(1)})}process.on("disconnect",()=>process.reallyExit(0))';

/** Undefined when the policy needs none, which saves starting Node. */
export async function planBridge(policy: Policy, env: NodeJS.ProcessEnv): Promise<Bridge | undefined> {
  const routes = await routesOf(policy, env);
  if (!routes) return undefined;

  const open = new Set<{ close(): void } | Socket>();
  const node = `/usr/bin/env -i NODE_CHANNEL_FD=${SPARE} ${quote(process.execPath)}`;
  return {
    helper: `${node} -e ${quote(HELPER)} ${[...routes.ports.keys()].join(" ")}`,
    env: routes.env,
    serve(process) {
      let awaited = routes.ports.size;
      process.on("message", (port: number, server: Server) => {
        open.add(server.on("error", () => {}));
        server.on("connection", (client) => {
          client.allowHalfOpen = true;
          open.add(client.on("error", () => {}).on("close", () => open.delete(client)));
          routes.ports.get(port)?.(client.setNoDelay());
        });
        // The channel is closed before any code from the tree runs.
        if (--awaited === 0 && process.connected) process.disconnect();
      });
    },
    close() {
      for (const each of open) "destroy" in each ? each.destroy() : each.close();
    },
  };
}
