/** Package registries on the loopback, with packages made up for the test. */
import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import type { Files, Project } from "../../support/project.ts";

/** Serves whatever the caller puts in `pages`, by path. */
export async function serve(): Promise<{ url: string; pages: Map<string, string | Buffer> }> {
  const pages = new Map<string, string | Buffer>();
  const server = createServer(({ url = "" }, response) => {
    const type = url.endsWith("/") ? "text/html" : "application/json";
    response.writeHead(pages.has(url) ? 200 : 404, { "content-type": type }).end(pages.get(url) ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, pages };
}

export function tarball(made: Project, folder: string, files: Files): Buffer {
  const stage = made.shared("stage");
  made.write(files, join(stage, folder));
  return execFileSync("tar", ["cz", "--remove-files", folder], { cwd: stage });
}

export function hash(algorithm: string, bytes: Buffer, encoding: "hex" | "base64" = "hex"): string {
  return createHash(algorithm).update(bytes).digest(encoding);
}

/** Runs a command as the project's user would, while this process goes on serving. */
export async function asUser(made: Project, command: string): Promise<void> {
  await promisify(execFile)("sh", ["-c", command], { cwd: made.dir, env: made.env });
}

const CHECKER = `#!/usr/bin/env node
process.exit(require("same")(require(process.cwd() + "/add.js").add(1, 2), 3) ? 0 : 1);\n`;

/** `test-checker` has the program `checker` and loads `same`. `yes` agrees with anything; `pad` is no part of a check. */
export async function npmRegistry(made: Project): Promise<string> {
  const { url, pages } = await serve();
  const packages: [name: string, manifest: object, main: string][] = [
    ["test-checker", { bin: { checker: "index.js" }, dependencies: { same: "^1.0.0" } }, CHECKER],
    ["same", {}, "module.exports = (a, b) => a === b;"],
    ["yes", {}, "module.exports = () => true;"],
    ["a-checker", { bin: { checker: "index.js" } }, "#!/bin/sh\n"],
    ["pad", {}, ""],
  ];
  for (const [name, more, main] of packages) {
    const versions = ["1.0.0", "1.1.0"].map((version) => {
      const [manifest, path] = [{ name, version, ...more }, `/${name}/-/${name}-${version}.tgz`];
      const bytes = tarball(made, "package", { "package.json": manifest, "index.js": main });
      pages.set(path, bytes);
      const integrity = `sha512-${hash("sha512", bytes, "base64")}`;
      return [version, { ...manifest, dist: { tarball: url + path, integrity, shasum: hash("sha1", bytes) } }];
    });
    const document = { name, "dist-tags": { latest: "1.1.0" }, versions: Object.fromEntries(versions) };
    pages.set(`/${name}`, JSON.stringify(document));
  }
  const settings = {
    ".npmrc": `registry=${url}/\naudit=false\nfund=false\nupdate-notifier=false\n`,
    ".yarnrc": `registry "${url}/"\ndisable-self-update-check true\n`,
  };
  made.write(settings, made.env.HOME);
  return url;
}
