import { once } from "node:events";
import { isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import { refuseAgents } from "../runs/replies.ts";
import { isLoopback } from "../sandbox/host-patterns.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { type Dashboard, type ServeOptions, serve } from "../ui/web/server.ts";
import { findRun } from "./find-run.ts";
import { interruption, painter, print, printJson } from "./terminal.ts";

interface Options {
  port?: string;
  host?: string;
  allowHost?: string[];
  json?: boolean;
}

const USUAL_PORT = 7295;

/** It opens no browser: the link holds the token, and any process can read another's arguments. */
export async function ui(name: string | undefined, options: Options): Promise<number> {
  const { port, host = "127.0.0.1", allowHost: names = [], json } = options;
  refuseAgents(process.env, "open the dashboard");
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65535))
    throw new UsageError(`--port must be a number up to 65535, or 0 for any that is free (found ${port})`);
  if (!host.trim()) throw new UsageError("--host must be an address of this machine, such as 127.0.0.1");
  const run = name === undefined ? undefined : await findRun(name);
  run?.close();

  const stopped = once(interruption(), "abort");
  const { address, token, close } = await listen(
    { env: process.env, host, names, port: Number(port ?? USUAL_PORT) },
    !port,
  );
  const origins = addressesOf(address.address).map((one) => `http://${isIPv6(one) ? `[${one}]` : one}:${address.port}`);
  const links = origins.map((origin) => `${origin}/?token=${token}${run ? `#/runs/${run.name}` : ""}`);
  if (!isLoopback(address.address))
    print(
      painter(process.stderr)(
        "warn",
        "warning: other machines can reach this, over plain HTTP. Whoever sees the link or the traffic can steer your runs. Use a network that you trust, or a tunnel.",
      ),
      process.stderr,
    );
  if (json) printJson({ url: links[0], origin: origins[0], token });
  else
    print([
      "pawl's dashboard is at",
      "",
      ...links.map((link) => `  ${link}`),
      "",
      "Keep the link to yourself. Ctrl-C closes the dashboard; runs go on.",
    ]);
  await stopped;
  close();
  return 0;
}

async function listen(options: ServeOptions, orAnother: boolean): Promise<Dashboard> {
  try {
    return await serve(options);
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall !== "listen" && syscall !== "getaddrinfo") throw error;
    if (code === "EADDRINUSE" && orAnother) return listen({ ...options, port: 0 }, false);
    const fix =
      code === "EADDRINUSE" || code === "EACCES" ? "Choose another --port" : "Give --host an address of this machine";
    throw new UsageError(`cannot listen on ${options.host}:${options.port} (${code}). ${fix}.`);
  }
}

/** An address that means "all of them" is of no use to a phone. */
function addressesOf(bound: string): string[] {
  if (bound !== "0.0.0.0" && bound !== "::") return [bound];
  const all = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return all.filter(({ family }) => family === "IPv4").map(({ address }) => address);
}
