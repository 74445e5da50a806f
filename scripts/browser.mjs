// The dashboard in a real Chromium, for the screenshots, the benchmark and the tests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const OFFLINE = ["quic", "background-networking", "component-update", "sync", "gpu"].map((what) => `--disable-${what}`);

export function launchChromium(path = process.env.PATH) {
  const executablePath = path
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(isProgram);
  if (!executablePath) throw new Error("chromium is not on the PATH. Run: node scripts/setup.mjs test");
  return chromium.launch({ executablePath, args: [...OFFLINE, "--no-first-run"] });
}

/** Starts `pawl ui`, and gives its `url`, `origin` and `token`. */
export async function startDashboard(cli, env, args = ["--port", "0"]) {
  const child = spawn(process.execPath, [cli, "ui", "--json", ...args], { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const { value } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!value) throw new Error("pawl ui did not start");
  const close = () => {
    child.kill();
    return exited;
  };
  return { ...JSON.parse(value), pid: child.pid, close };
}

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
