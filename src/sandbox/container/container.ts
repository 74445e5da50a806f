/**
 * Runs each process in a fresh container. An engine passes on only the three standard streams, so the launcher's other
 * descriptors, and the ways out of a container that has no network, are pipes and sockets in a folder that it can read.
 */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { SandboxSettings } from "../../sdk/settings.ts";
import { type Launch, neverRan, startChild } from "../child.ts";
import { coverInherited } from "../descriptors.ts";
import { localeOf } from "../environment.ts";
import { runOnHost } from "../host.ts";
import { placeInserts } from "../inserts.ts";
import { CONTROL, launcher, quote, STDERR } from "../launcher.ts";
import { inside } from "../places.ts";
import { type Routes, routesOf } from "../routes.ts";
import type { Policy, Problem, Sandbox } from "../sandbox.ts";
import { temporaryFolder } from "../temporary.ts";
import { runArguments } from "./command-line.ts";
import { type Engine, findEngine } from "./engine.ts";

const FOLDER = inside("launch");
const NODE = inside("node");

/** This script runs on the host. `$1` is the folder, `$2` the container's name, and the rest is the engine's command. */
const KEEPER = `cd "$1" || exit; name=$2; shift 2
command -p mkfifo control progress stderr || exit
exec 6<>progress 7<>stderr 8<progress 9<stderr
command -p cat <&8 >&${CONTROL} 6>&- 7>&- & progress=$!
command -p cat <&9 >&${STDERR} 6>&- 7>&- & stderr=$!
{ command -p cat <&${CONTROL} 1<>control; "$1" rm --force "$name"; kill -KILL 0; } >/dev/null 2>&1 6>&- 7>&- &
"$@" ${CONTROL}>&- ${STDERR}>&- 6>&- 7>&- 8<&- 9<&-; code=$?
exec 6>&- 7>&-; wait $progress $stderr; exit $code`;

/** This script runs in the container, and forwards each loopback port to the socket of that name. */
const FORWARDER = `const net = require("net"), ports = process.argv.slice(1); let waiting = ports.length;
for (const port of ports) net.createServer({ allowHalfOpen: true }, (client) => {
  const out = net.connect({ path: "${FOLDER}/" + port, allowHalfOpen: true });
  client.on("error", () => out.destroy()).pipe(out).on("error", () => client.destroy()).pipe(client);
}).listen(+port, "127.0.0.1", () => --waiting || console.log());`;

/** Engines add these from their own settings. */
const PROXIES = ["http", "https", "ftp", "no", "all"].flatMap((name) => [
  `${name}_proxy`,
  `${name.toUpperCase()}_PROXY`,
]);

export async function openContainer(
  env: NodeJS.ProcessEnv,
  settings: SandboxSettings,
  readyTimeout?: number,
): Promise<Sandbox | Problem> {
  const engine = await findEngine(env, settings);
  if ("problem" in engine) return engine;
  return {
    kind: "container",
    discardsWrites: false,
    inside,
    start: (argv, policy) =>
      plan(argv, policy, engine, env).then((launch) => startChild({ ...launch, readyTimeout }), neverRan),
  };
}

async function plan(argv: string[], policy: Policy, engine: Engine, env: NodeJS.ProcessEnv): Promise<Launch> {
  const name = `pawl-${randomBytes(8).toString("hex")}`;
  const routes = await routesOf(policy, env);
  const removeMountPoints = placeInserts(policy, "mount points");
  const folder = temporaryFolder();
  const open = new Set<{ close(): void } | Socket>();
  const release = async (): Promise<void> => {
    // The container is the engine's child and not pawl's, so ending the command that started it is not enough.
    await runOnHost(engine.program, ["rm", "--force", name], { env, timeout: 60_000 });
    for (const each of open) "destroy" in each ? each.destroy() : each.close();
    removeMountPoints();
    await rm(folder, { recursive: true, force: true });
  };
  try {
    writeFileSync(join(folder, "start"), startScript(argv, policy, { ...localeOf(env), ...routes?.env }, routes));
    writeFileSync(join(folder, "passwd"), `pawl:x:${engine.uid}:${engine.gid}::${inside("home")}:/bin/sh\n`);
    for (const [port, serve] of routes?.ports ?? []) {
      const server = createServer({ allowHalfOpen: true }, (client) => {
        open.add(client.on("error", () => {}).on("close", () => open.delete(client)));
        serve(client);
      });
      open.add(server);
      await once(server.listen(join(folder, `${port}`)), "listening");
    }
    const options = [
      { path: folder, at: FOLDER },
      { path: join(folder, "passwd"), at: "/etc/passwd" },
      ...(routes ? [{ path: process.execPath, at: NODE }] : []),
    ];
    const command = [engine.program, ...runArguments(engine, name, policy, options)];
    const services = Object.keys(policy.services);
    return {
      argv: ["/bin/sh", "-c", KEEPER, "pawl", folder, name, ...command],
      env,
      services,
      descriptors: ["ignore", ...coverInherited()],
      release,
    };
  } catch (error) {
    await release();
    throw error;
  }
}

/** The PATH and the toolchains' variables stay as the image has them. */
function startScript(argv: string[], policy: Policy, more: Record<string, string>, routes?: Routes): string {
  const variables = { TERM: "dumb", HOME: inside("home"), USER: "pawl", LOGNAME: "pawl", ...more, ...policy.env };
  const ports = [...(routes?.ports.keys() ?? [])].join(" ");
  const node = `"$(command -v node || echo ${NODE})"`;
  const forward = `( ${node} -e ${quote(FORWARDER)} ${ports} ${CONTROL}<&- ${STDERR}>&- & ) | read -r _`;
  return [
    `exec ${CONTROL}<${FOLDER}/control ${STDERR}>${FOLDER}/stderr`,
    `cd ${quote(join(inside("tree"), policy.cwd))} || exit`,
    `unset OLDPWD HOSTNAME ${PROXIES.join(" ")}`,
    ...Object.entries(variables).map(([name, value]) => `export ${quote(`${name}=${value}`)}`),
    `exec ${launcher(argv, policy.services, routes && forward, `${FOLDER}/progress`)
      .map(quote)
      .join(" ")}`,
  ].join("\n");
}
