/**
 * Lets a process with a loopback of its own reach pawl. A small helper listens inside the network
 * namespace, hands the listening sockets over IPC and exits; pawl then serves them from outside.
 */
import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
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

const IN_NODE =
  'for(const p of process.argv.slice(1)){const s=require("net").createServer().listen(+p,"127.0.0.1",()=>process.send(+p,s))' +
  '.on("error",e=>{console.error(e.message);process.exit(1)})}process.on("disconnect",()=>process.reallyExit(0))';

/** The number of sendmsg(2), on the processors for which `inPerl` lays out its arguments rightly. */
const SENDMSG: Record<string, number> = { x64: 46, arm64: 211 };
const PERL = "/usr/bin/perl";

/** The same in Perl, which starts in a tenth of the time. It sends each socket as Node's IPC would. */
function inPerl(sendmsg: number): string {
  return `open(IPC, "+<&=${SPARE}") or die "$!\\n";
for $port (@ARGV) {
  my $socket;
  socket($socket, 2, 1, 0) && bind($socket, pack("S n C4 x8", 2, $port, 127, 0, 0, 1)) && listen($socket, 511)
    or die "port $port: $!\\n";
  $text = qq({"cmd":"NODE_HANDLE","type":"net.Server","msg":$port}\\n);
  ($vector, $rights) = (pack("P Q", $text, length $text), pack("Q l l l x4", 20, 1, 1, fileno $socket));
  $message = pack("x16 P Q P Q x8", $vector, 1, $rights, length $rights);
  syscall(${sendmsg}, ${SPARE}, $message, 0) > 0 or die "$!\\n";
}
1 while sysread(IPC, $text, 4096);`;
}

function helper(): string {
  const sendmsg = SENDMSG[process.arch];
  return sendmsg && existsSync(PERL)
    ? `${PERL} -e ${quote(inPerl(sendmsg))}`
    : `NODE_CHANNEL_FD=${SPARE} ${quote(process.execPath)} -e ${quote(IN_NODE)}`;
}

/** Undefined when the policy needs none, which saves starting the helper. */
export async function planBridge(policy: Policy, env: NodeJS.ProcessEnv): Promise<Bridge | undefined> {
  const routes = await routesOf(policy, env);
  if (!routes) return undefined;

  const open = new Set<{ close(): void } | Socket>();
  return {
    helper: `/usr/bin/env -i ${helper()} ${[...routes.ports.keys()].join(" ")}`,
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
