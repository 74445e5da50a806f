// Bundles the dashboard's browser code, so that the package needs none of its libraries at run time.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licenceOf } from "./bundle-cli.mjs";

const INLINED = [
  "preact",
  "marked",
  "@dagrejs/dagre",
  "@dagrejs/graphlib",
  "diff",
  "lowlight",
  "highlight.js",
  "devlop",
];

export async function buildWeb(out) {
  await build({
    absWorkingDir: fileURLToPath(new URL("../src/ui/web/app", import.meta.url)),
    entryPoints: [{ in: "main.tsx", out: "app" }, { in: "styles/app.css", out: "app" }, "index.html", "icon.svg"],
    outdir: join(out, "ui/web/assets"),
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome126", "firefox126", "safari18"],
    logLevel: "warning",
  });
  writeFileSync(join(out, "ui/web/assets/LICENSES.txt"), INLINED.map((name) => licenceOf(name, out)).join("\n\n"));
}
