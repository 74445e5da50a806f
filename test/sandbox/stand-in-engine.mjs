#!/usr/bin/env node
// Not a container engine: it reads the command line that pawl gives one, refuses what it does not know, and does the
// same with bubblewrap. Its image is this machine's /usr. As with a real one, only the three standard streams cross,
// and the container outlives the command that started it.
import { spawn } from "node:child_process";
import { existsSync, lstatSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

const [command, ...args] = process.argv.slice(2);
const record = (name) => join(tmpdir(), `${name}.stand-in`);

function mount(line) {
  const fields = [...line.matchAll(/"((?:[^"]|"")*)"|([^,]+)/g)].map(
    ([, quoted, bare]) => bare ?? quoted.replaceAll('""', '"'),
  );
  const { type, source, target, ...rest } = Object.fromEntries(fields.map((field) => field.split(/=(.*)/s)));
  return type === "tmpfs" ? ["--tmpfs", target] : ["readonly" in rest ? "--ro-bind" : "--bind", source, target];
}

function run() {
  const lists = [
    "name",
    "pull",
    "log-driver",
    "cap-drop",
    "security-opt",
    "tmpfs",
    "user",
    "network",
    "mount",
    "entrypoint",
    "memory",
    "pids-limit",
  ];
  const options = Object.fromEntries([
    ...lists.map((name) => [name, { type: "string", multiple: true }]),
    ...["rm", "interactive", "no-healthcheck", "read-only"].map((name) => [name, { type: "boolean" }]),
  ]);
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/hosts"].filter(existsSync);
  const mounts = [
    ...system.map((at) =>
      lstatSync(at).isSymbolicLink() ? ["--symlink", readlinkSync(at), at] : ["--ro-bind", at, at],
    ),
    ["--ro-bind", process.execPath, "/opt/bin/node"],
    // Some builds of Node keep their libraries beside them.
    ["--ro-bind-try", join(process.execPath, "../../lib"), "/opt/lib"],
    ...values.tmpfs.map((given) => ["--tmpfs", given.split(":")[0]]),
    ...values.mount.map(mount),
  ].sort((a, b) => a.at(-1).split("/").length - b.at(-1).split("/").length);
  const masks = values.mount.map(mount).filter(([how]) => how === "--tmpfs");
  const confinement = [
    ...["--unshare-all", "--as-pid-1", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"],
    ...(values.network[0] === "host" ? ["--share-net"] : []),
    ...mounts.flat(),
    ...[...masks.map(([, at]) => at), ...(values["read-only"] ? ["/"] : [])].flatMap((at) => ["--remount-ro", at]),
  ];
  const [, ...script] = positionals;
  const env = { PATH: "/opt/bin:/usr/bin:/bin", HOSTNAME: "container", HTTP_PROXY: "from-the-engine" };
  const container = spawn(
    "/bin/sh",
    ["-c", '"$@"; exit', "sh", "bwrap", "--die-with-parent", ...confinement, ...values.entrypoint, ...script],
    {
      env,
      detached: true,
      stdio: "inherit",
    },
  );
  writeFileSync(record(values.name[0]), `${container.pid}`);
  container.on("exit", (code) => {
    rmSync(record(values.name[0]), { force: true });
    process.exit(code ?? 137);
  });
}

if (command === "--version") console.log("Docker version 0, a stand-in");
else if (command === "image") process.exitCode = args[1] === "stand-in" ? 0 : 1;
else if (command === "run") run();
else if (command === "rm" && existsSync(record(args[1]))) {
  const pid = Number(readFileSync(record(args[1]), "utf8"));
  rmSync(record(args[1]), { force: true });
  if (existsSync(`/proc/${pid}`)) process.kill(pid, "SIGKILL");
}
