import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DIST, stage } from "./stage.mjs";

const [UNITS, SECONDS] = [8, 20];
const CLI = fileURLToPath(new URL("cli.js", DIST));
const TEMPORAL = fileURLToPath(new URL("../.tools/bin/temporal", import.meta.url));

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Both the server and a worker print something once they serve. */
async function serving(children, program, args, env) {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  children.push(child);
  const exited = once(child, "exit").then(([code]) => Promise.reject(new Error(`${args.join(" ")} exited ${code}`)));
  await Promise.race([once(child.stdout, "data"), exited]);
}

/** The seconds from a run's first event to its last, on workers that each hold one session at a time. */
async function secondsOn(workers) {
  const unit = (id) => [id, { goal: `Write ${id}.`, scope: [id], checks: { own: `test -e ${id}` } }];
  const units = Object.fromEntries(Array.from({ length: UNITS }, (_, n) => unit(`u${n}`)));
  const agent = { command: `sleep ${SECONDS}; echo ok > $PAWL_UNIT` };
  const { root, env, pawl, remove } = stage([["pawl.yaml", JSON.stringify({ agent, parallel: UNITS, units })]]);
  const [port, http, metrics] = [await freePort(), await freePort(), await freePort()];
  Object.assign(env, { TEMPORAL_ADDRESS: `127.0.0.1:${port}`, PAWL_STORE: join(root, "store.git") });
  execFileSync("git", ["init", "--quiet", "--bare", env.PAWL_STORE], { env });
  const children = [];
  try {
    const server = `server start-dev --headless --log-level=never --ip=127.0.0.1 --port=${port} --http-port=${http} --metrics-port=${metrics}`;
    await serving(children, TEMPORAL, server.split(" "), { HOME: root, TEMPORAL_VERSION_CHECK_DISABLED: "1" });
    for (let n = 0; n < workers; n++)
      await serving(children, process.execPath, [CLI, "worker", "--sessions=1"], {
        ...env,
        PAWL_HOME: join(root, `worker-${n}`),
      });
    const { events } = pawl("run", "--engine=temporal");
    const sessions = events.filter(({ type }) => type === "session").length;
    if (events.at(-1).stop !== "satisfied" || sessions !== UNITS)
      throw new Error(`the run ended as ${events.at(-1).stop} after ${sessions} sessions`);
    return (events.at(-1).time - events[0].time) / 1000;
  } finally {
    await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    remove();
  }
}

export default async function* workers() {
  if (!existsSync(TEMPORAL))
    throw new Error("this benchmark needs Temporal's server. Run: node scripts/setup.mjs test");
  let alone;
  for (const count of [1, 2, 4]) {
    const seconds = await secondsOn(count);
    alone ??= seconds;
    const figure = `${seconds.toFixed(1)} s, ${((60 * UNITS) / seconds).toFixed(1)} units a minute, ${(alone / seconds).toFixed(2)}x`;
    const target = count === 4 ? { target: "3.2x", met: alone / seconds >= 3.2 } : {};
    yield { what: `${UNITS} units of ${SECONDS} s on ${count} worker${count > 1 ? "s" : ""}`, figure, ...target };
  }
}
