// Compiles src to dist, and bundles the built-in loop so that an ordinary run need not start esbuild.
// PAWL_DIST names another folder beside dist, for this and for the tests, so that two test runs can share a checkout.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildWeb } from "./build-web.mjs";
import { bundleCli } from "./bundle-cli.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const manifest = createRequire(import.meta.url).resolve("typescript/package.json");
const tsc = join(dirname(manifest), JSON.parse(readFileSync(manifest, "utf8")).bin.tsc);

const out = join(root, process.env.PAWL_DIST ?? "dist");
rmSync(out, { recursive: true, force: true });
execFileSync(process.execPath, [tsc, "--noCheck", "--outDir", out], { cwd: root, stdio: "inherit" });
// The hooks run inside test runners, in the runners' own languages, so the compiler leaves them behind.
for (const hooks of readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith("/hooks")))
  cpSync(join(root, "src", hooks), join(out, hooks), { recursive: true });
await bundleCli(out);
chmodSync(join(out, "cli.js"), 0o755);
await buildWeb(out);

const { loopBundle, PREBUILT_LOOP } = await import(pathToFileURL(join(out, "engine/bundle.js")));
const { jsonSchema } = await import(pathToFileURL(join(out, "config/json-schema.js")));
writeFileSync(join(out, "pawl.schema.json"), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
writeFileSync(PREBUILT_LOOP, (await loopBundle()).code);
